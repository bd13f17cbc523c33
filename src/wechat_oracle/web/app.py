"""The viewer's addresses, and what it says when one cannot be shown."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from wechat_oracle.archive.archive import Archive
from wechat_oracle.errors import RequestError, UserError
from wechat_oracle.service.settings import Settings
from wechat_oracle.web import media
from wechat_oracle.web.pages import activity, ask, bot, chat, digests, home, memory, search
from wechat_oracle.web.visit import Visit

Page = Callable[[Visit], Response]

KEPT_EXCHANGES = 50
PAGES: dict[str, Page] = {
    "/": home.groups,
    "/search": search.results,
    "/g/{group:int}": chat.timeline,
    "/g/{group:int}/search": search.results,
    "/g/{group:int}/pictures": search.pictures,
    "/g/{group:int}/links": search.links,
    "/g/{group:int}/files": search.files,
    "/g/{group:int}/activity": activity.activity,
    "/g/{group:int}/ask": ask.conversation,
    "/g/{group:int}/digests": digests.digests,
    "/g/{group:int}/memory": memory.memory,
    "/g/{group:int}/decisions": bot.decisions,
    "/g/{group:int}/spending": bot.spending,
    "/media/{message:int}": media.file,
    "/media/{message:int}/{line:int}": media.file,
}


def build_app(settings: Settings, archive: Archive) -> Starlette:
    app = Starlette(
        routes=[
            *(Route(path, _off_the_loop(page)) for path, page in PAGES.items()),
            Route("/g/{group:int}/ask", ask.put, methods=["POST"]),
            Mount("/static", StaticFiles(packages=[("wechat_oracle.web", "static")])),
        ],
        exception_handlers={404: _problem, UserError: _problem},
    )
    app.state.settings, app.state.archive = settings, archive
    app.state.exchanges = deque(maxlen=KEPT_EXCHANGES)
    return app


def _off_the_loop(page: Page) -> Callable[[Request], Awaitable[Response]]:
    # Starlette's own threads come and go, and each would leave a database connection behind.
    async def endpoint(request: Request) -> Response:
        return await asyncio.to_thread(page, Visit(request))

    return endpoint


async def _problem(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    if isinstance(error, HTTPException):
        status, text = (
            404,
            visit.wording.pick("没有这一页，也可能已被删除。", "There is no such page, or it was erased."),
        )
    else:
        status, text = 400 if isinstance(error, RequestError) else 503, visit.explain(error)
    return visit.bare_page("problem", status, problem=text)
