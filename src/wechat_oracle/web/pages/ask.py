"""The owner's questions about a group. They are listed for as long as the viewer runs."""

import asyncio
from typing import NamedTuple

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import RequestError, UserError
from wechat_oracle.web.markup import with_citations
from wechat_oracle.web.visit import Visit

MAX_CHARACTERS = 500
STAND_IN_HITS = 5


class Exchange(NamedTuple):
    group: GroupKey
    question: str
    answer: str
    sources: list[MsgId]  # with a problem, what a search for the question found
    problem: str = ""


def conversation(visit: Visit) -> Response:
    group, shown = visit.group.key, []
    for exchange in [each for each in visit.request.app.state.exchanges.copy() if each.group == group]:
        sources = list(visit.messages(*exchange.sources).values())
        if len(sources) < len(exchange.sources):  # the answer may repeat what has been erased since
            continue
        links = {
            (visit.wording.sender(source), str(visit.wording.moment(source.t).date())): f"/g/{group}?at={source.msg_id}"
            for source in reversed(sources)
        }
        shown.append((exchange, with_citations(exchange.answer, {name for name, _ in links}, links.get), sources))
    return visit.page("ask", exchanges=shown, most=MAX_CHARACTERS)


async def put(request: Request) -> Response:
    """Ask, then go back to the conversation, so that a reload does not ask and pay again."""
    visit = Visit(request)
    question = one_line(QueryParams(await request.body()).get("question", ""))
    if not 0 < len(question) <= MAX_CHARACTERS:
        raise RequestError(
            f"Write a question of up to {MAX_CHARACTERS} characters.", f"请写下问题，{MAX_CHARACTERS} 字以内"
        )
    group = await asyncio.to_thread(lambda: visit.group.key)
    try:
        exchange = await _answered(visit, group, question)
    except UserError as error:
        find = visit.archive.index.find
        hits = await asyncio.to_thread(find, [group], question, Filters(), Audience.OWNER, STAND_IN_HITS)
        exchange = Exchange(group, question, "", [hit.message.msg_id for hit in hits], visit.explain(error))
    request.app.state.exchanges.append(exchange)
    return RedirectResponse(request.url.replace(fragment="newest"), 303)


async def _answered(visit: Visit, group: GroupKey, question: str) -> Exchange:
    from wechat_oracle.bot.reply import plain
    from wechat_oracle.service.asking import ask_locally  # the model's client is slow to load

    if (answer := await ask_locally(visit.settings, visit.archive, group, question)) is None:
        return Exchange(group, question, visit.wording.pick("模型没有回答。", "The model had nothing to say."), [])
    return Exchange(group, question, plain(answer.text), [source.msg_id for source in answer.sources])
