"""`setup`, answered as a person would. The environment points every address at a stand-in."""

import io
import sys
from pathlib import Path

import pytest
from dotenv import dotenv_values

from harness import ARCHIVE, GROUP, GROUP_NAME, stored
from old_data import line, write_database
from standins.model import call
from standins.weflow import WeFlow
from wechat_oracle.media import needs
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_reading

FAMILY, CLUB = "1002@chatroom", "1003@chatroom"
NO_MODEL, NO_EXTRAS, NO_HISTORY = ["none"], ["n", "n"], ["nothing"]
IMPORT_ONLY = ["", "import"]  # no token, then the menu


@pytest.fixture(autouse=True)
def world(home, weflow, model, configure, monkeypatch):
    monkeypatch.delenv("WO_WEFLOW_TOKEN")
    monkeypatch.delenv("WO_LLM_API_KEY")
    monkeypatch.setattr(needs, "find_spec", lambda _: None)  # no extra is installed
    configure(vision_endpoint=model.url, openclaw_gateway_url=model.url)
    model.default = lambda request: call("current_time") if request.tools else "Green."
    for group, name in ((GROUP, GROUP_NAME), (FAMILY, "家人\x1b[2J"), (CLUB, "球友群")):
        weflow.add_group(group, name)
        weflow.add_member(group, "wxid_lin", "林岚")
    weflow.add_private_chat("wxid_lin", "私聊")
    weflow.say(GROUP, "wxid_lin", "上周的话")


@pytest.fixture
def setup(cli, monkeypatch):
    def run(*answers, code=0):
        monkeypatch.setattr(sys, "stdin", typed := io.StringIO("".join(f"{answer}\n" for answer in answers)))
        result = cli("setup")
        assert (result.code, typed.read()) == (code, ""), result.out + result.err
        return result.out + result.err

    return run


def modes():
    settings = load_settings()
    with archive_for_reading(settings) as archive:
        return {
            group.id: archive.policies.of(group.key, settings.default_policy).mode for group in archive.groups.all()
        }


def test_a_first_run_checks_each_answer_and_leaves_doctor_content(setup, weflow, model, cli):
    said = setup(
        *("wrong-token", weflow.token),
        *("9", "１，3", "", "join"),
        *("y", "林岚", "n", "@阿助"),
        *("deepseek", "sk-wrong", "n", "1", "密钥", model.key, "y"),
        *NO_EXTRAS,
        "",
    )

    for sentence in ("restricted", "refused that token", "from 1 to 3", "is called 林岚", "the key was refused"):
        assert sentence in said
    assert f"looks up go to {model.url}" in said
    assert not any(unwanted in said for unwanted in (weflow.token, model.key, "\x1b", "私聊"))
    settings = load_settings()
    assert (settings.bot_name, settings.reply_signed, settings.default_group_mode) == ("阿助", True, "record")
    assert settings.vision_api_key.get_secret_value() == model.key
    assert modes() == {GROUP: "answer", FAMILY: "record", CLUB: "join"}
    assert [message.text for message in stored()] == ["上周的话"]
    assert cli("doctor").code == 0


def test_run_again_enter_keeps_every_answer_and_the_rest_of_the_file(setup, weflow, model):
    Path(".env").write_text("# 我的设置\nWO_LANGUAGE=en\nEDITOR=vim", encoding="utf-8")
    setup(weflow.token, "3", "join", "y", "阿助", "dashscope", model.key, "n", *NO_EXTRAS, "")
    before = Path(".env").read_text(encoding="utf-8"), modes()

    setup(*[""] * 8)

    assert (Path(".env").read_text(encoding="utf-8"), modes()) == before
    assert before[0].startswith("# 我的设置\nWO_LANGUAGE=en\nEDITOR=vim\n")

    setup("none", "", "", *NO_MODEL, *NO_EXTRAS, *NO_HISTORY)
    assert set(modes().values()) == {"record"}
    assert not load_settings().llm_api_key


def test_stopping_half_way_keeps_the_token_and_starts_no_bot(setup, weflow, cli):
    setup(weflow.token, code=1)

    assert dotenv_values(".env") == {"WO_WEFLOW_TOKEN": weflow.token}
    assert "wechat-oracle setup" in cli("run").err


def test_with_no_weflow_it_offers_imports_only(setup, weflow, cli):
    weflow.stop()

    said = setup("try", "import", *NO_MODEL, *NO_EXTRAS)

    assert said.count("Cannot reach WeFlow") == 2
    assert "No chat text and no picture goes to any model" in said
    assert load_settings().source == "none"
    assert cli("doctor").code == 0


def test_a_data_folder_of_0_1_is_converted(setup):
    write_database([line("旧消息", wx_msg_id="1")], ARCHIVE)

    assert "Converted 1 messages" in setup(*IMPORT_ONLY, *NO_MODEL, *NO_EXTRAS)
    assert [message.text for message in stored()] == ["旧消息"]


def test_weflow_may_be_elsewhere(setup, weflow, monkeypatch):
    monkeypatch.delenv("WO_WEFLOW_BASE_URL")
    Path(".env").write_text(f"WO_WEFLOW_BASE_URL={weflow.url}\n")
    with WeFlow() as other:
        weflow.stop()
        other.push_enabled = False
        other.add_group(CLUB, "球友群")

        said = setup("2", "not an address", other.url, other.token, "all", "", "n", "", *NO_MODEL, *NO_EXTRAS, "3")

    assert "Message push is off" in said
    assert (load_settings().weflow_base_url, modes()) == (other.url, {CLUB: "answer"})


def test_a_token_in_the_environment_that_outranks_the_answer_is_pointed_out(setup, weflow, configure):
    configure(weflow_token="stale")

    assert "WO_WEFLOW_TOKEN is set in the environment" in setup(weflow.token, *IMPORT_ONLY, *NO_MODEL, *NO_EXTRAS)


def test_a_model_that_calls_no_tools_is_not_saved_unasked(setup, model):
    model.key, model.default = "ollama", "It is noon."

    said = setup(*IMPORT_ONLY, "ollama", model.url, "tiny", "", *NO_MODEL, *NO_EXTRAS)

    assert "did not call a tool" in said
    assert "WO_LLM_MODEL" not in dotenv_values(".env")


def test_a_failed_install_is_tried_again_through_the_mirror_given(setup, home, monkeypatch):
    (home / "scripts").mkdir()
    (home / "scripts" / "install.py").write_text(
        "import os, sys\n"
        "open('tries', 'a').write(f\"{sys.argv[1]} {os.environ.get('PIP_INDEX_URL')}\\n\")\n"
        "sys.exit('PIP_INDEX_URL' not in os.environ)"
    )
    monkeypatch.setattr(sys, "prefix", str(home / ".venv"))
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)

    said = setup(*IMPORT_ONLY, *NO_MODEL, "y", "mirror/simple", "y", "")

    assert "PyPI mirror" in said
    assert Path("tries").read_text().splitlines() == ["ocr None", "ocr mirror/simple", "speech None"]
