"""A note of what we may have left in a chat's input box, so that it is not taken for the owner's draft."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from wechat_oracle.desktop.hand import unspaced
from wechat_oracle.desktop.results import Chat


class Leftovers:
    def __init__(self, folder: Path, chat: Chat, known: Iterable[str] = ()) -> None:
        """`known` texts are ours with or without a note. The note holds digests, never the words."""
        self._file = folder / f"typed-{_digest(chat.kind + chat.name)}"
        self._known = set(map(_digest, known))

    def __contains__(self, text: str) -> bool:
        noted = self._file.read_text(encoding="ascii", errors="ignore").split() if self._file.exists() else []
        return not unspaced(text) or _digest(text) in (*self._known, *noted)

    def note(self, *texts: str) -> None:
        self._file.write_text("\n".join(map(_digest, texts)), encoding="ascii")

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)


def _digest(text: str) -> str:
    return sha256(unspaced(text).encode(errors="replace")).hexdigest()[:32]
