"""A group's stored digests."""

from urllib.parse import urlencode

from starlette.responses import Response

from wechat_oracle.archive.browsing import Browsing
from wechat_oracle.archive.digests import Digests
from wechat_oracle.chat.message import Audience
from wechat_oracle.web.markup import with_citations
from wechat_oracle.web.visit import Visit

PAGE = 10


def digests(visit: Visit) -> Response:
    group, page = visit.group.key, visit.number("page") or 0
    found = Digests(visit.archive.db).of(group, Audience.OWNER, (page + 1) * PAGE + 1)[page * PAGE :]
    names = {visit.wording.name(member) for member in Browsing(visit.archive).members(group)}

    def said_that_day(citation: tuple[str, str]) -> str:
        name, day = citation
        return f"/g/{group}/search?{urlencode({'from': name, 'since': day, 'until': day})}"

    return visit.page(
        "digests",
        digests=[(digest, with_citations(digest.text, names, said_that_day)) for digest in found[:PAGE]],
        page=page,
        more=len(found) > PAGE,
    )
