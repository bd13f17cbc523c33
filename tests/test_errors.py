"""What the operator is told when something is wrong: one line, with the cause and the fix."""

import subprocess
import sys

import pytest

from conversation import BOT, chat_fixture  # noqa: F401
from harness import GROUP, row, write_export
from standins.server import Server


def complaint(result):
    code, out, err = result
    assert (code, out) == (1, "")
    (line,) = err.splitlines()
    assert line.startswith("Error: ")
    return line


def test_a_missing_file_is_named_and_no_archive_is_made(cli, home):
    assert "群聊.json" in complaint(cli("ingest", "backfill", "群聊.json"))
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("command", [["status"], ["search", "地暖"], ["agent", "ask", GROUP, "地暖"]])
def test_reading_with_no_archive_names_the_path_and_creates_nothing(cli, home, command):
    assert str(home / "data" / "wechat-oracle.db") in complaint(cli(*command))
    assert list(home.iterdir()) == []


def test_a_file_that_is_no_archive_is_left_alone(cli, configure, home):
    notes = home / "notes.txt"
    notes.write_text("buy milk\n" * 100)
    configure(db_path=notes)

    assert "WO_DB_PATH" in complaint(cli("init-db"))
    assert notes.read_text() == "buy milk\n" * 100


def test_the_setting_that_a_command_lacks_is_named(cli, configure):
    cli("ingest", "backfill", write_export([row("你好")]))
    assert "WO_LLM_API_KEY" in complaint(cli("agent", "ask", GROUP, "地暖"))
    assert "WO_BOT_NAME" in complaint(cli("dispatcher"))
    assert "wechat-oracle setup" in complaint(cli("run"))
    configure(bot_name=BOT)
    assert "WO_WEFLOW_TOKEN" in complaint(cli("run", "--plain"))


@pytest.mark.parametrize("command", [["search"], ["search", "x", "--limit", "0"], ["ingest", "backfill"], ["serach"]])
def test_wrong_usage_exits_2(cli, command):
    assert cli(*command)[:2] == (2, "")


@pytest.mark.parametrize("command", [["run", "--plain"], ["ingest", "live"]])
def test_a_wrong_token_is_not_repeated(chat, start, configure, home, command):
    configure(weflow_token="mistyped-token")

    line = complaint(start(*command).wait())

    assert "WO_WEFLOW_TOKEN" in line
    assert not any("mistyped" in text for text in [line, *(log.read_text("utf-8") for log in home.rglob("*.log"))])


def test_a_refused_key_is_not_repeated(cli, model, configure):
    cli("ingest", "backfill", write_export([row("你好")]))
    configure(llm_api_key="sk-mistyped-9c1d")

    line = complaint(cli("agent", "ask", GROUP, "地暖"))

    assert "WO_LLM_API_KEY" in line
    assert "9c1d" not in line


def test_ingest_live_gives_up_on_an_unreachable_weflow(weflow, start):
    weflow.stop()

    line = complaint(start("ingest", "live").wait())

    assert weflow.url in line
    assert "WO_WEFLOW_BASE_URL" in line


def test_run_waits_for_weflow_and_outlives_its_restart(chat, start):
    chat.weflow.stop()
    bot = start("run", "--plain")
    bot.logs("Cannot reach WeFlow")
    chat.say("/help recent")
    chat.weflow.start()
    bot.prints("用法：/recent")
    assert bot.err.count("Cannot reach WeFlow") == 1

    chat.weflow.stop()
    chat.say("/help find")
    chat.weflow.start()
    bot.prints("用法：/find")

    assert bot.out.count("@林岚") == 2
    assert "Traceback" not in bot.err


def test_a_proxy_is_not_used_for_this_machine(chat, model, monkeypatch):
    proxied = []

    class Proxy(Server):
        def answer(self, exchange):
            proxied.append(exchange.path)
            exchange.send_json(502, {})

    with Proxy() as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else f"http://127.0.0.1:{proxy.port}")
        model.script("在的")
        chat.start()
        chat.say(f"@{BOT} 在吗")
        chat.bot.prints("在的")

    assert proxied == []


@pytest.mark.parametrize("command", [["--help"], ["status"], ["search", "地暖"]])
def test_quick_commands_load_no_heavy_library(cli, configure, command):
    cli("ingest", "backfill", write_export([row("地暖不热")]))
    configure(llm_api_key="sk-unused")

    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wechat_oracle", *command], capture_output=True, check=True
    )

    loaded = {line.rpartition(b"|")[2].strip().decode() for line in ran.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"openai", "mcp", "textual", "starlette", "uvicorn"}
