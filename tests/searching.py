"""Small archives for the search tests."""

from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

from harness import GROUP, MAY_15, row, write_export
from wechat_oracle.archive.archive import Archive
from wechat_oracle.media.store import MediaStore
from wechat_oracle.sources.backfill import import_file
from wechat_oracle.sources.weflow import export

ZONE = ZoneInfo("Asia/Shanghai")
DAY = 86_400

_numbers = count()


def talk(*lines, t=MAY_15, gap=30):
    """Rows `gap` seconds apart, from texts, (sender, text) pairs or rows."""
    rows = (line if isinstance(line, dict) else row(*[line] if isinstance(line, str) else line[::-1]) for line in lines)
    return [made | {"createTime": t + gap * index} for index, made in enumerate(rows)]


def apart(*lines, t=MAY_15):
    """Rows too far apart to be each other's context."""
    return talk(*lines, t=t, gap=3600)


def quote(original, text, sender="高远", snippet=True):
    fields = {"localType": 244813135921, "replyToMessageId": original["platformMessageId"]}
    if snippet:
        fields |= {"quotedContent": original["content"], "quotedSender": original["senderDisplayName"]}
        text += f"[引用 {original['senderDisplayName']}：{original['content']}]"
    return row(text, sender, **fields)


def add(archive, rows, group=GROUP):
    import_file(archive, MediaStore(Path("media")), write_export(rows, group=group), export.read, lambda _: None)


def archive_of(*imports):
    """A new archive with each list of rows imported in turn."""
    archive = Archive(f"archive-{next(_numbers)}.db", ZONE, create=True)
    for rows in imports:
        add(archive, rows)
    return archive


def found(archive, query, **options):
    return [hit.message.body for hit in archive.search(query, **options)]


def ranking(archive, query, **options):
    return [(hit.message.wx_msg_id, round(hit.score, 4)) for hit in archive.search(query, **options)]
