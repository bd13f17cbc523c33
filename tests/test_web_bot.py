"""The viewer's pages about the bot: asking, digests, memory, decisions and spending."""

import pytest

from asking import BOT, Group
from harness import GROUP, MAY_15
from standins.model import call, error
from viewing import HOSTILE, content, listed, post, site_fixture, texts  # noqa: F401
from wechat_oracle.archive.digests import Digests
from wechat_oracle.chat.periods import Period
from wechat_oracle.service.minds import build_mind


def ask(site, question):
    return content(site.client.post(site.url("/g/1/ask"), data={"question": question}))


def test_an_answer_cites_its_sources_is_paid_for_once_and_goes_with_them(cli, model, site):
    theirs = post("青禾口腔不错", "周野")
    source, _ = site.store(theirs, post("闲聊"))
    model.script(call("search_group_messages", query="口腔"), f"去**青禾口腔**[{source}]<script>")

    page = ask(site, "有牙医吗")

    assert texts(page, ".//p[@class='bubble']") == ["有牙医吗", "去青禾口腔（周野 2026-05-15）<script>"]
    assert page.xpath(".//a[@class='citation']/@href") == [f"/g/1?at={source}"]
    assert listed(site.page("/g/1/ask")) == [source]
    assert len(model.requests) == 2
    assert texts(site.page("/g/1/spending"), ".//td")[:3] == ["你的提问", "deepseek-flash", "2"]

    cli("forget", "--group", GROUP, "--member", theirs.sender, "-y")
    assert "青禾" not in site.page("/g/1/ask").text_content()


@pytest.mark.parametrize("cause", ["WO_LLM_API_KEY", "Insufficient Balance"])
def test_with_no_answer_the_cause_is_given_with_the_best_matches(request, cause):
    if cause != "WO_LLM_API_KEY":
        request.getfixturevalue("model").default = error(402, cause)
    site = request.getfixturevalue("site")
    [match] = site.store(post("牙医在二楼"))

    page = ask(site, "牙医在哪")

    assert cause in page.text_content()
    assert listed(page) == [match]
    assert "请写下问题" in ask(site, " ").text_content()


def test_a_digest_leads_to_what_it_cites_and_is_marked_when_that_is_recalled(site):
    said = post("周六爬山", "周野(队长)")
    source, _ = site.store(said, post("好"))
    archive = site.archive
    archive.turns.finish(turn := archive.turns.start(1, "digest"), "replied", [source])
    with archive.db.write():
        Digests(archive.db).add(
            turn, 1, Period(MAY_15, MAY_15 + 9000), 2, f"约了爬山（周野(队长) 2026-05-15）{HOSTILE}"
        )

    page = site.page("/g/1/digests")

    assert HOSTILE in page.text_content()
    assert listed(site.page(page.find_class("citation")[0].get("href"))) == [source]
    assert source in listed(site.page(page.find(".//footer/a").get("href")))
    assert "仅你可见" not in page.text_content()
    site.store(post("撤回了一条消息", kind="revoke", reply_to=said.wx_msg_id))
    assert "仅你可见" in site.page("/g/1/digests").text_content()


def test_memory_is_shown_with_its_sources_and_its_history(site):
    said = post("我对花生过敏")
    [source] = site.store(said)
    documents, fact = build_mind(site.settings, site.archive).documents, f"林岚对花生过敏 (2026-05-15) [{source}]"
    documents.edit(1, "group_memory", first := f"{fact}\n周六爬山", was="")
    documents.edit(1, "group_memory", f"{fact}\n{HOSTILE}", was=first)

    page = site.page("/g/1/memory")

    assert texts(page, ".//p[@class='fact']") == ["林岚对花生过敏 2026-05-15 出处", HOSTILE]
    assert page.find_class("citation")[0].get("href") == f"/g/1?at={source}"
    assert texts(page, "(.//details)[1]/*[self::del or self::ins]") == ["周六爬山", HOSTILE]
    site.store(post("撤回了一条消息", kind="revoke", reply_to=said.wx_msg_id))
    assert "机器人看不到" in texts(site.page("/g/1/memory"), ".//p[@class='fact']")[0]


def test_decisions_say_why_the_bot_spoke_or_did_not(cli, configure, model, site):
    configure(bot_name=BOT)
    group = Group(cli)
    model.script(call("search_group_messages", query="集合"), "八点集合")
    group.tell_bot("今天天气不错")
    group.tell_bot(f"@{BOT} 几点集合")

    [woken] = texts(site.page("/g/1/decisions"), ".//*[@class='entry']")
    site.client.cookies["oracle_language"] = "en"
    _, passed_over = texts(site.page("/g/1/decisions?all=1"), ".//*[@class='entry']")

    assert all(words in woken for words in ("被 @", "已回复", "几点集合", "八点集合", "search_group_messages"))
    assert all(words in passed_over for words in ("今天天气不错", "it does not call on the bot"))
