"""The `oracle` format: the database of WeChat Oracle 0.1, with the data folder around it."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.learning import Learning
from wechat_oracle.archive.memory import Memory
from wechat_oracle.archive.old_archive import OldArchive, Record, open_old_archive
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.chat.ids import GroupId, GroupKey
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.chat.kinds import Type
from wechat_oracle.sources.jsonl import message_id, read_rows
from wechat_oracle.sources.reading import Item, SourceFile

_TYPES = get_args(Type)


def read(file: SourceFile, media_folder: Path | None = None) -> Iterator[Item]:
    """The messages. Their media is beside the database, unless the owner's settings name a `media_folder`."""
    elsewhere = media_folder and SourceFile(media_folder / file.path.name, file.zone)

    def find_media(reference: str) -> MediaFile | None:
        if not elsewhere:
            return file.media(reference)
        elsewhere.media_sources = file.media_sources
        return elsewhere.media(reference.replace("\\", "/").removeprefix("media/"))

    with open_old_archive(file.path) as old:
        yield from read_rows(_rows(old, file), "message", find_media, file.zone)


def _rows(old: OldArchive, file: SourceFile) -> Iterator[tuple[int, Record]]:
    size, (total, _) = file.path.stat().st_size, old.counts()
    for done, row in enumerate(old.messages(), 1):
        file.position = size * done // total
        if row["type"] not in _TYPES:
            row.update(type="text", wo={"kind": "unknown"})
        yield row["msg_id"], row


def carry_memory(archive: Archive, database: Path, personas: Path) -> list[str]:
    """Once the messages are in, bring what the agent learned and its persona files. Returns what was left behind."""
    memory = Memory(archive.db)
    left: list[str] = []

    def key_of(group_id: GroupId) -> GroupKey:
        with archive.db.write():
            return archive.groups.ensure(Chat(group_id))

    with open_old_archive(database) as old:
        for group_id, document, text, written_at in old.documents():
            if memory.has_erasures(group_id):
                left.append(f"The {document} of {group_id} was left out, since it may tell of what `forget` erased.")
            else:
                memory.add(key_of(group_id), document, text, written_at)
        for group_id, last_msg_id, moved_at in old.lurk_cursors():
            if not memory.has_erasures(group_id):
                lurked = ((t, message_id(wx_msg_id)) for t, wx_msg_id in old.arrivals(group_id, last_msg_id))
                Learning(archive.db).adopt_lurking(key_of(group_id), lurked, moved_at)
    return left + _copy_personas(database.resolve().parent, personas)


def _copy_personas(data_folder: Path, personas: Path) -> list[str]:
    left = []
    for source in sorted(data_folder.glob("personas/*.yaml")):
        target = personas / source.name
        if not (source.is_file() and source.resolve().is_relative_to(data_folder)):
            continue
        if not target.exists():
            personas.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copyfile(source, target.with_suffix(".part")).replace(target)
        elif target.read_bytes() != source.read_bytes():
            left.append(f"{source} was left out, since {target} is already there.")
    return left
