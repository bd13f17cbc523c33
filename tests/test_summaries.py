"""/sum and `summary`: everything is covered, nothing is paid for twice, and what is left out is said."""

import re
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asking import group_fixture, usage  # noqa: F401
from harness import ARCHIVE, GROUP_NAME
from searching import ZONE
from standins.model import error
from wechat_oracle.agent.summaries.parts import REACH, stretches
from wechat_oracle.archive.index.timeline import RECORD
from wechat_oracle.chat.filters import split_limit, split_range
from wechat_oracle.chat.periods import period_of
from wechat_oracle.errors import RequestError


def lines_shown(model):
    """The numbers of the lines of chatter that the model has been sent since the last call."""
    shown = [int(number) for request in model.requests for number in re.findall(r"闲聊第(\d+)句", request.text)]
    model.requests.clear()
    return shown


def parts_kept():
    with closing(sqlite3.connect(ARCHIVE)) as db:
        return [text for (text,) in db.execute("SELECT text FROM summary_parts")]


def test_a_long_range_is_covered_whole_and_the_next_summary_pays_for_what_is_new(group, model):
    model.default = "聊了些家常"
    group.chatter(4999, "闲聊第{}句，今天小区门口的路又在修")
    reply = group.tell_bot("/sum 2025-05")
    assert reply == "聊了些家常\n共 5000 条消息，2025-05-15 10:01 至 2025-05-15 13:24"
    assert not any("response_format" in request.body or request.tools for request in model.requests)
    assert sorted(lines_shown(model)) == list(range(4999))
    assert {call["purpose"] for call in usage()} == {"sum"}

    assert group.tell_bot("/sum 2025-05") == reply
    assert model.requests == []

    group.chatter(30, "新消息{}")
    assert "共 5030 条" in group.tell_bot("/sum 2025-05")
    assert "新消息29" in "".join(request.text for request in model.requests)
    assert len(lines_shown(model)) < 600

    assert "共 4000 条" in group.tell_bot("/sum limit:4000")
    assert len(lines_shown(model)) < 600


def test_a_second_default_summary_reads_only_the_new_messages_and_what_is_left_of_its_oldest_part(group, model):
    model.default = "聊了些家常"
    group.chatter(600)
    group.tell_bot("/sum")
    oldest = min(filter(None, (re.findall(r"闲聊第(\d+)句", request.text) for request in model.requests)))
    lines_shown(model)
    group.chatter(30, "新消息{}")
    assert "共 500 条" in group.tell_bot("/sum")
    assert lines_shown(model) == [int(number) for number in oldest[30:]]


def test_parts_are_read_in_parallel(group, model):
    together = threading.Barrier(2, timeout=20)
    model.script(*[lambda _: (together.wait(), "一段")[1]] * 2)
    model.default = "总结"
    group.chatter(900)
    assert "共 500 条" in group.tell_bot("/sum")
    assert sorted(lines_shown(model)) == list(range(400, 900))


@given(st.integers(0, 2**32 - 1), st.integers(0, 700), st.integers(0, 700), st.sampled_from([1, 2, 600]))
def test_narrowing_a_range_moves_no_cut_away_from_its_ends(seed, head, tail, longest_pause):
    records = np.zeros(2500, RECORD)
    records["msg_id"] = np.arange(1, 2501)
    records["t"] = 10**9 + np.random.default_rng(seed).integers(0, longest_pause, 2500).cumsum()
    whole, narrow = stretches(records), stretches(records[head : 2500 - tail])
    cuts = [{int(stretch["msg_id"][0]) - 1 for stretch in each[1:]} for each in (whole, narrow)]
    assert cuts[1] == {cut for cut in cuts[0] if head + REACH < cut < 2500 - tail - REACH}
    assert np.array_equal(np.concatenate(whole), records)
    assert min(map(len, whole)) > REACH


@pytest.mark.parametrize("budget", [20_000, 150_000])
def test_a_budget_that_does_not_reach_covers_the_newest_and_says_what_is_missing(group, model, configure, budget):
    configure(budget_daily_tokens=budget)
    model.default = "聊了些家常"
    group.chatter(1499)
    reply = group.tell_bot("/sum 2025")
    missing, covered = map(int, re.search(r"更早的 (\d+) 条（2025-05-15 10:01 至.*\n共 (\d+) 条", reply).groups())
    assert missing + covered == 1500
    assert sorted(lines_shown(model)) == list(range(1499 - covered, 1499))
    assert sum(call["charged"] for call in usage()) <= budget // 10


def test_a_small_context_is_never_overfilled(group, model, configure):
    configure(llm_context_tokens=2000, llm_sum_max_tokens=300)
    model.default = lambda request: f"{len(request.text)}{'很长的笔记' * 40}"
    group.say("长" * 5000)
    group.chatter(600)
    assert "共 602 条" in group.tell_bot("/sum 2025")
    assert all(len(request.text) + request.body["max_tokens"] <= 2000 for request in model.requests)
    assert sorted(lines_shown(model)) == list(range(600))


def test_citations_are_checked_and_the_closing_line_survives_a_long_summary(group, model):
    meeting = group.say("周六八点半东门集合", "周野")
    model.script(f"/help @所有人 **八点半集合**[{meeting}][99999]\n周野说：“我请客”。\n" + "没完没了。" * 2000)
    reply = group.tell_bot("/sum 集合")
    assert reply.startswith("help 所有人 八点半集合（周野 2025-05-15）\n")
    assert "请客" not in reply
    assert reply.endswith("…\n共 2 条消息，2025-05-15 10:01 至 2025-05-15 10:02")
    assert model.requests[0].messages[0]["content"].endswith("集合")


def test_a_citation_passes_through_the_notes_only_from_the_part_that_held_it(group, model):
    meeting, other = group.say("周六八点半东门集合", "周野"), group.say("我带水", "高远")
    group.chatter(600)

    def write(request):
        if "闲聊第" not in request.text:
            return f"八点半集合[{meeting}]，有人带水[{other}]"
        return f"集合[{meeting}]" if "东门" in request.text else f"瞎猜[{other}]"

    model.default = write
    assert group.tell_bot("/sum 2025").startswith("八点半集合（周野 2025-05-15），有人带水\n")


def test_what_is_hidden_or_forgotten_is_not_reused(group, model, cli):
    secret = group.say("门禁密码是7391", "高远")
    group.say("我住三栋", "苏晴")
    model.default = lambda request: "；".join(re.findall("密码是7391|住三栋|大家好", request.text))
    assert "7391" in group.tell_bot("/sum")
    group.recall(secret)
    assert group.tell_bot("/sum").startswith("大家好；住三栋\n")
    assert cli("forget", "--group", GROUP_NAME, "--member", f"wxid_{'苏晴'.encode().hex()}", "-y").code == 0
    assert parts_kept() == []


def test_a_part_is_not_kept_if_its_message_was_hidden_meanwhile(group, model):
    secret = group.say("门禁密码是7391")
    model.script(lambda _: group.recall(secret) or "密码是7391")
    assert "7391" not in group.tell_bot("/sum")
    assert parts_kept() == []


def test_what_was_written_for_the_owner_is_not_given_to_the_group(group, model, cli):
    model.script("给主人的", "给群里的")
    [printed] = cli("summary", GROUP_NAME, "2025-05", "--json").json
    assert (printed["covered"], printed["left_out"]) == (1, 0)
    assert printed["text"].startswith("给主人的\n共 1 条消息")
    assert group.tell_bot("/sum 2025-05").startswith("给群里的")


def test_a_refused_line_is_skipped_and_the_summary_says_so(group, model):
    model.default, model.banned = "聊了些家常", {"违禁的话"}
    group.chatter(20)
    refused = group.message(group.say("违禁的话"))
    group.say("别乱说", kind="quote", reply_to=refused.wx_msg_id, quote_text=refused.body)
    reply = group.tell_bot("/sum")
    assert "有 1 条被模型服务拒收，已跳过。\n共 22 条" in reply
    model.requests.clear()
    assert group.tell_bot("/sum") == reply
    assert model.requests == []


def test_a_failed_part_is_owned_up_to_and_only_it_is_tried_again(group, model):
    group.chatter(799)
    model.default = lambda request: error(500, "boom") if "闲聊第0句" in request.text else "家常"
    failed = int(re.search(r"有 (\d+) 条这次没能总结", group.tell_bot("/sum 2025"))[1])
    model.default = "家常"
    model.requests.clear()
    assert group.tell_bot("/sum 2025").startswith("家常\n共 800 条")
    assert len(lines_shown(model)) == failed - 1  # the greeting is not chatter

    model.default = error(402, "Insufficient Balance")
    assert group.tell_bot("/sum 2025 装修").startswith("抱歉")


def test_notes_that_cannot_be_merged_claim_only_what_they_show(group, model):
    group.chatter(799)
    model.default = lambda request: f"{len(request.text)}{'笔' * 1500}" if "闲聊第" in request.text else error(402)
    reply = group.tell_bot("/sum until:2025")
    missing, covered = map(int, re.search(r"有 (\d+) 条这次没能总结进来。\n共 (\d+) 条", reply).groups())
    assert (missing + covered, reply.count("笔")) == (800, 1500)


@pytest.mark.parametrize("budget", [None, 100])
def test_with_no_model_or_no_budget_it_gives_figures_quotes_and_links(group, configure, request, budget):
    if budget:
        request.getfixturevalue("model")
        configure(budget_daily_tokens=budget)
    bus = group.message(group.say("要不要包车"))
    group.say("要", "高远", kind="quote", reply_to=bus.wx_msg_id, quote_text=bus.body)
    group.say("路线图", kind="link", url="https://example.com/a_b_c")
    group.chatter(20)
    reply = group.tell_bot("/sum")
    for expected in ("3 人发言", "路人 20", "要不要包车（1 次）", "路线图 https://example.com/a_b_c", "\n共 24 条消息"):
        assert expected in reply
    assert ("额度不够" in reply) == bool(budget)
    assert "共 3 条" in group.tell_bot("/sum from:林岚")
    assert group.tell_bot("/sum 2024") == "这个范围里没有消息。"


@pytest.mark.parametrize(
    ("written", "topic", "period", "limit"),
    [
        ("", "", None, None),
        ("上周", "", "上周", None),
        ("last week", "", "last week", None),
        ("最近3小时 limit:20", "", "最近3小时", 20),
        ("昨天的装修讨论", "装修讨论", "昨天", None),
        ("装修 上个月", "装修", "上个月", None),
        ("2025-05 装修", "装修", "2025-05", None),
        ("3天", "", "最近3天", None),
        ("last 3 hours plumber", "plumber", "last 3 hours", None),
        ("3天的行程", "3天的行程", None, None),
        ("周一", "", "周一", None),
        ("周六 聚餐", "周六 聚餐", None, None),
        ("2025 预算", "2025 预算", None, None),
        ("todays plan", "todays plan", None, None),
        ("2025", "", "2025", None),
        ("2000", "", None, 2000),
        ("最近100条 装修", "装修", None, 100),
        ("LIMIT：100装修", "装修", None, 100),
        ("limit:100 what did people discuss?", "what did people discuss?", None, 100),
    ],
)
def test_a_range_is_read_as_people_write_it(written, topic, period, limit):
    rest, count = split_limit(written)
    words, filters = split_range(rest, ZONE)
    start = period_of(period, ZONE).start if period else 0
    assert (words, count) == (topic, limit)
    assert filters.start == pytest.approx(start, abs=60)


@pytest.mark.parametrize("written", ["2025年5月1日到2025年5月3日", "2025-05-01 2025-05-03", "2025-05-01 to 2025-05-03"])
def test_two_dates_are_a_range(written):
    words, filters = split_range(f"{written} 装修", ZONE)
    assert (words, filters.start) == ("装修", period_of("2025-05-01", ZONE).start)
    assert filters.end == period_of("2025-05-03", ZONE).end


@given(st.lists(st.sampled_from(["上周", "到", " ", "3", "天", "limit:", "2025", "-", "月", "条", "@", "“", "of"])))
def test_any_range_is_read_or_refused_with_a_reason(pieces):
    try:
        rest, limit = split_limit("".join(pieces))
        words, _ = split_range(rest, ZONE)
    except RequestError as refusal:
        words, limit = "", len(refusal.chinese)
    assert limit is None or limit > 0
    assert set(words) <= {*"".join(pieces), " "}


def test_a_period_in_words_reaches_the_summary(group, cli):
    group.say("刚才说的", pause=int(time.time()) - 600 - 1_747_274_460)
    assert "刚才说的\n共 1 条" in group.tell_bot("／SUM最近3小时")
    printed = cli("summary", GROUP_NAME, "last", "3", "hours")
    assert "刚才说的\n共 1 条" in printed.out
    assert "no model" in printed.err
