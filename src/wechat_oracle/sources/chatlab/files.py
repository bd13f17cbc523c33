"""ChatLab files: one JSON document, or JSON Lines."""

from collections.abc import Iterable, Iterator

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Chat, Post
from wechat_oracle.errors import UserError
from wechat_oracle.sources.chatlab.document import Meta, Person, Row, RowReader
from wechat_oracle.sources.reading import Item, Problem, SourceFile, as_row


def read_json(file: SourceFile) -> Iterator[Item]:
    if (meta := file.json_value("meta", Meta)) is None:
        raise UserError("it has no `meta`, so it is not a ChatLab file. Check --format.")
    yield from _items(file, meta, file.json_value("members", list[Person]) or [], file.json_rows("messages", Row))


def read_jsonl(file: SourceFile) -> Iterator[Item]:
    lines = _typed_lines(file)
    meta, people = None, []
    for line in lines:
        if isinstance(line, Meta):
            meta = line
        elif isinstance(line, Person):
            people.append(line)
        elif isinstance(line, Problem):
            yield line
        elif meta:
            yield from _items(file, meta, people, (row for rows in ([line], lines) for row in rows))
            return
        else:
            break
    if meta is None:
        raise UserError("its first line is not a ChatLab header, so its chat is unknown. Export it again.")
    yield from _items(file, meta, people, [])


def _typed_lines(file: SourceFile) -> Iterator[Meta | Person | Row | Problem]:
    for line in file.json_lines():
        if isinstance(line, Problem):
            yield line
            continue
        where, value = f"line {line[0]}", line[1]
        match value:
            case {"_type": "header", "meta": meta}:
                yield as_row(where, meta, Meta)
            case {"_type": "member"}:
                yield as_row(where, value, Person)
            case {"_type": "message"}:
                yield as_row(where, value, Row)
            case _:
                yield Problem(where, "its `_type` is not header, member or message")


def _items(
    file: SourceFile, meta: Meta, people: list[Person], rows: Iterable[Meta | Person | Row | Problem]
) -> Iterator[Item]:
    chat_id = _chat_id(meta, people) or file.path.stem
    yield Chat(GroupId(chat_id), meta.name or "")
    reader, newest = RowReader(meta, file.zone, file.media), 0
    for row in rows:
        if isinstance(row, Row):
            for item in reader.read(row):
                newest = max(newest, item.t) if isinstance(item, Post) else newest
                yield item
        elif isinstance(row, Person):
            people.append(row)
        elif isinstance(row, Meta):  # files joined end to end
            yield from _items(file, row, [], rows)
        else:
            yield row
    # The header has today's names, and only the last message says when that was.
    yield Chat(GroupId(chat_id), meta.name or "", newest)
    yield from (name for person in people for name in person.names(newest))


def _chat_id(meta: Meta, people: list[Person]) -> str | None:
    """A private chat has no id of its own, and goes by the other person's."""
    others = [person for person in people if str(person.platform_id) != str(meta.owner_id)]
    others = [person for person in others if person.account_name == meta.name] or others
    if not meta.group_id and meta.type == "private" and len(others) == 1:
        return str(others[0].platform_id)
    return str(meta.group_id) if meta.group_id else meta.name
