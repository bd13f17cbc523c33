"""`doctor`, against stand-ins that have one fault each."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import ARCHIVE, row, write_export
from standins.model import call, error, stall
from wechat_oracle.media import needs

CLOCK = call("current_time")


@pytest.fixture(autouse=True)
def healthy(home, cli, weflow, model, configure, monkeypatch):
    monkeypatch.setattr(needs, "find_spec", lambda _: None)  # no extra is installed
    configure(bot_name="小助手", vision_endpoint=model.url)
    cli("ingest", "backfill", write_export([row(f"地暖不热{number}") for number in range(300)]))
    model.default = lambda request: CLOCK if request.tools else "Green."


@pytest.fixture
def doctor(cli):
    def run():
        result = cli("doctor", "--json")
        for check in result.json:
            assert list(check) == ["check", "status", "detail", "fix"]
            assert bool(check["fix"]) == (check["status"] != "ok")
        assert result.code == any(check["status"] == "fail" for check in result.json)
        return {check["check"]: " | ".join(list(check.values())[1:]) for check in result.json}

    return run


def sql(statement):
    with closing(sqlite3.connect(ARCHIVE)) as db, db:
        return db.execute(statement).fetchall()


def test_absent_options_only_warn_and_the_model_call_is_metered(doctor):
    found = doctor()

    statuses = {name: text.split()[0] for name, text in found.items() if name != "disk"}
    assert statuses == {
        **dict.fromkeys(["settings", "bot", "database", "index", "weflow", "push", "agent", "reply"], "ok"),
        **dict.fromkeys(["vision", "ocr", "speech"], "warn"),
    }
    assert "300 messages" in found["database"]
    assert sql("SELECT purpose FROM usage WHERE charged > 0") == [("check",)]


def test_people_get_each_failure_with_its_fix_and_no_secret(cli, configure):
    configure(weflow_token="mistyped-1a2b", llm_api_key="sk-mistyped-1a2b")

    code, out, err = cli("doctor")

    assert code == 1
    assert "fail  weflow    WeFlow refused the token.\n           Fix: Copy the one in its API settings" in out
    assert "Fix: Check WO_LLM_API_KEY." in out
    assert "2 failed" in err
    assert "1a2b" not in out + err


def test_weflows_faults_are_told_apart(doctor, weflow, configure):
    weflow.push_enabled = False
    configure(groups="没有的群")
    found = doctor()
    assert found["push"].startswith("warn | Message push is off")
    assert found["groups"].startswith("warn | '没有的群'")

    weflow.database_ready = False
    assert doctor()["weflow"].startswith("fail | WeFlow cannot read the chats")

    weflow.stop()
    assert doctor()["weflow"].startswith("fail | Cannot reach WeFlow")


@pytest.mark.parametrize(
    ("reply", "cause"), [("It is noon.", "did not call a tool"), (error(402), "Top up"), (stall(30), "no answer")]
)
def test_a_model_that_is_of_no_use_fails(doctor, model, configure, reply, cause):
    configure(llm_timeout_seconds=0.5 if cause == "no answer" else 60)
    model.default = reply

    found = doctor()["agent"]

    assert found.startswith("fail")
    assert cause in found


def test_vision_must_see_the_test_picture(doctor, model, configure):
    configure(vision_api_key=model.key)
    assert doctor()["vision"].startswith("ok")
    (picture,) = [picture for request in model.requests for picture in request.pictures]
    red, green, blue = picture.getpixel((9, 9))
    assert green > red + blue + 100

    configure(vision_model="deepseek-v4-pro")
    assert doctor()["vision"].startswith("fail")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("WO_LLM_APIKEY=x", "Did you mean WO_LLM_API_KEY?"),
        ("wo_bot_nmae=x", "Did you mean WO_BOT_NAME?"),
        ("WO_VISION_MODEL=qwen-vl-plus", "Set WO_VISION_MODEL=qwen3.7-flash."),
        ("WO_LLM_MODEL=deepseek-chat", "Set WO_LLM_MODEL=deepseek-flash."),
        ("WO_DISPATCHER_CONTEXT_CHAT=2500", "ok | Read from"),
        ("WO_REPLY=maybe", "fail | Bad setting WO_REPLY"),
    ],
)
def test_a_slip_in_the_settings_gets_a_suggestion(doctor, line, expected):
    Path(".env").touch(mode=0o600)
    Path(".env").write_text(line)

    assert expected in doctor()["settings"]


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO text_index (text_index) VALUES ('delete-all')",
        "UPDATE timeline SET records = x''",
        "UPDATE facts SET value = 0 WHERE name = 'index_version'",
    ],
)
def test_a_damaged_index_fails_and_the_fix_works(doctor, cli, damage):
    sql(damage)
    assert doctor()["index"].startswith("fail")
    assert "reindex" in doctor()["index"]

    cli("reindex")

    assert doctor()["index"].startswith("ok")


def test_a_damaged_file_fails_and_the_rest_is_still_checked(doctor):
    ((page,),) = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'messages'")
    with ARCHIVE.open("r+b") as file:
        file.seek((page - 1) * 8192)
        file.write(b"\xff" * 8192)

    found = doctor()

    assert found["database"].startswith("fail")
    assert "backup" in found["database"]
    assert found["agent"].startswith("ok")


def test_with_no_archive_it_names_the_path_and_makes_none(doctor, configure, home):
    configure(data_dir="elsewhere")

    found = doctor()

    assert str(home / "elsewhere") in found["database"]
    assert found["agent"].startswith("ok")
    assert not (home / "elsewhere").exists()


def test_an_extra_that_is_there_but_does_not_start_fails(doctor, home, monkeypatch):
    monkeypatch.setattr(needs, "find_spec", lambda name: name in ("rapidocr", "onnxruntime"))
    (home / "rapidocr.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.setenv("PYTHONPATH", str(home), prepend=os.pathsep)

    assert doctor()["ocr"].startswith("fail | The `ocr` extra does not start (DLL load failed)")
