"""`/find` when there is a model to reword the question and pick the answers."""

import json
import re
import threading

import pytest

from asking import OTHER_GROUP, group_fixture, usage  # noqa: F401
from conversation import chat_fixture  # noqa: F401
from harness import eventually
from standins.model import error, finish, held, stall
from wechat_oracle.llm.profiles import profile_of

NOTHING = "没找到相关的消息。"


def searches(*words):
    return json.dumps({"searches": words})


def picks(*ids):
    return json.dumps({"ids": ids})


def offered(request):
    return [int(number) for number in re.findall(r"^\[(\d+)\]", request.text, re.MULTILINE)]


def test_an_old_answer_in_other_words_is_quoted_verbatim(group, model):
    group.say("智齿疼，哪里拔牙好", "陈默")
    answer = group.say("去仁和找王大夫")
    plain_hit = group.say("牙医这行真累", pause=86_400)
    group.chatter(600)
    model.script(searches("口腔", "拔牙"), picks(answer))

    assert group.tell_bot("/find 牙医") == "找到这些消息：\n[2025-05-15 10:03] 林岚: 去仁和找王大夫"
    assert plain_hit in offered(model.requests[1])
    assert "陈默: 智齿疼" in model.requests[1].text
    for request in model.requests:
        assert request.body["response_format"] == {"type": "json_object"}
        assert not request.thinking
    assert [row["purpose"] for row in usage()] == ["find", "find"]


def test_in_prompt_mode_json_is_asked_for_in_words_and_may_come_wrapped(group, model, configure):
    configure(llm_json_mode="prompt")
    answer = group.say("口腔医院不错")
    model.script(f"```json\n{searches('口腔')}\n```", f"好的：{picks(str(answer))} 以上")
    assert "口腔医院不错" in group.tell_bot("/find 牙医")
    assert not any("response_format" in request.body for request in model.requests)


def test_the_model_may_find_that_nothing_fits(group, model):
    group.say("牙医这行真累")
    model.script(searches(), picks())
    assert group.tell_bot("/find 牙医") == NOTHING


def test_with_no_candidates_there_is_no_second_call(group, model):
    model.script(searches("口腔", "", "？"))
    assert group.tell_bot("/find 牙医") == NOTHING


def test_only_candidates_are_quoted_and_five_at_most(group, model):
    unoffered = group.say("SECRET")
    ids = group.chatter(8, "牙医{}")
    elsewhere, recalled = group.say("牙医 SECRET", group=OTHER_GROUP), group.say("牙医 SECRET")
    group.recall(recalled)
    model.script(searches("牙医"), picks(unoffered, elsewhere, recalled, 10**30, ids[7], *ids[::-1]))
    lines = group.tell_bot("/find 牙医").splitlines()
    assert [line[-3:] for line in lines[1:]] == [f"牙医{n}" for n in (7, 6, 5, 4, 3)]
    assert "SECRET" not in model.requests[1].text


def test_filters_bind_the_rewordings_and_the_picks(group, model):
    question, answer = group.say("哪里拔牙好", "陈默"), group.say("拔牙去仁和")
    model.script(searches("拔牙 from:陈默"), picks(question, answer))
    assert group.tell_bot("/find from:林岚 牙医").splitlines()[1:] == ["[2025-05-15 10:03] 林岚: 拔牙去仁和"]
    assert "[-] 陈默: 哪里拔牙好" in model.requests[1].text


def test_what_needs_no_judgement_costs_no_call(group, model):
    assert "林岚: 大家好" in group.tell_bot("/find from:林岚")
    assert "没找到这位群友" in group.tell_bot("/find from:王五 牙医")
    assert model.requests == []


@pytest.mark.parametrize(("limit", "length"), [(8, 1), (500, 1), (500, 1000)])
def test_candidates_are_limited_and_hold_the_plain_querys_best(group, model, configure, limit, length):
    configure(dispatcher_candidate_limit=limit)
    plain_hits = group.chatter(5, "牙医{}")
    group.chatter(700, "口腔{}" + "啊" * length)
    model.script(searches("口腔"), picks())
    group.tell_bot("/find 牙医")
    shown = offered(model.requests[1])
    assert set(plain_hits) <= set(shown)
    assert len(shown) == limit if length == 1 else 100 < len(shown) < limit
    assert len(model.requests[1].text) < 25_000


@pytest.mark.parametrize(
    "fault",
    [
        "{}",
        "",
        "应该是第一条",
        "[]",
        picks(999),
        '{"ids": "all"}',
        finish("length", '{"ids": [2'),
        error(402),
        stall(600),
    ],
)
def test_when_the_model_fails_the_index_answers(group, model, configure, fault):
    configure(llm_timeout_seconds=0.5)
    group.say("牙医这行真累", pause=86_400)
    expected = "找到这些消息：\n[2025-05-16 10:01] 林岚: 牙医这行真累"
    model.default = fault
    assert group.tell_bot("/find 牙医") == expected
    model.script(searches("大家好"))
    assert group.tell_bot("/find 牙医") == expected


def test_rewordings_still_help_when_the_pick_fails(group, model):
    group.say("口腔医院不错", pause=86_400)
    model.script(searches("口腔"), error(400))
    assert "口腔医院不错" in group.tell_bot("/find 牙医")


def test_a_small_budget_gives_fewer_candidates(group, model, configure):
    configure(budget_daily_tokens=30_000)
    group.chatter(400, "牙医{}")
    model.script(searches(), lambda request: picks(offered(request)[0]))
    assert len(group.tell_bot("/find 牙医").splitlines()) == 2
    assert sum(row["charged"] for row in usage()) <= 3000


def test_a_message_recalled_while_the_model_thinks_is_left_out(group, model):
    kept, recalled = group.say("牙医甲"), group.say("牙医乙")
    model.script(searches(), lambda _: group.recall(recalled) or picks(recalled, kept))
    assert group.tell_bot("/find 牙医").splitlines()[1:] == ["[2025-05-15 10:02] 林岚: 牙医甲"]


def test_a_waiting_find_holds_up_no_other_command(chat, model):
    release = threading.Event()
    model.script(held(release, searches()))
    bot = chat.start()
    chat.say("/find 牙医")
    eventually(lambda: model.requests)
    assert chat.heard() == ""
    release.set()
    bot.prints(NOTHING)


@pytest.mark.parametrize(
    ("url", "name", "fields"),
    [
        ("https://api.deepseek.com", "deepseek-flash", {"thinking": {"type": "disabled"}}),
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "deepseek-flash", {"enable_thinking": False}),
        ("http://localhost:11434/v1", "qwen3:8b", {"reasoning_effort": "none"}),
        ("https://llm.example/v1", "another", {}),
    ],
)
def test_thinking_is_turned_off_in_the_hosts_own_way(url, name, fields):
    assert profile_of(url, name).no_thinking == fields
