"""The file formats, and telling which one a file is in."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from wechat_oracle.errors import UserError
from wechat_oracle.sources import jsonl, oracle
from wechat_oracle.sources.chatlab import files as chatlab
from wechat_oracle.sources.reading import Item, SourceFile, open_utf8
from wechat_oracle.sources.weflow import export, saved_page

Reader = Callable[[SourceFile], Iterator[Item]]

READERS: dict[str, Reader] = {
    "weflow": export.read,
    "weflow-api": saved_page.read,
    "chatlab": chatlab.read_json,
    "chatlab-jsonl": chatlab.read_jsonl,
    "jsonl": jsonl.read,
    "oracle": oracle.read,
}

# Keys that give a format away, in whatever order they were saved. The first format with one of them wins.
_TELLTALES = {
    "chatlab-jsonl": "_type",
    "jsonl": "group_id",
    "weflow-api": "serverId|talker",
    "weflow": "weflow|session|createTime|avatars|groupMembers",
    "chatlab": "chatlab|platformId|accountName",
}
_OLD_ARCHIVE = "wechat-oracle.db"


def format_of(path: Path) -> str | None:
    with open_utf8(path) as file:
        head = file.read(2**20).decode(errors="replace")
    if head.startswith("SQLite format 3"):
        return "oracle"
    return next((name for name, keys in _TELLTALES.items() if re.search(rf'"(?:{keys})"\s*:', head)), None)


def read_recognised(file: SourceFile) -> Iterator[Item]:
    if (name := format_of(file.path)) is None:
        raise UserError("it is not in a known format. Export the chat as JSON from WeFlow or ChatLab.")
    return READERS[name](file)


def exports_in(path: Path) -> list[Path]:
    """The file itself, or the exports in a folder and the folders within it."""
    if not path.exists():
        raise UserError(f"There is no file or folder at {path}. Check the path.")
    if not path.is_dir():
        return [path]
    if old := [file for file in (path / _OLD_ARCHIVE, path / "data" / _OLD_ARCHIVE) if file.is_file()]:
        return old[:1]
    found = [
        file
        for file in path.rglob("*.json*")
        if file.suffix in (".json", ".jsonl") and file.is_file() and not _was_sent_in_the_chat(file.relative_to(path))
    ]
    # Among other JSON files, only exports count. One that is damaged or empty where exports belong is reported.
    if not (found := [file for file in found if file.parent.name == "texts" or format_of(file)]):
        raise UserError(f"There is no export in {path}. Export the chat as JSON, or name the file itself.")
    return sorted(found)


def _was_sent_in_the_chat(relative: Path) -> bool:
    return any(folder == "file" or folder.endswith("media") for folder in relative.parts[:-1])
