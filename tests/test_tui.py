"""The terminal UI of `run`, through Textual's pilot, at 80×24."""

import asyncio
import re
import threading
from functools import wraps
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loguru import logger
from rich.cells import cell_len
from rich.text import Text

from harness import GROUP, GROUP_NAME, row, stored, write_export
from standins.model import call, error, held
from terminal import opened
from wechat_oracle.archive.memory import Memory
from wechat_oracle.errors import UserError
from wechat_oracle.service.minds import build_mind
from wechat_oracle.service.settings import load_settings
from wechat_oracle.tui.folding import fold

LIN, OTHER = "wxid_lin", "1002@chatroom"
MARKUP = "[b]x[/] [@click=app.quit]y[/b]"


def on_screen(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@pytest.fixture(autouse=True)
def groups(home, cli, weflow, configure):
    configure(agent_reflection_enabled=False, reply_max_per_minute=0)
    Path(".env").write_text("# mine\nWO_BOT_NAME=小助手\n", encoding="utf-8")
    cli("ingest", "backfill", write_export([row("有人吗"), row("地暖不热先排气"), row("好的谢谢", "周野")]))
    for group, name in ((GROUP, GROUP_NAME), (OTHER, "球友群")):
        weflow.add_group(group, name)
        weflow.add_member(group, LIN, "林岚")


def saved():
    return Path(".env").read_text(encoding="utf-8")


def memory_of(ui, document="group_memory"):
    return Memory(ui.archive.db).current(ui.archive.groups.find(GROUP).key, document)


@on_screen
async def test_a_question_its_answer_and_what_it_cost_appear(weflow, model):
    model.script("八点集合")
    async with opened() as ui:
        await ui.shows("Recording from WeFlow", "Answering in 2 groups", "0 tokens today", "q Quit")

        weflow.say(GROUP, LIN, "@小助手 几点集合")
        weflow.say(OTHER, LIN, "今晚打球")

        await ui.shows("林岚: @小助手 几点集合", "→ @林岚 八点集合", "1 sent today", "no trigger")
        await ui.shows(f"in {GROUP_NAME}: replied", "speaks only when asked")
        assert re.search(rf"{GROUP_NAME} +answer +4 +\d+k? +\d\d:\d\d replied", ui.text)
        assert re.search(r"[1-9][\d,]+ tokens today", ui.text)


@on_screen
async def test_chat_text_is_text_on_every_screen(weflow):
    weflow.rename_group(GROUP, "[red]群[/x]")
    async with opened() as ui:
        weflow.say(GROUP, LIN, f"{MARKUP} \x1b[2J\u202e清屏")
        await ui.shows(f"林岚: {MARKUP} [2J 清屏", "[red]群[/x] · asking")
        for key in "gamc":
            await ui.press(key)
            await ui.until(lambda: "q Quit" not in ui.text and "[red]群[/x]" in ui.text)
            await ui.press("escape")
        await ui.press("/", *"清屏", "enter")
        await ui.shows(MARKUP, "›")
        assert "\x1b" not in ui.text


@on_screen
async def test_a_group_is_picked_by_name_and_paused_alone(weflow):
    async with opened() as ui:
        await ui.shows("球友群")
        await ui.press("g")
        ui.enter("球友")
        await ui.shows("球友群 · asking")
        await ui.press("p")
        await ui.shows("Answering in 1 group")

        weflow.say(OTHER, LIN, "/help recent")
        await ui.shows("the bot is paused", "林岚: /help recent")
        assert "→" not in ui.text

        await ui.press("P")
        await ui.shows("○ Paused")
        await ui.press("P")
        await ui.shows("Answering in 2 groups")


@on_screen
async def test_resuming_all_goes_by_the_groups_where_the_bot_speaks(cli):
    cli("groups", "set", GROUP, "--paused")
    cli("groups", "set", OTHER, "--mode", "record")
    async with opened() as ui:
        await ui.shows("○ Paused")
        await ui.press("P")
        await ui.shows("Answering in 1 group")


@on_screen
async def test_asking_is_private_and_writes_memory_only_after_w(model):
    def cite(request):
        return f"要先排气。[#{stored()[1].msg_id}]"

    model.script(error(402, "Insufficient Balance"), call("search_group_messages", query="地暖"), cite, "记下了")
    async with opened() as ui:
        await ui.shows(GROUP_NAME)
        await ui.press("a")
        ui.enter("地暖")
        await ui.shows("Top up")
        await ui.press("enter")
        await ui.shows("· search_group_messages", "要先排气。", "林岚: 地暖不热先排气")
        assert "update_group_memory" not in model.requests[-1].tools

        await ui.press("escape", "w", "a", "记", "enter")
        await ui.shows("may write memory", "记下了")
        assert "update_group_memory" in model.requests[-1].tools
        await ui.press("escape")
        await ui.shows("0 sent today")


@on_screen
async def test_a_memory_edit_does_not_overwrite_a_newer_one():
    async with opened() as ui:
        await ui.shows(GROUP_NAME)
        await ui.press("m")
        await ui.until(lambda: not ui.app.screen.query_one("#persona_drift").read_only)
        await ui.press(*"我的")
        documents = build_mind(load_settings(), ui.archive).documents
        documents.edit(ui.archive.groups.find(GROUP).key, "group_memory", "较新的", was="")

        await ui.press("ctrl+s", "ctrl+s")
        await ui.shows("changed meanwhile", "较新的", "我的")
        assert memory_of(ui) == "较新的"

        await ui.press("end", "呀", "tab", *"简短", "escape")
        await ui.shows("Not saved. Ctrl+S")
        await ui.press("ctrl+s")
        await ui.shows("Memory saved")
        assert (memory_of(ui), memory_of(ui, "persona_drift")) == ("较新的呀", "简短")


@on_screen
async def test_saved_settings_take_effect_without_dropping_a_message(weflow, model):
    never = threading.Event()
    model.script(held(never, "旧模型的回答"), "新模型的回答")
    async with opened() as ui:
        weflow.say(GROUP, LIN, "@小助手 在吗")
        await ui.until(lambda: model.requests)

        await ui.press("c")
        await ui.fill("llm_model", "deepseek-v4-pro")
        await ui.fill("reply_mention_policy", "never")
        await ui.fill("agent_proactive_mode", "proactive")
        weflow.say(OTHER, LIN, "保存时说的话")
        await ui.press("ctrl+s")

        await ui.shows("→ 新模型的回答", "1 sent today", "deepseek-v4-pro")
        await ui.until(lambda: "保存时说的话" in [message.text for message in stored()])
    assert [request.body["model"] for request in model.requests] == ["deepseek-flash", "deepseek-v4-pro"]
    assert saved().startswith("# mine\nWO_BOT_NAME=小助手\n")
    assert (load_settings().llm_model, load_settings().default_policy.mode) == ("deepseek-v4-pro", "answer")


@on_screen
async def test_a_bad_setting_is_refused_and_an_outranked_one_is_pointed_out(configure):
    configure(agent_base_probability=0.1)
    async with opened() as ui:
        await ui.shows(GROUP_NAME)
        await ui.press("c")
        await ui.fill("agent_base_probability", "25")
        await ui.press("ctrl+s")
        await ui.shows("Bad setting WO_AGENT_BASE_PROBABILITY")
        assert "PROBABILITY" not in saved()

        await ui.fill("agent_base_probability", "0.5")
        await ui.fill("mode", "join")
        await ui.press("ctrl+s")
        await ui.shows("is set in the environment", " join ")
        assert ui.app.runner.settings.agent_base_probability == 0.1


@on_screen
async def test_search_shows_a_hit_among_its_neighbours_and_explains_a_bad_filter():
    async with opened() as ui:
        await ui.shows(GROUP_NAME)
        await ui.press("/", *"排气", "enter")
        await ui.shows("› 05-15 10:00 林岚: 地暖不热先排气", "05-15 10:00 周野: 好的谢谢")

        ui.app.screen.query_one("Input").value = "排气 since:某天"
        await ui.press("enter")
        await ui.until(lambda: ui.text.count("某天") == 2)


@on_screen
async def test_keys_work_in_a_burst_and_all_of_it_is_recorded(weflow):
    async with opened() as ui:
        await ui.shows("Recording 2 chat")
        for number in range(1000):
            weflow.say(GROUP, LIN, f"第{number}句")
            logger.info("Line {}", number)

        await ui.press("w")

        await ui.shows("asking may write memory", "1,003 messages kept")
        logger.info("The end")
        await ui.shows("The end")


@on_screen
async def test_a_lost_weflow_is_shown_until_it_is_back(weflow):
    weflow.stop()
    async with opened() as ui:
        await ui.shows("Source ● Cannot reach WeFlow")
        weflow.start()
        await ui.shows("Source ● Recording from WeFlow")


@on_screen
async def test_a_refused_token_ends_it_with_the_error(configure):
    configure(weflow_token="mistyped")
    async with opened() as ui:
        await ui.until(lambda: ui.app.return_value)

    assert isinstance(ui.app.return_value, UserError)
    assert "WO_WEFLOW_TOKEN" in str(ui.app.return_value)


def test_folding_keeps_every_character_within_the_width():
    @given(st.text("地暖，。ab1/ \n", max_size=300), st.integers(44, 80), st.integers(0, 9))
    def check(text, width, indent):
        folded = fold(Text(text), width, indent).plain
        assert "".join(folded.split()) == "".join(text.split())
        assert max(cell_len(line) for line in folded.split("\n")) <= width

    check()
