"""Search, and the lists of pictures, links and files, which take the same filters."""

from typing import NamedTuple

from msgspec.structs import replace
from starlette.responses import Response

from wechat_oracle.archive.browsing import HOURS_IN_A_WEEK, Browsing, Leaf
from wechat_oracle.chat.filters import Filters, split_query
from wechat_oracle.chat.kinds import Kind
from wechat_oracle.chat.message import Audience, Hit
from wechat_oracle.errors import RequestError
from wechat_oracle.web.visit import Visit

PAGE = 48
MOST_HITS = 20 * PAGE  # each page of a search by words reads all those before it
FILTERS = ("from", "since", "until", "type")
KINDS_LISTED: dict[str, frozenset[Kind]] = {
    "pictures": frozenset({"image", "video"}),
    "files": frozenset({"file"}),
}


class Found(NamedTuple):
    hits: list[Hit]
    words: str = ""
    period: str = ""  # one that was taken out of the words, to filter by
    total: int | None = None  # not known for a search by words
    more: bool = False
    cut_off: bool = False


def results(visit: Visit) -> Response:
    return _show(visit, "search")


def pictures(visit: Visit) -> Response:
    return _show(visit, "pictures")


def links(visit: Visit) -> Response:
    return _show(visit, "links")


def files(visit: Visit) -> Response:
    return _show(visit, "files")


def _show(visit: Visit, listing: str) -> Response:
    page, hour = visit.number("page") or 0, visit.number("hour", HOURS_IN_A_WEEK)
    try:
        found, problem = _find(visit, listing, slice(page * PAGE, (page + 1) * PAGE), hour), ""
    except RequestError as error:
        found, problem = None, visit.explain(error)
    return visit.page(
        listing,
        400 if problem else 200,
        found=found,
        problem=problem,
        page=page,
        hour=hour,
        exact=bool(visit.text("exact")),
        members=Browsing(visit.archive).members(visit.group.key) if visit.in_group else [],
        group_with_id={group.id: group for group in visit.groups},
    )


def _find(visit: Visit, listing: str, part: slice, hour: int | None) -> Found | None:
    """None until something is asked for."""
    zone, words, exact = visit.settings.zone, visit.text("q"), bool(visit.text("exact"))
    given = {name: visit.text(name) for name in FILTERS if visit.text(name)}
    if not exact:
        words, given = split_query(words, zone, given, mentions=False)
    filters = Filters.of(zone, given.get("from"), given.get("since"), given.get("until"), [given.get("type", "")])
    filters = replace(filters, kinds=KINDS_LISTED.get(listing, filters.kinds))
    if listing == "search" and not (words or given or hour is not None):
        return None
    if visit.in_group and not words:
        browsing, group = Browsing(visit.archive), visit.group.key
        leaf = (
            browsing.links(group, filters, part) if listing == "links" else browsing.newest(group, filters, part, hour)
        )
        return _listed(leaf, part)
    keys = [visit.group.key] if visit.in_group else [group.key for group in visit.groups]
    hits = visit.archive.index.find(keys, words, filters, Audience.OWNER, min(part.stop, MOST_HITS) + 1, exact=exact)
    period = given.get("until", "") if not visit.text("until") and given.get("until") == given.get("since") else ""
    cut_off = len(hits) > MOST_HITS
    return Found(hits[:MOST_HITS][part], words, period, more=len(hits) > part.stop and not cut_off, cut_off=cut_off)


def _listed(leaf: Leaf, part: slice) -> Found:
    hits = [Hit(message, 1.0, True) for message in leaf.messages]
    return Found(hits, total=leaf.total, more=leaf.total > part.stop)
