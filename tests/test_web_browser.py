"""The viewer in Chromium: what its scripts do, under its Content-Security-Policy."""

import io
import re
import wave

import pytest
from playwright.sync_api import expect

from harness import MAY_15
from media_files import blank
from screenshots import CHROMIUM, open_browser
from viewing import HOSTILE, post, site_fixture  # noqa: F401
from wechat_oracle.chat.content import Forwarded

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no `chromium` on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with open_browser() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    """Already let in by the link. A script's error, or anything that the policy blocks, fails the test."""
    faults, page = [], browser.new_page(viewport={"width": 1000, "height": 700})
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.goto(site.link)
    yield page
    page.context.close()
    assert faults == []


def test_reading_a_long_chat(site, page):
    first = post("周六八点集合")
    ids = site.store(
        first, *(post(f"第{n}句") for n in range(200)), post("收到", kind="quote", reply_to=first.wx_msg_id)
    )
    oldest, quoting = page.locator(f"#m{ids[0]}"), page.locator(f"#m{ids[-1]}")
    assert "token" not in page.url

    page.goto(site.url("/g/1"))
    expect(quoting).to_be_in_viewport()
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator(f"#m{ids[-61]}")).to_be_attached()
    expect(page.locator(f"#m{ids[-60]}")).to_be_in_viewport()  # what was on screen has not moved

    quoting.locator(".quoted").click()
    expect(oldest).to_be_focused()
    page.keyboard.press("j")
    expect(page.locator(f"#m{ids[1]}")).to_be_focused()
    page.go_back()
    expect(quoting).to_be_in_viewport()

    site.store(post("刚刚发的"))
    expect(page.get_by_role("main").get_by_text("刚刚发的")).to_be_in_viewport()
    page.get_by_label("跳到日期").fill("2026-05-01")
    page.keyboard.press("Enter")
    expect(oldest).to_be_in_viewport()


def test_pictures_voice_and_forwards_open_and_hostile_text_does_nothing(site, page):
    with wave.open(voice := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))
    site.store(
        post(HOSTILE, HOSTILE),
        post(kind="image", media=site.keep("a.png", blank(300))),
        post(kind="voice", media=site.keep("a.wav", voice.getvalue())),
        post("记录", kind="forward", children=tuple(Forwarded("周野", f"转发{n}") for n in range(5))),
    )
    page.goto(site.url("/g/1"))

    page.locator(".picture").click()
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 300)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="播放语音").click()
    expect(page.locator(".voice")).to_contain_text("2″")
    expect(page.get_by_text("转发4")).to_be_hidden()
    page.locator("summary").press("Enter")
    expect(page.get_by_text("转发4")).to_be_visible()
    expect(page.locator("p.bubble")).to_have_text(HOSTILE)
    assert page.title() != "pwned"


def test_search_and_charts_by_keyboard_in_a_narrow_dark_english_window(site, page):
    site.store(post("第一天" + "w" * 300, "名字很长" * 20, MAY_15), post("第二天看牙医", t=MAY_15 + 86_400))
    page.set_viewport_size({"width": 340, "height": 640})
    page.get_by_label("浅色或深色").click()
    page.get_by_label("English").click()
    expect(page.get_by_role("heading", name="Your groups")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 22, 22)")

    for address in ("/g/1/search?type=text", "/g/1/ask", "/g/1", "/g/1/activity"):
        page.goto(site.url(address))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
    page.locator(".chart a").first.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".focus")).to_contain_text("第二天")

    page.wait_for_load_state()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("牙医\n")
    page.locator(".hit").press("Enter")
    expect(page).to_have_url(re.compile(r"\?at="))
    expect(page.locator(".focus mark")).to_have_text("牙医")
