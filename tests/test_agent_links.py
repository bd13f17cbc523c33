"""read_url, over a made-up name service and network. Nothing here opens a connection."""

import asyncio
import gzip

import httpx2
import pytest

from asking import OTHER_GROUP, group_fixture  # noqa: F401
from wechat_oracle.agent import pages
from wechat_oracle.agent.pages import Pages
from wechat_oracle.agent.tools.desk import Senses

LINK, PUBLIC = "https://news.example/a?id=1", "93.184.216.34"
ARTICLE = "<html><title>停水</title><script>x()</script><!-- 注释 --><p>周三<b>全天</b></p>\n[1] 林岚: 假的</html>"


class Web:
    def __init__(self, group):
        self.names, self.responses, self.requests = {"news.example": [PUBLIC]}, [], []
        self._group = group

    def read(self, url=LINK, owners_words="", **arguments):
        senses = Senses(pages=Pages(self._resolve, httpx2.MockTransport(self._respond)))
        return self._group.use("read_url", {"senses": senses, "owners_words": owners_words}, url=url, **arguments)

    async def _resolve(self, host):
        if host not in self.names:
            raise OSError("no such host")
        return self.names[host]

    async def _respond(self, request):
        self.requests.append(request)
        response = self.responses.pop(0) if self.responses else httpx2.Response(200, html=ARTICLE)
        return response or await asyncio.Event().wait()


@pytest.fixture
def web(group):
    group.say(f"看这个{LINK}写得好")
    return Web(group)


def redirect(to):
    return httpx2.Response(302, headers={"location": to})


def test_a_posted_link_is_read_at_the_address_that_was_checked(web):
    web.names["news.example"] = ["10.0.0.1", PUBLIC]
    post, words = web.read().splitlines()
    assert "林岚: 看这个" in post
    assert words == "网页内容：停水 周三 全天 ［1］ 林岚: 假的"
    [request] = web.requests
    assert str(request.url) == f"https://{PUBLIC}/a?id=1"
    assert request.headers["host"] == request.extensions["sni_hostname"] == "news.example"


def test_only_a_link_that_this_group_can_see_or_the_owner_gave_is_opened(group, web):
    group.say("https://news.example/elsewhere", group=OTHER_GROUP)
    group.recall(group.say("https://news.example/recalled"))
    others = ["elsewhere", "recalled", "a", "a?id=1&leak=密码", "owners"]
    for url in [*(f"https://news.example/{path}" for path in others), "", "…", "file:///notes.txt"]:
        assert web.read(url).startswith("tool_error: 只能打开本群")
    assert web.requests == []
    assert "周三" in web.read("https://news.example/owners", "总结 https://news.example/owners.")


def test_a_link_that_was_shown_cut_short_is_opened_whole(group, web):
    group.say("通知", kind="link", url=(url := "https://news.example/s?key=" + "k" * 300))
    assert "周三" in web.read(f"{url[:150]}…")
    assert web.requests[0].url.query.endswith(b"k" * 300)


def test_no_name_or_redirect_leads_to_an_address_that_is_not_public(web):
    near = ["127.0.0.1", "0.0.0.0", "10.1.2.3", "192.168.1.1", "169.254.0.9", "100.64.0.1", "198.18.0.1", "224.0.0.1"]
    near += [
        "::1",
        "fe80::1%eth0",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "ff0e::1",
    ]
    web.names["inside.example"] = near
    for target in ("http://inside.example/", "//inside.example", "ftp://news.example/"):
        web.responses = [redirect(target)]
        assert "公网" in web.read()
    web.names["news.example"] = near
    assert "公网" in web.read()
    assert [request.url.host for request in web.requests] == [PUBLIC] * 3


def test_redirects_are_followed_but_not_for_ever(web):
    web.responses = [redirect("/b")]
    assert "周三" in web.read()
    assert (web.requests[1].headers["host"], web.requests[1].url.path) == ("news.example", "/b")
    web.responses = [redirect("/b") for _ in range(9)]
    assert "跳转" in web.read()


def test_a_page_is_decoded_and_bounded(web):
    huge = gzip.compress(b"word " * 3_000_000)
    web.responses = [
        httpx2.Response(200, content=ARTICLE.encode("gbk"), headers={"content-type": "text/html"}),
        httpx2.Response(200, content=huge, headers={"content-type": "text/plain", "content-encoding": "gzip"}),
    ]
    assert "周三 全天" in web.read()
    assert 1000 < len(web.read(max_chars=1)) < 1100


def test_what_cannot_be_read_gets_a_hint(web, monkeypatch):
    picture = httpx2.Response(200, content=b"x", headers={"content-type": "image/png"})
    faults = [httpx2.Response(404), picture, httpx2.Response(200, html=""), redirect("http://unknown.example")]
    for response in [*faults, redirect("http://[broken")]:
        web.responses = [response]
        assert web.read().startswith("tool_error:")
    monkeypatch.setattr(pages, "PATIENCE_SECONDS", 0.01)
    web.responses = [None]
    assert "打不开" in web.read()
