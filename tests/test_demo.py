"""The demo, scripted and typed."""

import re
import sys
import tempfile

import httpx2
import pytest

from standins.model import call, error


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)  # reading the chat's picture takes seconds


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def typing(monkeypatch, capsys):
    """Puts a person at a terminal, who types these lines. An exception stands for a key such as Ctrl+C."""

    def type_in(*lines):
        remaining = iter(lines)

        def answer(prompt):
            print(prompt)
            if isinstance(line := next(remaining), str):
                return line
            raise line

        monkeypatch.setattr("builtins.input", answer)
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)

    return type_in


def exchanges(out):
    return out.split("\n新邻居> ")[1:]


def test_with_no_key_the_script_finds_things_and_leaves_nothing_behind(cli, configure, home, scratch):
    configure(data_dir="mine", db_path="mine.db", media_dir="pictures", bot_name="别的名字", reply=False)

    code, out, err = cli("demo")

    assert (code, err) == (0, "")
    assert "WO_LLM_API_KEY" in out
    assert "--web" in out
    expected = ("青禾口腔", "排气阀", "每度1.15元", "最近 3 条", "/recent [条数]")
    for exchange, words in zip(exchanges(out), expected, strict=True):
        assert words in exchange.partition("小助手> @新邻居")[2]
    assert [*home.iterdir(), *scratch.iterdir()] == []


def test_with_a_key_the_agent_answers_and_a_failure_is_explained_apart(cli, model, home):
    def cite_the_clinic(request):
        line = next(line for line in request.tool_results[-1].splitlines() if "青禾口腔" in line)
        return f"去**青禾口腔**{line.split()[0]}"

    model.script(call("search_group_messages", query="口腔"), cite_the_clinic)
    model.default = error(402, "Insufficient Balance")

    code, out, err = cli("demo")

    assert code == 0
    assert "小助手> @新邻居\u2005去青禾口腔（" in exchanges(out)[0]
    assert "抱歉" in exchanges(out)[1]
    assert "Insufficient Balance" in err
    assert "Insufficient Balance" not in out
    assert "WO_LLM_API_KEY" not in out
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("leaving", ["exit", "/quit", EOFError, KeyboardInterrupt])
def test_what_is_typed_joins_the_chat(cli, typing, scratch, leaving):
    typing("我家的鹦鹉叫翠花", "", "/find 鹦鹉", leaving)

    code, out, _ = cli("demo")

    assert code == 0
    talk, _, search, _ = exchanges(out)
    assert "no reply" in talk
    assert "新邻居: 我家的鹦鹉叫翠花" in search
    assert list(scratch.iterdir()) == []


def test_the_viewer_shows_the_chat_while_one_types(cli, typing, monkeypatch, capsys):
    pages = []

    def look(_):
        link = re.search(r"http://\S+", capsys.readouterr().out)[0]
        pages.append(httpx2.get(link, trust_env=False).text)
        return "exit"

    typing()
    monkeypatch.setattr("builtins.input", look)

    assert cli("demo").code == 0
    assert "梧桐里邻居群" in pages[0]


def test_the_viewer_can_be_had_alone(start, monkeypatch, scratch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    demo = start("demo", "--web")
    demo.prints("\n")

    assert "青禾口腔" in httpx2.get(demo.out.strip().replace("/?", "/search?q=牙医&"), trust_env=False).text
