"""The viewer's timeline, search, lists and charts, over HTTP."""

import io
import random
import sys
import wave
from urllib.parse import unquote

import pytest

from harness import GROUP, MAY_15, SAMPLE_EXPORT
from media_files import blank
from viewing import listed, post, site_fixture, texts  # noqa: F401
from wechat_oracle.chat.content import Forwarded

HOUR, DAY = 3600, 86_400


@pytest.mark.parametrize("size", [1, 60, 61, 120, 155])
def test_scrolling_either_way_meets_every_message_once_in_order(site, size):
    chance = random.Random(size)
    posts = [post(f"第{n}句", t=MAY_15 + n // 3) for n in range(size)]
    late = chance.randrange(size) // 3 * 3
    ids = site.store(*posts[late:])
    ids = [*site.store(*posts[:late]), *ids]  # older history, imported afterwards
    middle = f"/g/1?at={chance.choice(ids)}"

    up, down = site.walk(middle, "prev"), site.walk(middle)

    assert [each for page in site.walk("/g/1", "prev")[::-1] for each in page] == ids
    assert [each for page in up[::-1] + down[1:] for each in page] == ids


def test_a_date_opens_at_its_first_message_or_the_next_one(site):
    midnight = MAY_15 - 10 * HOUR
    _, first, _, later = site.store(*(post("嗨", t=midnight + offset) for offset in (-1, 0, 60, 9 * DAY)))

    for date, expected in {"2026-05-15": [f"m{first}"], "2026-05-16": [f"m{later}"], "2030-01-01": []}.items():
        page = site.page(f"/g/1?date={date}")
        assert page.xpath(".//*[contains(@class, 'focus')]/@id") == expected
    assert texts(page, ".//time") == [
        "2026年5月14日 周四 23:59",
        "2026年5月15日 周五 00:00",
        "2026年5月24日 周日 00:00",
    ]


def test_an_export_of_every_kind_is_shown_with_working_files(cli, site):
    cli("ingest", "backfill", SAMPLE_EXPORT)

    page = site.page("/g/1")

    assert len(listed(page)) == site.archive.groups.all()[0].messages
    files = {address for address in page.xpath(".//@src | .//@href | .//@data-voice") if address.startswith("/media")}
    kinds = {site.get(address).headers["content-type"] for address in files}
    assert kinds == {"image/png", "image/gif", "audio/wav", "video/mp4", "application/octet-stream"}
    assert site.get(page.xpath(".//video/@src")[0], headers={"Range": "bytes=0-9"}).status_code == 206


def test_quotes_forwards_transcripts_and_recalls(site):
    said, picture = post("周六八点集合"), site.keep("a.png", blank(10))
    lines = (Forwarded("周野", "带水[强]"), Forwarded("高远", "", "image", media=picture))
    original, *_ = site.store(
        said,
        post("收到", kind="quote", reply_to=said.wx_msg_id),
        post("群聊的记录", kind="forward", children=lines),
        post(kind="voice", transcript="我晚点到"),
        post("撤回了一条消息", kind="revoke", reply_to=said.wx_msg_id),
    )

    page = site.page("/g/1")

    [quote] = page.find_class("quoted")
    assert (quote.text_content().strip(), quote.get("href")) == ("林岚：周六八点集合", f"/g/1?at={original}")
    assert "带水👍" in page.find(".//details").text_content()
    assert site.get(page.find(".//details//img").get("src")).content == blank(10)
    assert texts(page, ".//*[@class='transcript']") == ["我晚点到"]
    assert "已撤回" in page.get_element_by_id(f"m{original}").text_content()
    assert "已撤回" in site.page("/search?q=集合").text_content()


def test_a_silk_voice_note_is_played_as_wav(site):
    pysilk = pytest.importorskip("pysilk")
    pysilk.encode(io.BytesIO(bytes(48_000)), silk := io.BytesIO(), 24_000, 24_000)
    good, bad = site.store(*(post(kind="voice", media=site.keep("v.amr", data)) for data in (silk.getvalue(), b"junk")))

    with wave.open(io.BytesIO(site.get(f"/media/{good}").content)) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(1, abs=0.1)
    assert "已损坏" in site.page(f"/media/{bad}", 400).text_content()


def test_without_the_speech_extra_a_silk_voice_note_names_the_fix(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "wechat_oracle.media.audio", None)
    [voice] = site.store(post(kind="voice", media=site.keep("v.amr", b"\x02#!SILK_V3")))

    assert "install.py speech" in site.page(f"/media/{voice}", 400).text_content()


def test_search_marks_its_words_takes_filters_and_opens_each_hit_in_context(site):
    spoken, linked = site.store(
        post("推荐青禾的牙醫", t=MAY_15), post("牙医排行", "周野", kind="link", t=MAY_15 + 40 * DAY)
    )
    [elsewhere] = site.store(post("牙医太贵", t=MAY_15 - DAY), group="2@chatroom", name="球友群")

    for query, expected in {
        "/search?q=牙医": {spoken, linked, elsewhere},
        "/search?type=link": {linked},
        "/g/1/search?q=牙医": {spoken, linked},
        "/g/1/search?q=牙医&from=周": {linked},
        "/g/1/search?q=牙医 from:林岚": {spoken},
        "/g/1/search?q=牙医&until=2026-05": {spoken},
        "/g/1/search?since=2026-06": {linked},
        "/g/1/search?q=医排&exact=1": {linked},
        "/g/1/search?q=潜水艇": set(),
    }.items():
        assert set(listed(site.page(query))) == expected, query
    hit = site.page("/search?q=牙医").get_element_by_id(f"m{spoken}")
    assert texts(hit, ".//mark") == ["牙醫"]
    assert texts(site.page(hit.get("href")), f".//*[@id='m{spoken}'][contains(@class, 'focus')]//mark") == ["牙醫"]


def test_long_results_come_in_pages_with_none_missed(site):
    ids = site.store(*(post(f"爬山{n}", t=MAY_15 + n * HOUR) for n in range(100)))

    for query in ("q=爬山", "q=爬山&exact=1", "from=林岚"):
        pages = site.walk(f"/g/1/search?{query}")
        assert len(pages) == 3
        assert sorted(each for page in pages for each in page) == ids


def test_links_files_and_pictures_are_listed_newest_first(site):
    card, typed, file, picture, *_ = site.store(
        post("攻略", kind="link", url="https://example.com/guide"),
        post("看这个https://example.org/a?b=1，挺好", "周野"),
        post("行程.pdf", kind="file", media=site.keep("a.pdf", b"%PDF")),
        post(kind="image", media=site.keep("a.png", blank(10))),
        post("恭喜发财", kind="red_packet"),
        post("随便聊聊"),
    )

    links = site.page("/g/1/links")

    assert listed(links) == [typed, card]
    assert links.xpath(".//a[@target]/@href") == ["https://example.org/a?b=1", "https://example.com/guide"]
    assert listed(site.page("/g/1/links?from=周野")) == [typed]
    assert listed(site.page("/g/1/files")) == [file]
    assert listed(site.page("/g/1/pictures")) == [picture]


@pytest.mark.parametrize(("zone", "days"), [("Asia/Shanghai", 20), ("America/New_York", 500), ("Asia/Kathmandu", 20)])
def test_each_mark_of_a_chart_opens_the_messages_that_it_counts(configure, request, zone, days):
    configure(timezone=zone)
    site, chance = request.getfixturevalue("site"), random.Random(days)
    times = sorted(MAY_15 + chance.randrange(days * DAY) for _ in range(20))
    site.store(*(post("嗨", chance.choice(["林岚", "林岚妈", "周野"]), t) for t in times))

    by_day, by_hour, by_member = site.page("/g/1/activity").xpath(".//section")

    counted = {"day": 0, "hour": 0, "member": 0}
    for mark in by_day.iter("a"):
        day, count = mark.text_content().split(" · ")
        [before] = site.page(mark.get("href")).xpath(".//*[contains(@class, 'focus')]/preceding-sibling::*[1]")
        assert before.text.startswith(day)
        counted["day"] += int(count)
    for mark in by_hour.iter("a"):
        _, hour, _, count = mark.text_content().split()
        shown = texts(site.page(mark.get("href")), ".//a[@class='hit']//time")
        assert [int(minute[11:13]) for minute in shown] == [int(hour[:-3])] * int(count)
        counted["hour"] += int(count)
    for mark in by_member.iter("a"):
        count = int(mark[-1].text)
        assert texts(site.page(mark.get("href")), ".//a[@class='hit']//bdi") == [mark.findtext("bdi")] * count
        counted["member"] += count
    assert set(counted.values()) == {len(times)}


def test_a_chart_keeps_its_period_and_tells_namesakes_apart(site):
    namesake = post("我也叫林岚", "林岚 ", t=MAY_15 + 1)
    _, mine, _ = site.store(post("嗨", t=MAY_15), namesake, post("去年", "林岚 ", t=MAY_15 - 365 * DAY))

    links = site.page("/g/1/activity?period=2026").xpath(".//a[@class='rank']/@href")

    assert listed(site.page(next(link for link in links if namesake.sender in unquote(link)))) == [mine]


def test_what_is_forgotten_is_gone_from_a_running_viewer(cli, site):
    theirs = post("我的照片", "周野", kind="image", media=site.keep("a.png", blank(10)))
    gone, kept = site.store(theirs, post("你好"))
    assert listed(site.page("/g/1/pictures")) == [gone]

    assert cli("forget", "--group", GROUP, "--member", theirs.sender, "-y").code == 0

    assert listed(site.page("/g/1")) == [kept]
    assert listed(site.page("/g/1/pictures")) == []
    assert site.get(f"/media/{gone}").status_code == 404
