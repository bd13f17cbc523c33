"""One request: what it asks for, in which language, and the frame around its page."""

from functools import cached_property
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Audience, Group, Message
from wechat_oracle.chat.wording import Language, Wording
from wechat_oracle.errors import RequestError
from wechat_oracle.service.settings import Settings
from wechat_oracle.web.rendering import render

PREVIEWED_GROUPS = 50
_LANGUAGES: dict[str, Language] = {"zh": "zh", "en": "en"}


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.settings: Settings = request.app.state.settings
        self.archive: Archive = request.app.state.archive
        language = _LANGUAGES.get(request.cookies.get("oracle_language", ""), self.settings.language)
        self.wording = Wording(self.settings.zone, language)

    @cached_property
    def groups(self) -> list[Group]:
        return self.archive.groups.all()

    @property
    def in_group(self) -> bool:
        return "group" in self.request.path_params

    @property
    def group(self) -> Group:
        for group in self.groups:
            if group.key == self.request.path_params["group"]:
                return group
        raise HTTPException(404)

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def number(self, name: str, below: int = 2**32) -> int | None:
        if not (text := self.text(name)):
            return None
        if text.isdecimal() and len(text) <= 10 and int(text) < below:
            return int(text)
        raise RequestError(f"'{name}' must be a whole number below {below}.", f"{name} 应是小于 {below} 的整数")

    def link(self, **changes: object) -> str:
        """This page's address, with some of its query changed. None takes a part out."""
        query = {**self.request.query_params, **changes, "token": None}
        kept = urlencode({name: value for name, value in query.items() if value not in (None, "")})
        return f"{self.request.url.path}?{kept}".removesuffix("?")

    def messages(self, *ids: MsgId | None) -> dict[MsgId, Message]:
        found = self.archive.messages.load(list(dict.fromkeys(filter(None, ids))), Audience.OWNER)
        return {message.msg_id: message for message in found}

    def explain(self, error: Exception) -> str:
        return self.wording.pick(error.chinese, str(error)) if isinstance(error, RequestError) else str(error)

    def page(self, template: str, status: int = 200, **context: object) -> HTMLResponse:
        """A page beside the list of groups, and under its group's tabs."""
        recent = self.archive.messages.recent
        latest = {group.key: recent(group.key, 1, Audience.OWNER) for group in self.groups[:PREVIEWED_GROUPS]}
        group = self.group if self.in_group else None
        return self.bare_page(template, status, groups=self.groups, latest=latest, group=group, **context)

    def bare_page(self, template: str, status: int, **context: object) -> HTMLResponse:
        """A page that does not read the archive, which may be what is wrong."""
        theme = self.request.cookies.get("oracle_theme", "")
        frame = {"visit": self, "theme": theme, "groups": [], "group": None}
        return HTMLResponse(render(template, self.wording, frame | context), status)
