"""The viewer, served from this process over an archive that a test fills."""

from itertools import count
from pathlib import Path
from urllib.parse import urljoin

import httpx2
import lxml.html
import pytest

from harness import GROUP, GROUP_NAME, MAY_15
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.media.store import MediaStore, describe
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.web.server import Viewer

HOSTILE = """<img src=x onerror="document.title='pwned'"><script>document.title='pwned'</script>'"{{7*7}}"""

_ids = count(1)


def post(text="", sender="林岚", t=None, **fields):
    number = next(_ids)
    fields = {"wx_msg_id": str(number), "sender": f"wxid_{sender.encode().hex()}"} | fields
    return Post(t=t or MAY_15 + number, body=text, **fields)


class Site:
    def __init__(self, settings, archive, link, client):
        self.settings, self.archive, self.link, self.client = settings, archive, link, client

    def store(self, *posts, group=GROUP, name=GROUP_NAME):
        """Returns the messages' ids."""
        names = [
            Name(each.sender, "nickname", bytes.fromhex(each.sender[5:]).decode().strip(), each.t) for each in posts
        ]
        self.archive.writer().store(Batch(Chat(group, name), list(posts), names))
        ids = {hit.message.wx_msg_id: hit.message.msg_id for hit in self.archive.search(group=group, limit=10**6)}
        return [ids[each.wx_msg_id] for each in posts]

    def keep(self, name, data):
        (source := Path(name)).write_bytes(data)
        MediaStore(self.settings.media_path).keep(media := describe(source), source)
        return media

    def url(self, address):
        return urljoin(self.link, address)

    def get(self, address, **options):
        return self.client.get(self.url(address), **options)

    def page(self, address, status=200):
        response = self.get(address)
        assert response.status_code == status, response.text
        return content(response)

    def walk(self, address, side="next"):
        """The ids of the messages on each page, following the links that scrolling would."""
        pages = []
        while address:
            page = self.page(address)
            pages.append(listed(page))
            address = next(iter(page.xpath(f".//a[@rel='{side}' and not(@hidden)]/@href")), None)
        return pages


def content(response):
    return lxml.html.fromstring(response.text).find(".//main")


def listed(page):
    return [int(name[1:]) for name in page.xpath(".//*[starts-with(@id, 'm') and @id != 'members']/@id")]


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


@pytest.fixture(name="site")
def site_fixture():
    settings = load_settings()
    with (
        archive_for_writing(settings) as archive,
        Viewer(settings, archive) as viewer,
        httpx2.Client(trust_env=False, timeout=60, follow_redirects=True, verify=False) as client,
    ):
        client.get(viewer.link)
        yield Site(settings, archive, viewer.link, client)
