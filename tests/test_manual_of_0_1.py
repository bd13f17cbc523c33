"""The settings, commands and logs that the manual of 0.1 names still work as it says."""

import shlex
from pathlib import Path

import pytest

from harness import GROUP, GROUP_NAME, eventually, row, stored, write_export
from wechat_oracle.service.settings import Settings, load_settings

DEFAULTS = """
DATA_DIR=data DB_PATH=data/wechat-oracle.db MEDIA_DIR=data/media GROUPS=[] LOG_LEVEL=INFO WX4PY_LOG_LEVEL=WARNING
WEFLOW_BASE_URL=http://127.0.0.1:5031 WEFLOW_TOKEN= BOT_NAME= BOT_WXID= LLM_PROVIDER=openai-compatible LLM_API_KEY=
LLM_ENDPOINT=https://api.deepseek.com LLM_MODEL=deepseek-v4-pro LLM_JSON_MODE=native DISPATCHER_POLL_INTERVAL=3.0
DISPATCHER_WORKER_THREADS=4 DISPATCHER_CANDIDATE_LIMIT=500 DISPATCHER_CONTEXT_CHAT=2500 LLM_MAX_TOKENS=5000
LLM_CHAT_MAX_TOKENS= LLM_SUM_MAX_TOKENS= LLM_SHORT_MAX_TOKENS= LLM_WRITE_MAX_TOKENS=10000
VISION_PROVIDER=openai-compatible VISION_API_KEY= VISION_ENDPOINT=https://dashscope.aliyuncs.com/compatible-mode/v1
VISION_MODEL=qwen-vl-plus VISION_MAX_IMAGES=3 VISION_MAX_TOKENS=800 AGENT_BASE_PROBABILITY=0.25
AGENT_PROACTIVE_MODE=reactive AGENT_CONTINUATION_ENABLED=True AGENT_CONTINUATION_MAX_FOLLOWUPS=2
AGENT_CONTINUATION_DELAY_SECONDS=90 AGENT_CONTINUATION_TTL_SECONDS=600 AGENT_COOLDOWN_SECONDS=30 AGENT_MAX_STEPS=8
AGENT_REFLECT_MAX_STEPS=3 AGENT_REFLECTION_ENABLED=True AGENT_PERSONAS_DIR=data/personas
AGENT_RECENT_CONTEXT_CHAT=100 AGENT_MEMORY_MAX_CHARS=100000 AGENT_MAX_TOOL_CALLS_PER_RUN=20
AGENT_MAX_TOOL_CALLS_PER_STEP=4 AGENT_MAX_IMAGE_READS_PER_RUN=2 AGENT_MAX_VOICE_READS_PER_RUN=2
AGENT_LURK_ENABLED=False AGENT_LURK_INTERVAL_SECONDS=1800 AGENT_LURK_MIN_NEW_MESSAGES=20 AGENT_LURK_RECENT_MSGS=100
AGENT_LURK_MAX_STEPS=4 OPENCLAW_GATEWAY_URL=http://127.0.0.1:18789 OPENCLAW_TOKEN= OPENCLAW_AGENT_ID=wechat-bot
OPENCLAW_TIMEOUT_SECONDS=300 AGENT_BACKEND=native REPLY=True REPLY_BACKEND=wx4py REPLY_MENTION_POLICY=explicit
WHISPER_MODEL=small
"""
CHANGED = {"llm_model", "vision_model", "reply_backend"}
DERIVED = {"db_path", "media_dir", "agent_personas_dir", "agent_proactive_mode"}  # unset, they follow from the rest
ANSWER = "先排气"
COMMANDS = {  # in this order, each with a part of what it prints
    "init-db": "wechat-oracle.db",
    "ingest backfill export.json --format weflow": "1 added",
    "status": GROUP_NAME,
    "weflow find 邻里": GROUP,
    "weflow find 1001@": GROUP_NAME,
    "weflow sessions --groups-only": GROUP,
    f"agent ask {GROUP_NAME} summarize today": ANSWER,
    f"agent ask {GROUP} update memory from this topic --write": ANSWER,
    f"agent show-runs {GROUP} -n 10": "local_task",
    f"agent lurk {GROUP}": "Read 1 message",
    f"agent show {GROUP}": "persona_drift",
    f"agent wipe {GROUP} --memory-only -y": "group_memory",
    f"agent wipe {GROUP} --persona-only -y": "persona_drift",
}
IN_A_GROUP = {
    "@小助手 /help": "/explain",
    "/help find": "from:",
    "@小助手 /recent 20": "地暖不热",
    "@小助手 /find from:林岚 since:2026-05 地暖": "地暖不热",
    "/find @林岚 since:2026 地暖": "地暖不热",
    "@小助手 /sum limit:100 what did people discuss last night?": ANSWER,
    "@小助手 /ask What is SQLite WAL?": ANSWER,
    "@小助手 /explain 分水器": ANSWER,
    "@小助手 Who mentioned stocks today?": ANSWER,
}


@pytest.fixture
def group(weflow, model):
    weflow.add_group(GROUP, GROUP_NAME)
    weflow.add_member(GROUP, row("")["senderUsername"], "林岚")
    model.default = ANSWER
    return write_export([row("地暖不热")])


def test_its_defaults_are_ours_but_for_the_models_and_the_reply_backend(monkeypatch):
    monkeypatch.delenv("WO_REPLY_BACKEND")
    monkeypatch.delenv("WO_AGENT_REFLECTION_ENABLED")
    ours = load_settings()
    Path(".env").write_text("".join(f"WO_{line}\n" for line in DEFAULTS.split()), encoding="utf-8")
    theirs = load_settings()

    named = {line.partition("=")[0].lower() for line in DEFAULTS.split()}
    assert named - set(Settings.model_fields) == {"dispatcher_context_chat"}
    assert {name for name, value in theirs if value != getattr(ours, name)} == CHANGED | DERIVED
    assert (ours.archive_path, ours.media_path) == (theirs.db_path, theirs.media_dir)
    assert theirs.default_policy.mode == "join"


def test_its_commands_take_the_same_arguments(cli, group):
    for command, expected in COMMANDS.items():
        result = cli(*shlex.split(command))
        assert (result.code, expected in result.out) == (0, True), (command, result)


@pytest.mark.parametrize(
    "command", ["worker mm", "verify roundtrip", "openclaw ping", "openclaw mcp-test", "openclaw mcp-serve"]
)
def test_its_other_commands_are_there(cli, command):
    assert cli(*command.split(), "--help").out.startswith(f"Usage: wechat-oracle {command} ")


def test_two_terminals_answer_its_examples_and_keep_its_logs(cli, group, weflow, start, configure):
    configure(bot_name="小助手", reply_max_per_minute=0)
    cli("ingest", "backfill", group)
    start("ingest", "live").logs("Recording")
    dispatcher = start("dispatcher")

    for number, (said, expected) in enumerate(IN_A_GROUP.items()):
        before = len(dispatcher.out)
        weflow.say(GROUP, f"wxid_{number}", said)
        eventually(lambda: expected in dispatcher.out[before:], lambda: f"{said}: {dispatcher.out}")  # noqa: B023

    assert len(stored()) == len(IN_A_GROUP) + 1
    for log in ("dispatcher.log", "llm_debug.log", "events.jsonl", "live.process.log", "dispatcher.process.log"):
        assert Path("data", log).stat().st_size
