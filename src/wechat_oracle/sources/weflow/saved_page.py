"""A reply of WeFlow's `messages` API that was saved to a file."""

from collections.abc import Iterator

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.errors import UserError
from wechat_oracle.sources.reading import Item, Problem, SourceFile
from wechat_oracle.sources.weflow.api import Row


def read(file: SourceFile) -> Iterator[Item]:
    if not (talker := file.json_value("talker", str)):
        raise UserError("it has no `talker`, so it is not a page of WeFlow's API. Check --format.")
    yield Chat(GroupId(talker))
    rows: list[Row] = []  # newest first, and 10,000 at most
    try:
        for row in file.json_rows("messages", Row):
            if isinstance(row, Problem):
                yield row
            else:
                rows.append(row)
    except UserError:
        yield from _posts(rows, file)
        raise
    yield from _posts(rows, file)


def _posts(rows: list[Row], file: SourceFile) -> Iterator[Item]:
    for row in sorted(rows, key=lambda row: row.order):
        post = row.post(file.zone)
        post.media = file.media(row.media_route) if row.media_route else None
        yield post
