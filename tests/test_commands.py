"""/ask, /explain, /balance, /catchup, /links, /stats and /help, as a member uses them."""

import time

import pytest

from asking import BOT, group_fixture, usage  # noqa: F401
from harness import GROUP_NAME
from media_files import blank
from standins.model import Model
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.chat.address import is_command_line
from wechat_oracle.chat.content import Forwarded, MediaFile
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing

ASKER = f"wxid_{'周野'.encode().hex()}"


class Provider(Model):
    """A host with a balance, which is at its root and not under /v1."""

    def answer(self, exchange):
        funds = {
            "currency": "CNY",
            "total_balance": "110.50",
            "granted_balance": "10.00",
            "topped_up_balance": "100.50",
        }
        if exchange.path == "/user/balance" and exchange.bearer == self.key:
            exchange.send_json(200, {"is_available": True, "balance_infos": [funds]})
        else:
            super().answer(exchange)


def test_help_covers_every_command_and_none_counts_as_talk(group):
    manual = group.tell_bot("/help")
    assert all(f"\n/{name}" in manual and is_command_line(f"/{name}") for name in COMMANDS)
    assert group.tell_bot("/help /sum").startswith("用法：/sum")
    assert "管理员" in group.tell_bot("/help balance")


@pytest.mark.parametrize(
    "mistake",
    ["/sum limit:0", "/sum limit:x", "/sum limit:1 limit:2", "/sum since:某天", "/ask", "/explain", "/stats 随便"],
)
def test_a_mistake_after_a_mention_gets_the_usage(group, mistake):
    reply = group.tell_bot(f"@{BOT} {mistake}")
    assert reply.startswith("⚠️")
    assert f"用法：{mistake.split()[0]}" in reply


def test_ask_sees_the_question_and_what_it_quotes_but_no_history(group, model, configure):
    configure(llm_short_max_tokens=321)
    quoted = group.say("WAL 模式会不会丢数据")
    model.script("/help **不会** @所有人")
    assert group.tell_bot("／ASK这是真的吗", quoting=quoted) == "help 不会 所有人"
    [request] = model.requests
    assert "这是真的吗" in request.text
    assert "WAL 模式" in request.text
    assert "大家好" not in request.text
    assert (request.tools, request.body["max_tokens"], usage()[0]["purpose"]) == ([], 321, "ask")


def test_explain_takes_text_or_a_quote_but_not_a_recalled_one(group, model):
    model.script("永远的神", "辛苦了")
    assert group.tell_bot("/explain yyds") == "永远的神"
    slang = group.say("xgl")
    assert group.tell_bot("/explain", quoting=slang) == "辛苦了"
    assert ["yyds" in model.requests[0].text, "xgl" in model.requests[1].text] == [True, True]
    group.recall(slang)
    assert "看不到" in group.tell_bot("/explain", quoting=slang)


def test_a_quoted_picture_goes_to_the_vision_model_only_if_there_is_one(group, model, configure):
    (folder := load_settings().media_path).mkdir(exist_ok=True)
    media = MediaFile("notice.png", (folder / "notice.png").write_bytes(blank(100)))
    notice = group.say("", kind="image", media=media, transcript="停水通知")
    model.script("要停水", "一张告示，写着周三", "周三停水")
    assert group.tell_bot("/explain", quoting=notice) == "要停水"
    assert "停水通知" in model.requests[0].text
    configure(vision_endpoint=model.url, vision_api_key=model.key)
    assert group.tell_bot("/explain", quoting=notice) == "周三停水"
    assert [len(request.pictures) for request in model.requests] == [0, 1, 0]
    assert "写着周三" in model.requests[2].text


def test_with_no_model_they_say_so(group, configure):
    configure(admins=ASKER)
    for command in ("/ask 为什么", "/explain yyds", "/balance"):
        assert "还没有接入模型" in group.tell_bot(command)


def test_balance_is_for_admins_and_needs_no_budget(group, configure):
    with Provider() as provider:
        configure(llm_endpoint=provider.url, llm_api_key=provider.key, budget_daily_tokens=1)
        assert "110" not in group.tell_bot(f"@{BOT} /balance")
        configure(admins=ASKER)
        assert group.tell_bot("/balance") == "余额 110.50 CNY（充值 100.50，赠送 10.00）"
        configure(llm_api_key="sk-wrong")
        assert group.tell_bot("/balance").startswith("抱歉")


def test_a_provider_with_no_balance_is_named_as_the_cause(group, model, configure):
    configure(admins=ASKER)
    assert "不提供余额查询" in group.tell_bot("/balance")


def test_catchup_starts_after_the_askers_last_words(group, model):
    model.default = "改到周日了"
    assert "没找到你以前的发言" in group.tell_bot("/catchup")
    group.say("周六去吧")
    group.say("我先下了", "周野", pause=0)
    assert group.tell_bot("/catchup") == "没有你错过的新消息。"
    group.say("改周日吧", pause=0)
    group.say("@周野\u2005你行吗", "高远")
    reply = group.tell_bot("/catchup")
    assert "高远: @周野 你行吗\n\n改到周日了\n共 2 条消息" in reply
    assert "改周日吧" in model.requests[-1].text
    assert "周六去吧" not in model.requests[-1].text


def test_links_lists_cards_typed_and_forwarded_addresses_once_each(group):
    assert group.tell_bot("/links") == "没找到链接。"
    group.say("徒步路线图", kind="link", url="https://example.com/map?a=1&b=2")
    group.say("报名在https://example.com/join，快点", "高远")
    group.say("记录", kind="forward", children=(Forwarded("老王", "天气", "link", url="http://example.com/sky"),))
    group.say("(https://example.com/join).", "苏晴")
    group.recall(group.say("https://example.com/private"))

    def addresses(command):
        return [line.rpartition("example.com/")[2] for line in group.tell_bot(command).splitlines()[1:]]

    assert addresses("/links") == ["join", "sky", "map?a=1&b=2"]
    assert addresses("/links 路线") == ["map?a=1&b=2"]
    assert addresses("/links from:高远") == addresses("/links 报名") == ["join"]
    assert addresses("/links 1") == ["join", "还有更多，加上时间段或关键词再找找。"]
    assert group.tell_bot("/links 昨天") == "没找到链接。"


def test_stats_counts_what_the_group_may_see_and_the_terminal_everything(group, model, cli):
    group.chatter(3)
    group.recall(group.say("说错了", "高远"))
    reply = group.tell_bot("/stats")
    assert reply.startswith("共 4 条消息")
    assert "路人 3，林岚 1\n最热闹的时段：12–13 点" in reply
    assert group.tell_bot("/stats 上周") == "这个范围里没有消息。"
    assert model.requests == []

    [figures] = cli("stats", GROUP_NAME, "2025-05", "--json").json
    assert (figures["messages"], figures["by_day"]) == (6, {"2025-05-15": 6})
    assert figures["by_member"][0]["name"] == "路人"
    assert "  路人 3 ███" in cli("stats", GROUP_NAME).out
    assert "no messages" in cli("stats", GROUP_NAME, "2024").out
    assert "not a period" in cli("stats", GROUP_NAME, "whenever").err


def test_members_see_no_further_back_than_the_group_allows(group):
    group.say("旧链接 https://example.com/old")
    group.say("新消息", pause=int(time.time()) - 600 - 1_747_274_520)
    with archive_for_writing(load_settings()) as archive:
        archive.policies.change(archive.groups.find(GROUP_NAME).key, search_days=7)
    for command in ("/sum 最近5年", "/stats", "/catchup"):
        assert "共 1 条" in group.tell_bot(command)
    assert group.tell_bot("/links") == "没找到链接。"
