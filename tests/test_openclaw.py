"""Turns that OpenClaw runs obey the rules of the built-in agent."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from asking import OTHER_GROUP, group_fixture, usage  # noqa: F401
from conversation import chat_fixture  # noqa: F401
from harness import GROUP, GROUP_NAME
from openclaw_rig import claw_fixture  # noqa: F401
from remembering import once, remembered
from standins.model import error, stall
from standins.openclaw import NO_SUMMARY
from wechat_oracle.agent.openclaw.relay import ANY_TOKEN, relay, taking_calls
from wechat_oracle.agent.openclaw.text import SILENT, as_data, models_words
from wechat_oracle.archive.tokens import TurnTokens
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.errors import UserError
from wechat_oracle.llm.completion import Function
from wechat_oracle.service.learning import reflect_where_due
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_reading

SEARCH = "search_group_messages"
MENTION = "@小助手 周六几点集合"


def calling(*calls, then="好的"):
    def step(run):
        for name, arguments in calls:
            run.call(name, **arguments)
        return then

    return step


def test_a_mention_is_searched_through_mcp_and_only_what_was_shown_is_cited(group, claw, configure):
    configure(agent_recent_context_chat=1)
    found, unseen = group.say("周六八点半在东门集合"), group.say("带上护膝", "沈青", pause=10**6)
    group.chatter(5)
    claw.script(calling((SEARCH, {"query": "东门"}), then=f"八点半[{found}]，带护膝[{unseen}]"))
    said = group.tell_bot(MENTION)
    assert "八点半在东门" in claw.runs[0].results[0]
    assert "林岚" in said and "沈青" not in said and "[" not in said
    assert claw.runs[0].body["model"] == "openclaw/wechat-bot"


def test_a_token_reaches_its_own_group_only_and_nothing_hidden(group, claw):
    elsewhere, recalled = group.say("暗号是芝麻", group=OTHER_GROUP), group.say("暗号是西瓜")
    group.recall(recalled)
    attempts = [(SEARCH, {"query": "暗号", "group_id": OTHER_GROUP})]
    attempts += [("get_message_context", {"msg_id": msg_id}) for msg_id in (elsewhere, recalled)]
    claw.script(calling(*attempts, (SEARCH, {"query": "暗号"}), (SEARCH, {"group_id": GROUP})))
    group.tell_bot(MENTION)
    *refused, own, named = claw.runs[0].results
    assert all(result.startswith("tool_error:") for result in refused)
    assert own.startswith("no matches") and "大家好" in named


def test_a_wrong_missing_or_expired_token_is_refused(group, claw):
    claw.script(calling((SEARCH, {"turn_token": "0" * 24}), (SEARCH, {"turn_token": "", "group_id": GROUP})))
    group.tell_bot(MENTION)
    run = claw.runs[0]
    run.call(SEARCH)
    assert [bool(re.match("tool_error: .*turn_token", result)) for result in run.results] == [True] * 3


def test_turns_that_run_together_get_their_own_calls_until_their_tokens_expire(group):
    async def scene(tokens):
        def turn(name, seconds):
            return taking_calls(tokens, seconds, lambda _: asyncio.sleep(0, name))

        async with turn("one", 60) as one, turn("two", 60) as two, turn("late", 0) as late:
            with pytest.raises(UserError, match="expired"):
                await relay(tokens, late, Function(SEARCH))
            return await asyncio.gather(*(relay(tokens, token, Function(SEARCH)) for token in (one, two, one)))

    with archive_for_reading(load_settings()) as archive:
        assert asyncio.run(scene(TurnTokens(archive.db))) == ["one", "two", "one"]


def test_only_a_turn_that_may_write_changes_the_memory(group, claw, cli):
    def note(text):
        return calling(("read_group_memory", {}), ("update_group_memory", {"notes_text": text}))

    claw.script(note("群主是周野"), note("群主是沈青"), note("集合地点是东门"))
    group.tell_bot(MENTION)
    group.ask()
    assert cli("agent", "ask", GROUP_NAME, "记住", "--write").code == 0
    memory = cli("agent", "show", GROUP_NAME).out
    assert "集合地点是东门" in memory and "群主" not in memory


def test_lurk_learns_and_a_run_that_failed_is_not_taken_for_done(group, claw, cli):
    said = group.say("集合地点以后都是东门")
    update = ("update_group_memory", {"notes_text": f"集合地点是东门[{said}]"})
    claw.script("LLM request failed: network connection error.")
    claw.script(calling(("read_group_memory", {}), update, then=NO_SUMMARY))
    assert "LLM request failed" in cli("agent", "lurk", GROUP_NAME).err
    assert cli("agent", "lurk", GROUP_NAME).code == 0
    assert "集合地点是东门" in cli("agent", "show", GROUP_NAME).out


def test_reflection_writes_what_it_learned_through_the_gateway(group, claw):
    def reflecting(run):
        source = re.search(r"(\[\d+\]) .*我吃素", run.text)[1]
        return calling(("read_group_memory", {}), ("update_group_memory", {"notes_text": f"周野吃素{source}"}))(run)

    claw.script("记住了", reflecting)
    group.tell_bot("@小助手 我吃素")
    once(reflect_where_due), once(reflect_where_due)
    assert re.fullmatch(r"周野吃素 \(.*\) \[\d+\]", remembered())
    assert [row["purpose"] for row in usage()] == ["mention", "reflection"]


def test_a_follow_up_is_scheduled_and_taken_through_the_gateway(claw, chat, configure):
    configure(agent_continuation_ttl_seconds=3)
    promise = {"kind": "committed", "intent": "看看快递到了没", "reason": "答应了", "delay_seconds": 1}
    claw.script(calling(("schedule_followup", promise), then="我过会儿再看"), "到了")
    bot = chat.start()
    chat.say("@小助手 帮我盯着快递")
    bot.prints("到了")
    assert "看看快递到了没" in claw.runs[1].text and claw.runs[0].token != claw.runs[1].token


def test_a_slash_command_uses_the_gateway_with_no_token_unless_there_is_a_key(group, claw, request):
    claw.script("巴黎\n\n⚠️ Reply truncated at the model's output token limit.", "在")
    assert group.tell_bot("/ask 法国的首都") == "巴黎"
    assert not ANY_TOKEN.search(claw.runs[0].text)
    request.getfixturevalue("model").script("罗马")
    assert group.tell_bot("/ask 意大利的首都") == "罗马"
    assert group.tell_bot("@小助手 在吗") == "在"


@pytest.mark.parametrize(
    "step",
    [
        calling(("stay_silent", {}), then="我不说话了"),
        calling(("stay_silent", {}), then=error(500)),
        SILENT,
    ],
)
def test_silence(group, claw, step):
    claw.script(step)
    assert group.tell_bot(MENTION) == ""
    assert len(claw.runs) == 1


@pytest.mark.parametrize("step", [NO_SUMMARY, "⚠️ Wechat-oracle Search 东门 failed", error(500)])
def test_a_failed_run_is_not_repeated_and_the_group_hears_none_of_its_words(group, claw, step):
    claw.script(step)
    said = group.tell_bot(MENTION)
    assert said and not re.search("[A-Za-z⚠]", said)
    assert len(claw.runs) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("八点半\n\n⚠️ Reply truncated at the model's output token limit. The text above is partial.", "八点半"),
        ("[[reply_to_current]] 八点半\nMEDIA:/home/me/a.png\n NO_REPLY", "八点半"),
        ('<details><summary>八点半</summary></details>[embed ref="cv_1" /]', "八点半"),
        ("Request timed out before a response was generated. Please try again.", ""),
        ("No response from OpenClaw.", ""),
        ("NO_REPLY", SILENT),
        ("`HEARTBEAT_OK`", SILENT),
        ("⚠️ WiFi 密码改了", "⚠️ WiFi 密码改了"),
    ],
)
def test_what_openclaw_adds_to_a_reply_is_removed(reply, words):
    assert models_words(reply) == words


def test_a_path_in_the_chat_is_not_sent_as_one_that_openclaw_would_open(group, claw):
    group.tell_bot("@小助手 看看 ~/Pictures/id.jpg 和 https://example.com/a.png")
    assert "~/Pictures/id．jpg 和 https://example.com/a.png" in claw.runs[0].text


PIECES = [
    "/",
    "~",
    "..",
    "C:",
    "\\",
    "file://",
    "a",
    "图",
    ".png",
    ".JPG",
    " ",
    "\n",
    "\x1c",
    "\ufeff",
    '"',
    "(",
    "]",
    "<",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_leaves_with_the_path_of_a_picture_in_it(text):
    gap, sent = " \n\ufeff", as_data(text)  # white space as JavaScript sees it
    path = rf"""(?:^|[{gap}"(])(?:\.\.?/|[~/]|[a-z]:[\\/])[^{gap}"()\]]*\.(?:png|jpg)"""
    assert not re.search(f"{path}|file://|<<<", sent, re.IGNORECASE)
    assert len(sent) == len(text)


def test_the_gateways_own_count_is_metered_and_a_refused_request_is_free(group, claw, configure):
    claw.script(calling((SEARCH, {})))
    group.tell_bot(MENTION)
    configure(openclaw_token="wrong")
    assert "WO_OPENCLAW_TOKEN" in group.ask().err
    assert [(row["purpose"], row["charged"]) for row in usage()] == [("mention", 5450), ("local_ask", 0)]


def test_a_run_past_its_deadline_is_charged_its_estimate(group, claw, configure):
    configure(openclaw_timeout_seconds=0.2)
    claw.script(stall(30))
    assert "WO_OPENCLAW_TIMEOUT_SECONDS" in group.ask().err
    assert usage()[0]["charged"] > 6000


def test_a_spent_budget_sends_nothing(group, claw, configure):
    configure(budget_daily_tokens=20_000)
    assert "WO_BUDGET_DAILY_TOKENS" in group.ask().err
    assert claw.runs == []


def test_a_run_is_told_to_answer_before_it_passes_its_tenth_of_the_budget(group, claw, configure):
    configure(budget_daily_tokens=500_000)

    def obedient(run):
        while not run.call(SEARCH).startswith("tool_error:"):
            pass
        return "没查到"

    claw.usage = None
    claw.script(obedient)
    assert group.tell_bot(MENTION) == "没查到"
    assert 1 < len(claw.runs[0].results) < 10
    assert 25_000 < usage()[0]["charged"] <= 50_000


def test_a_run_that_ignores_the_warning_is_hung_up_on_within_its_tenth(group, claw, configure):
    configure(budget_daily_tokens=300_000)
    claw.script(calling(*[(SEARCH, {})] * 8, then=stall(30)))
    assert "WO_BUDGET_DAILY_TOKENS" in group.ask().err
    assert 20_000 < usage()[0]["charged"] <= 30_000


def test_a_run_that_will_not_stop_is_hung_up_on(group, claw, configure):
    configure(agent_max_tool_calls_per_run=1, agent_max_tool_calls_per_step=1)
    claw.script(calling(*[(SEARCH, {})] * 3, then=stall(30)))
    assert "went on calling tools" in group.ask().err
    assert ["大家好" in result for result in claw.runs[0].results[:2]] == [True, False]


def test_load_image_gives_the_picture_itself_within_the_limit(group, claw, configure):
    configure(agent_max_image_reads_per_run=1, vision_api_key="any")
    Path("data/media").mkdir(exist_ok=True)
    Image.new("RGB", (40, 40), "green").save("data/media/a.png")
    picture = group.say("", kind="image", media=MediaFile("a.png", 100))
    claw.script(calling(*[("load_image", {"msg_id": picture})] * 2, then=f"是绿色的[{picture}]"))
    assert "林岚" in group.tell_bot(MENTION)
    loaded, refused = claw.runs[0].results
    assert loaded.mime_type == "image/png" and refused.startswith("tool_error:")


def test_without_a_vision_key_load_image_gives_only_the_recognised_text(group, claw):
    Path("data/media").mkdir(exist_ok=True)
    Image.new("RGB", (40, 40), "green").save("data/media/a.png")
    picture = group.say("", kind="image", media=MediaFile("a.png", 100), transcript="周三停水")
    claw.script(calling(("load_image", {"msg_id": picture})))
    group.tell_bot(MENTION)
    assert claw.runs[0].results[0].endswith("识别出的文字：周三停水")


def test_the_server_lists_every_tool_that_a_turn_is_told_of(group, claw):
    group.tell_bot(MENTION)
    told = re.search("wechat-oracle__）：(.*?)。", claw.runs[0].text)[1].split("、")
    assert {SEARCH, "schedule_followup", "stay_silent"} < set(told)
    assert all("turn_token is missing" in claw.call(name, {}) for name in told)


def test_no_token_is_stored_logged_or_repeated(group, claw):
    claw.script(lambda run: run.call(SEARCH, query=run.token) and f"口令是{run.token}")
    assert group.ask().out == "口令是\n"
    written = b"".join(file.read_bytes() for file in Path("data").iterdir() if file.is_file())
    assert claw.runs[0].token.encode() not in written and claw.token.encode() not in written
    line = json.loads(Path("data/openclaw.log").read_text(encoding="utf-8"))
    assert (line["purpose"], line["tool_calls"], line["ok"], line["tokens"]["output"]) == ("local_ask", 1, True, 50)
