"""Searching and reading the chat."""

from typing import Annotated

import numpy as np
from msgspec.structs import replace
from pydantic import Field

from wechat_oracle.agent.evidence import as_name, as_words
from wechat_oracle.agent.tools.desk import WIDTHS, Desk, Mode, Period, page, within
from wechat_oracle.agent.toolset import ToolError
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import shorten

MAX_OFFSET = 1000  # of a search
MAX_PAGE = 300  # messages
MAX_ANCESTORS = 4
NOTHING = "no matches"


def search_group_messages(
    desk: Desk,
    query: Annotated[str, Field(description="关键词或一句话；留空列出最新的")] = "",
    sender: str = "",
    sender_wxid: str = "",
    start_date: Annotated[str, Field(description="YYYY-MM[-DD]")] = "",
    end_date: str = "",
    types: Annotated[list[str] | None, Field(description="如 link file image voice")] = None,
    limit: int = 30,
    context_before: int = 0,
    context_after: int = 0,
    mode: Mode = "compact",
    offset: int = 0,
) -> str:
    """搜索本群全部记录，最相关的在前"""
    filters = desk.filters(sender_wxid or sender, start_date, end_date, types)
    query, offset, limit = query.strip(), within(offset, 0, MAX_OFFSET), within(limit, 1, 80)
    hits = desk.archive.index.find([desk.group], query, filters, desk.audience, offset + limit + 1)[offset:]
    wanted = [hit.message for hit in hits[:limit]]
    before, after = within(context_before, 0, 5), within(context_after, 0, 5)
    found = (near for hit in wanted for near in (desk.around(hit.msg_id, before, after) if before or after else [hit]))
    lines = desk.show(found, mode, query)
    listed = next((place for place, hit in enumerate(wanted) if hit.msg_id not in lines), len(wanted))
    return page([*lines.values()], offset + max(1, listed) if listed < len(hits) else None) or NOTHING


def get_message_context(desk: Desk, msg_id: int, before: int = 10, after: int = 10, mode: Mode = "compact") -> str:
    """读一条消息的前后文"""
    found = desk.around(msg_id, within(before, 0, 30), within(after, 0, 30))
    ids: list[int] = [message.msg_id for message in found]
    nearest_first = sorted(range(len(found)), key=lambda place: abs(place - ids.index(msg_id)))
    lines = desk.show((found[place] for place in nearest_first), mode)
    listing = ["> " * (each.msg_id == msg_id) + lines[each.msg_id] for each in found if each.msg_id in lines]
    return "\n".join(listing + ["（太长了，更远的没有列出）"] * (len(lines) < len(found)))


def view_quoted_chain(desk: Desk, msg_id: int) -> str:
    """读一条消息和它层层引用的原文"""
    chain = [desk.message(msg_id)]
    while len(chain) <= MAX_ANCESTORS and (quoted_id := chain[-1].quoted_id):
        if not (quoted := desk.archive.messages.load([quoted_id], desk.audience)):
            break
        chain += quoted
    width = within(desk.room // len(chain) - 150, 20, WIDTHS["full"])
    return "\n".join(reversed(desk.evidence.show(chain, width, desk.room).values()))


def expand_forward_bundle(desk: Desk, msg_id: int, offset: int = 0) -> str:
    """展开合并转发的聊天记录"""
    bundle = desk.message(msg_id)
    if not bundle.children:
        raise ToolError("这条消息不是合并转发，或者没有存下内容")
    lines = [*desk.show([replace(bundle, children=())]).values()]
    room, offset = desk.room - sum(map(len, lines)), max(0, offset)
    width, next_offset = within(room - 150, 20, WIDTHS["full"]), None
    for seq, child in enumerate(bundle.children[offset:], offset):
        line = _forwarded_line(desk, bundle, seq, child, width)
        if (room := room - len(line) - 1) < 0:
            next_offset = seq
            break
        lines.append(line)
    return page([desk.evidence.admit(bundle, "\n".join(lines))], next_offset)


def read_period(desk: Desk, period: Period, sender: str = "", offset: int = 0) -> str:
    """按顺序读一段时间的聊天"""
    filters = desk.during(period, sender)
    records, offset = desk.archive.index.admitted(desk.group, filters, desk.audience), max(0, offset)
    in_order = records["msg_id"][np.lexsort((records["seq"], records["t"]))]
    lines = desk.show(desk.archive.messages.load(in_order[offset : offset + MAX_PAGE].tolist(), desk.audience))
    if not lines:
        return NOTHING
    end = offset + len(lines)
    return page([f"共 {len(records)} 条", *lines.values()], end if end < len(records) else None)


def _forwarded_line(desk: Desk, bundle: Message, seq: int, child: Forwarded, width: int) -> str:
    """It is cited by its bundle's id."""
    when, label = desk.evidence.wording.minute(child.t or bundle.t), KINDS[child.kind].chinese
    words = as_words(shorten(f"{label and f'[{label}]'} {child.body} {child.url}", width))
    return f"[f:{bundle.msg_id}] {when} seq={seq} {'↳' * child.depth}{as_name(child.sender)[:40]}: {words}"
