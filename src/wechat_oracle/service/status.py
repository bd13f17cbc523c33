"""The state of the archive, from stored counts alone."""

from msgspec import Struct

from wechat_oracle.media.backlog import Backlog
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_reading
from wechat_oracle.service.transcribing import media_backlog


class GroupStatus(Struct):
    group_id: str
    name: str
    messages: int
    first_t: int | None
    last_t: int | None
    synced_at: int | None
    media_waiting: int
    disk_bytes: int  # its share of the database, and the files that it was first to bring


class Undelivered(Struct):
    state: str  # waiting, failed or unconfirmed. The last two go back a day
    reason: str
    parts: int


class Status(Struct):
    path: str
    messages: int
    disk_bytes: int
    groups: list[GroupStatus]
    unread: Backlog
    replies: list[Undelivered]


def status_of(settings: Settings) -> Status:
    with archive_for_reading(settings) as archive, archive.db.read():
        groups, waiting, database = archive.groups.all(), archive.downloads.waiting(), archive.db.size()
        unread = media_backlog(settings, archive)
        holdups = archive.outbox.holdups(since=archive.db.now() - 86_400)
    replies = [Undelivered("waiting" if state == "queued" else state, why, parts) for state, why, parts in holdups]
    total = sum(group.messages for group in groups)
    listed = [
        GroupStatus(
            *(group.id, group.name, group.messages, group.first_t, group.last_t, group.synced_at),
            media_waiting=waiting.get(group.key, 0),
            disk_bytes=database * group.messages // max(total, 1) + group.media_bytes,
        )
        for group in groups
    ]
    return Status(
        str(archive.path), total, database + sum(group.media_bytes for group in groups), listed, unread, replies
    )
