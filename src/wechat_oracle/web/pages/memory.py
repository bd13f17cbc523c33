"""What the bot remembers of a group, and how that came to be."""

from starlette.responses import Response

from wechat_oracle.archive.memory import DOCUMENTS
from wechat_oracle.chat.facts import Fact, facts_in
from wechat_oracle.chat.message import Audience
from wechat_oracle.service.minds import build_mind
from wechat_oracle.web.visit import Visit

PAGE = 10


def memory(visit: Visit) -> Response:
    group, documents = visit.group.key, build_mind(visit.settings, visit.archive).documents
    readings = {document: documents.read(group, document, Audience.OWNERS_MODEL) for document in DOCUMENTS}
    page = visit.number("page") or 0
    versions = documents.versions.history(group, None, (page + 1) * PAGE + 1)[page * PAGE :]
    return visit.page(
        "memory",
        facts={document: facts_in(reading.text) for document, reading in readings.items()},
        hidden={fact for reading in readings.values() for fact in reading.hidden},
        history=[
            (version, [(line[0], Fact.of(line[2:])) for line in documents.changes(group, version)])
            for version in versions[:PAGE]
        ],
        page=page,
        more=len(versions) > PAGE,
    )
