"""Failures at the endpoint, and the meter."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from asking import BOT, OTHER_GROUP, group_fixture, usage  # noqa: F401
from harness import eventually
from standins.model import call, calls, error, finish, held, raw, stall

NOTICE = "今天的问答额度不够用了"


@pytest.mark.parametrize(
    "fault",
    [
        error(429),
        error(500),
        error(503),
        finish("insufficient_system_resource", "半句"),
        finish("aborted", "半句"),
        stall(0),
        raw({"choices": []}),
        raw({"error": "busy"}),
    ],
)
def test_a_passing_fault_is_retried_twice(group, model, fault):
    model.script(fault, fault, "八点", fault, fault, fault)
    assert group.ask().out == "八点\n"

    result = group.ask()
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert len(model.requests) == 6


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (error(400, "bad {field}"), "bad {field}"),
        (error(400, "This model's maximum context length is 8192 tokens"), "WO_LLM_CONTEXT_TOKENS"),
        (error(401), "WO_LLM_API_KEY"),
        (error(402, "Insufficient Balance"), "Top up"),
        (error(404), "WO_LLM_ENDPOINT"),
        (error(422), "WO_LLM_MODEL"),
        (finish("content_filter", "半句"), "moderation"),
    ],
)
def test_a_final_fault_is_one_line_for_the_owner_and_an_apology_for_the_group(group, model, fault, fix):
    model.default = fault
    result = group.ask()
    [line] = result.err.splitlines()
    assert (result.code, result.out) == (1, "")
    assert fix in line
    assert group.tell_bot(f"@{BOT} 几点") == "抱歉，这次没答上来，请稍后再问一次。"
    assert len(model.requests) == 2


def test_an_unreachable_endpoint_is_named(group, model):
    model.stop()
    assert f"Cannot reach the model at {model.url}" in group.ask().err
    assert sum(row["charged"] for row in usage()) == 0


def test_blank_lines_do_not_outlast_the_deadline_and_the_call_stays_charged(group, model, configure):
    configure(llm_timeout_seconds=1)
    model.script(stall(600))
    assert "WO_LLM_TIMEOUT_SECONDS" in group.ask().err
    assert usage()[0]["charged"] > 5000


@pytest.mark.parametrize("status", [401, 403, 500])
def test_the_key_is_in_no_output(group, model, configure, status):
    configure(log_level="DEBUG")
    model.default = error(status, f"Bad key {model.key} (****{model.key[-4:]})")
    result = group.ask()
    assert str(status) in result.err
    assert model.key[-4:] not in result.out + result.err + model.requests[0].text


def test_a_host_that_drops_most_of_the_prompt_is_noticed(group, model):
    group.chatter(100, "{}" + "长" * 280)
    model.script(raw({"choices": [{"message": {"content": "好"}}], "usage": {"prompt_tokens": 4096}}), "好")
    assert "OLLAMA_CONTEXT_LENGTH" in group.ask().err
    assert group.ask().err == ""


def test_each_call_leaves_a_usage_row_and_a_cached_token_counts_a_tenth(group, model):
    model.script(call("search_group_messages", query="好"), "八点", "九点")
    group.ask()
    group.tell_bot(f"@{BOT} 几点")
    rows = usage()
    assert [(row["purpose"], row["model"]) for row in rows] == [
        (purpose, "deepseek-flash") for purpose in ("local_ask", "local_ask", "mention")
    ]
    assert rows[1]["cached_tokens"] == rows[0]["prompt_tokens"] > 0
    for row in rows:
        fresh = row["prompt_tokens"] - row["cached_tokens"]
        assert row["charged"] == fresh + row["cached_tokens"] // 10 + row["output_tokens"]


def test_a_host_that_reports_no_usage_is_charged_an_estimate(group, model):
    model.script(raw({"choices": [{"message": {"content": "好"}}]}))
    group.ask()
    characters = len(json.dumps(model.requests[0].body, ensure_ascii=False))
    assert characters / 3 < usage()[0]["charged"] < characters


@pytest.mark.parametrize("budget", [10_000, 20_000, 45_000, 60_000, 150_000, 400_000])
def test_a_greedy_turn_stays_within_a_tenth_of_any_budget_and_still_answers(group, model, configure, budget):
    configure(budget_daily_tokens=budget)
    group.chatter(100, "第{}句" + "长" * 200)
    greedy = calls(*[call("search_group_messages", query="长", limit=80, mode="full")] * 4)
    model.default = lambda request: greedy if request.tools else "八点"
    assert group.tell_bot(f"@{BOT} 几点集合") == "八点"
    assert sum(row["charged"] for row in usage()) <= budget // 10


def test_long_reasoning_does_not_crowd_out_the_answer(group, model, configure):
    configure(budget_daily_tokens=300_000)
    function = {"name": "search_group_messages", "arguments": "{}"}
    message = {"reasoning_content": "Hmm, wait. " * 3000, "tool_calls": [{"id": "a", "function": function}]}
    model.script(raw({"choices": [{"message": message}], "usage": {"prompt_tokens": 2000, "completion_tokens": 5000}}))
    model.script("八点")
    assert group.ask().out == "八点\n"


def test_a_small_budget_shows_fewer_recent_messages_the_newest_first(group, model, configure):
    configure(budget_daily_tokens=80_000)
    group.chatter(100, "第{}句" + "长" * 100)
    model.script("八点")
    assert group.ask().out == "八点\n"
    [request] = model.requests
    assert request.tools
    assert "第99句" in request.text
    assert "第50句" not in request.text


@pytest.mark.parametrize("setting", ["budget_daily_tokens", "budget_total_daily_tokens"])
def test_when_the_day_is_spent_one_asker_is_told_and_find_goes_on(group, model, configure, setting):
    configure(**{setting: 50_000})
    model.script(raw({"choices": [{"message": {"content": "八点"}}], "usage": {"prompt_tokens": 49_500}}))
    assert group.tell_bot(f"@{BOT} 几点") == "八点"
    assert NOTICE in group.tell_bot(f"@{BOT} 几点")
    assert group.tell_bot(f"@{BOT} 几点") == ""
    assert "林岚: 大家好" in group.tell_bot("/find 大家好")
    assert f"WO_{setting.upper()}" in group.ask().err
    assert len(model.requests) == 1

    model.script("九点")
    elsewhere = group.tell_bot(f"@{BOT} 几点", group=OTHER_GROUP)
    assert elsewhere == "九点" if setting == "budget_daily_tokens" else NOTICE in elsewhere


def test_a_question_too_long_for_one_turn_does_not_end_the_day(group, model, configure):
    configure(budget_daily_tokens=20_000)
    assert "短一点" in group.tell_bot(f"@{BOT} {'长' * 3000}")
    model.script("八点")
    assert group.tell_bot(f"@{BOT} 几点") == "八点"


def test_what_another_call_has_only_reserved_does_not_end_the_day(group, model, configure):
    configure(budget_total_daily_tokens=20_000)
    release = threading.Event()
    spend = raw({"choices": [{"message": {"content": "好"}}], "usage": {"prompt_tokens": 17_500}})
    model.script(spend, held(release, "好"), "八点")
    group.ask()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(group.tell_bot, f"@{BOT} 在吗", group=OTHER_GROUP)
        eventually(lambda: len(model.requests) == 2)
        meanwhile = group.tell_bot(f"@{BOT} 几点")
        release.set()
    assert slow.result() == "好"
    assert meanwhile not in ("", "八点")
    assert NOTICE not in meanwhile
    assert group.tell_bot(f"@{BOT} 几点") == "八点"


def test_a_budget_of_zero_is_no_limit(group, model, configure):
    configure(budget_daily_tokens=0, budget_total_daily_tokens=0)
    model.script(call("search_group_messages", query="好"), "八点")
    assert group.ask().out == "八点\n"
