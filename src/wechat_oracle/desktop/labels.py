"""WeChat's words for its controls: ours, and any that the user adds."""

from functools import cache
from pathlib import Path

import msgspec

from wechat_oracle.desktop.errors import DesktopError

Labels = dict[str, frozenset[str]]


def load_labels(folder: Path) -> Labels:
    file = folder / "labels.toml"
    added = _read(file) if file.exists() else {}
    if unknown := sorted(added.keys() - _built_in().keys()):
        raise DesktopError(f"{file} has no use for `{unknown[0]}`. Its keys are: {', '.join(_built_in())}.")
    return {key: (words | added.get(key, frozenset())) - {""} for key, words in _built_in().items()}


@cache
def _built_in() -> Labels:
    return _read(Path(__file__).with_name("labels.toml"))


def _read(file: Path) -> Labels:
    try:
        return msgspec.toml.decode(file.read_text(encoding="utf-8-sig"), type=Labels)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise DesktopError(f'Cannot read {file}: {error}. Save it as UTF-8, with lines like key = ["words"].') from None
