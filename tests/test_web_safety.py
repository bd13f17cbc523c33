"""Who gets into the viewer, and what a hostile message or file can do there."""

import re
import socket
import struct
import zlib
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import httpx2
import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import GROUP_NAME, row, write_export
from media_files import blank
from viewing import HOSTILE, post, site_fixture  # noqa: F401
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.web.app import PAGES
from wechat_oracle.web.markup import rich

ADDRESSES = [re.sub(r"\{\w+:int\}", "1", path) for path in PAGES]
SCREENS = [address for address in ADDRESSES if not address.startswith("/media")]


def test_the_printed_link_opens_without_cookies_and_its_token_reaches_no_log(cli, start, home):
    cli("ingest", "backfill", write_export([row("周六爬山")]))
    viewer = start("web", "--port", "0")
    viewer.prints("\n")
    link, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+/\?token=([\w-]{32}))\n", viewer.out).groups()

    with build_opener(ProxyHandler({})).open(link) as response:
        assert GROUP_NAME in response.read().decode()
    assert token not in viewer.kill().err
    assert not any(token.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_missing_archive_or_a_taken_port_is_named(cli, home):
    assert "There is no archive at" in cli("web").err
    assert list(home.iterdir()) == []
    cli("init-db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("web", "--port", port := taken.getsockname()[1])
    assert code == 1
    assert f"Port {port} is in use" in err


def test_nothing_is_served_without_the_token(site):
    site.store(post("秘密", kind="image", media=site.keep("a.png", blank(10))))
    site.client.cookies = httpx2.Cookies()
    for address in [*ADDRESSES, "/static/frame.css", "/nowhere", "/?token=", "/?token=错的"]:
        response = site.get(address)
        assert (response.status_code, "set-cookie" in response.headers) == (401, False)
    assert site.client.post(site.url("/g/1/ask"), data={"question": "秘密"}).status_code == 401


def test_other_hosts_and_other_sites_are_refused_even_with_the_cookie(site):
    port = httpx2.URL(site.link).port
    for headers in (
        {"Host": f"rebound.example:{port}"},
        {"Host": f"127.0.0.1.example:{port}"},
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert site.get("/", headers=headers).status_code == 403
        assert site.client.post(site.url("/g/1/ask"), data={"question": "在吗"}, headers=headers).status_code == 403
    assert site.get(site.link, headers={"Host": "rebound.example"}).status_code == 403
    assert site.get(site.link, headers={"Host": f"localhost:{port}"}).status_code == 200
    clicked_elsewhere = site.get(site.link, headers={"Sec-Fetch-Site": "cross-site"})
    assert "HttpOnly; SameSite=Strict" in clicked_elsewhere.headers["set-cookie"]
    assert "default-src 'none'; script-src 'self';" in clicked_elsewhere.headers["content-security-policy"]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_hostile_text_stays_text_on_every_page(site, language):
    script = "javascript:alert(1)//https://example.com"
    fields = {"description": HOSTILE, "transcript": HOSTILE, "quote_text": HOSTILE, "quote_name": HOSTILE}
    lines = (Forwarded(HOSTILE, HOSTILE, url=script, t=10**15, depth=99),)
    posts = [post(HOSTILE, HOSTILE, kind=kind, url=script, **fields) for kind in KINDS]
    site.store(
        *posts, post(HOSTILE, kind="forward", children=lines), post(f"https://example.com/{HOSTILE}"), name=HOSTILE
    )
    site.client.cookies["oracle_language"], site.client.cookies["oracle_theme"] = language, quote(HOSTILE)
    site.client.post(site.url("/g/1/ask"), data={"question": HOSTILE})

    for address in SCREENS:
        for query in (
            "",
            "?q=pwned&at=1",
            f"?q={quote(HOSTILE)}&exact=1",
            f"?from={quote(HOSTILE)}&day={quote(HOSTILE)}",
        ):
            response = site.get(address + query)
            page = lxml.html.fromstring(response.text)
            assert response.status_code == 200
            assert "<script>document.title" in page.text_content()
            assert not page.xpath("//body//script | //@onerror | //@style")
            assert all(re.match("/|#|https://example.com", link) for link in page.xpath("//@href | //@src"))


@given(
    st.lists(st.sampled_from([*"<>&\"' 爬山。", "https://", "a.cn/", "?x=1", "javascript:", "<b>", "&lt;"])).map(
        "".join
    )
)
def test_marking_up_neither_loses_nor_adds_text(text):
    element = lxml.html.fromstring(f"<p>|{rich(text, '爬山 b')}|</p>")

    assert element.text_content() == f"|{text}|"
    assert {child.tag for child in element} <= {"a", "mark"}
    assert all(link.get("href") == link.text and link.text.startswith("https://") for link in element.iter("a"))


def test_only_real_pictures_are_shown_and_the_rest_is_a_download(site):
    header = b"IHDR" + struct.pack(">II5B", 9000, 9000, 1, 0, 0, 0, 0)
    bomb = blank(10)[:12] + header + struct.pack(">I", zlib.crc32(header)) + blank(10)[33:]
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    real, *others = site.store(
        post(kind="image", media=site.keep("misnamed.html", blank(10))),
        post(kind="image", media=site.keep("page.png", HOSTILE.encode())),
        post(kind="sticker", media=site.keep("drawing.svg", svg)),
        post(kind="image", media=site.keep("bomb.png", bomb)),
        post('../行程\r\nSet-Cookie: "x".html', kind="file", media=site.keep("page.html", HOSTILE.encode())),
    )

    assert site.get(f"/media/{real}").headers["content-type"] == "image/png"
    for other in others:
        headers = site.get(f"/media/{other}").headers
        assert headers["content-type"] == "application/octet-stream"
        assert headers["content-disposition"].startswith("attachment")
        assert "sandbox" in headers["content-security-policy"]
    assert headers["content-disposition"].endswith(quote(".._行程 Set-Cookie_ _x_.html"))


def test_bad_addresses_get_a_plain_refusal(site):
    site.store(post("你好"))
    huge = "9" * 30
    for address in (
        "/g/2",
        f"/g/{huge}",
        "/g/1?at=77",
        "/media/1",
        f"/media/{huge}",
        "/media/1/5",
        "/static/..%2fapp.py",
    ):
        assert "没有这一页" in site.page(address, 404).text_content()
    for address, cause in {
        f"/g/1?at={huge}": "at",
        "/g/1?before=-1": "before",
        "/g/1?date=soon": "日期没看懂",
        "/g/1/search?hour=168": "hour",
        "/g/1/search?from=没这个人": "没找到这位群友",
        "/g/1/links?since=2027&until=2026": "写反了",
        "/g/1/activity?period=never": "日期没看懂",
        f"/search?q={'长' * 501}": "太长",
    }.items():
        assert cause in site.page(address, 400).text_content()
    for address in SCREENS:
        assert site.get(f"{address}?page=4294967295&q=%00%ff").status_code < 500
