"""Settings as people write and save them."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wechat_oracle.errors import UserError
from wechat_oracle.service.settings import env_file, load_settings


@pytest.mark.parametrize(
    "saved",
    [
        "WO_BOT_NAME=小助手\nWO_GROUPS=邻里群,[2026] 球友\nWO_REPLY=False\n",
        "\ufeffWO_BOT_NAME=小助手\r\nWO_GROUPS=邻里群，[2026] 球友，\r\nWO_REPLY=false",
        "# 设置\n\n WO_BOT_NAME = 小助手 # 昵称\nWO_GROUPS = 邻里群 , [2026] 球友 \nWO_REPLY = 0 \nWO_DB_PATH=\n",
        'export WO_BOT_NAME="小助手"\nwo_groups=\'["邻里群", "[2026] 球友"]\'\nWO_REPLY=off\nEDITOR=vim\n',
    ],
)
def test_an_env_file_reads_the_same_however_it_was_saved(saved):
    Path(".env").write_bytes(saved.encode())

    settings = load_settings()

    assert (settings.bot_name, settings.groups, settings.reply) == ("小助手", ["邻里群", "[2026] 球友"], False)


def test_the_environment_outranks_the_file(cli, configure, home):
    Path(".env").write_text("WO_DATA_DIR=from-file\n")
    configure(data_dir="我的 数据")

    assert cli("init-db").code == 0
    assert [path.relative_to(home) for path in home.rglob("*.db")] == [Path("我的 数据/wechat-oracle.db")]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_an_env_file_in_another_encoding_is_refused_with_the_fix(cli, encoding):
    Path(".env").write_text("WO_BOT_NAME=小助手\n", encoding=encoding)

    assert cli("init-db") == (1, "", "Error: The file .env is not UTF-8 text. Save it again as UTF-8.\n")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("reply", "maybe"),
        ("reply_max_per_minute", "-1"),
        ("reply_max_age_seconds", "nan"),
        ("dispatcher_worker_threads", "0"),
        ("language", "klingon"),
        ("timezone", "Beijing"),
        ("groups", '["a" "b"]'),
        ("llm_endpoint", "sk-hunter2"),
        ("llm_api_key", "sk-hunter2（复制）"),
        ("weflow_base_url", "http://me:hunter2@127.0.0.1"),
    ],
)
def test_a_bad_setting_is_named_in_one_line_that_repeats_no_secret(cli, configure, home, name, value):
    configure(**{name: value})

    code, out, err = cli("init-db")

    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert f"WO_{name.upper()}" in err
    assert "hunter2" not in err
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    "line", ["WO_REPLY＝False", "WO_REPLY: False", "set WO_REPLY=False", 'WO_REPLY="False', 'WO_DATA_DIR="D:\\new"']
)
def test_a_line_that_would_be_misread_is_refused(cli, line):
    Path(".env").write_text(f"# WO_GROUPS：邻里群\nWO_LANGUAGE=en\n{line}\n", encoding="utf-8")

    code, _, err = cli("init-db")

    assert (code, len(err.splitlines())) == (1, 1)
    assert "WO_REPLY" in err or "WO_DATA_DIR" in err


def test_whatever_is_saved_reads_back_the_same():
    Path(".env").write_bytes("\ufeff# 我的\r\nwo_llm_model=old\r\nEDITOR=vim".encode())

    @given(st.lists(st.sampled_from([*"a密 #'\"\\$={}:-\n", "${HOME}", "${", "\\n"]), min_size=1).map("".join))
    def check(text):
        assert env_file.save({"WO_LLM_MODEL": f"x{text}x"}).llm_model == f"x{text}x"
        assert env_file.save({"WO_LLM_MODEL": text}).llm_model == text.strip()

    check()

    assert env_file.save({"WO_LLM_MODEL": ""}).llm_model == "deepseek-flash"
    assert Path(".env").read_text(encoding="utf-8").splitlines() == ["# 我的", "wo_llm_model=''", "EDITOR=vim"]


def test_changes_are_saved_together_or_not_at_all_and_for_the_owner_alone(home):
    Path(".env").write_text("WO_BOT_NAME=old\n")
    Path(".env").chmod(0o644)

    with pytest.raises(UserError, match="WO_REPLY"):
        env_file.save({"WO_BOT_NAME": "new", "WO_REPLY": "maybe"})
    assert load_settings().bot_name == "old"

    assert env_file.save({"WO_BOT_NAME": "new"}).bot_name == "new"
    assert [path.name for path in home.iterdir()] == [".env"]
    assert os.name == "nt" or Path(".env").stat().st_mode & 0o777 == 0o600
