import sys
import time

import pytest

from harness import MAY_15, row, write_export
from searching import DAY, apart, talk


@pytest.fixture
def texts(cli):
    """Imports a small chat, and gives the texts that a search of it prints."""
    now = int(time.time())
    link = row("[链接] 徒步攻略\nhttps://example.com/a", "Ann Lee", localType=21474836529)
    rows = talk("早", ("高远", "包车多少钱？"), ("Ann Lee", "六百"), link)
    rows += apart("昨天的包车不错", "@高远 收到", t=MAY_15 + DAY)
    cli("ingest", "backfill", write_export([*rows, row("包车取消", "高山", t=now - 60)]))
    return lambda *arguments: [hit["text"].split("\n")[0] for hit in cli("search", "--json", *arguments).json]


def test_filters_are_options_or_part_of_the_query(texts):
    assert texts("包车", "--from", "高山") == texts("from：高山", "包车") == ["包车取消"]
    assert texts("包车", "--since", "最近3小时") == texts("包车 最近3小时") == ["包车取消"]
    assert texts('from:"ann lee" type:链接') == ["徒步攻略"]
    assert texts("--type", "link", "2026年5月") == ["徒步攻略"]
    assert texts("--since", "2026-05-16", "--until", "2026-05-16") == ["@高远 收到", "昨天的包车不错"]


def test_periods_and_mentions_can_be_searched_for(texts):
    assert texts("昨天") == texts("“昨天” 包车")[:1] == ["昨天的包车不错"]
    assert texts("@高远") == ["@高远 收到"]
    assert texts("--exact", "from:高山") == []


@pytest.mark.usefixtures("texts")
@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--from", "高"], ["高远", "高山"]),
        (["--from", "无名"], ["Nobody"]),
        (["--since", "2026-13"], ["not a date"]),
        (["--since", "2027", "--until", "2026"], ["Swap"]),
        (["--type", "pdf"], ["not a message type"]),
        (["--from", "高远", "from:高山"], ["twice"]),
    ],
)
def test_a_bad_filter_is_explained_in_one_line(cli, arguments, told):
    result = cli("search", "包车", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert all(words in result.err for words in told)


@pytest.mark.usefixtures("texts")
def test_no_hits_is_success_and_no_query_is_wrong_usage(cli):
    assert cli("search", "--json", "量子") == (0, "", "")
    assert cli("search").code == 2


@pytest.mark.usefixtures("texts")
def test_context_shows_the_lines_around(cli):
    assert cli("search", "多少钱", "--limit", 1, "--context", 1).out.splitlines() == [
        "  [2026-05-15 10:00] 林岚: 早",
        "> [2026-05-15 10:00] 高远: 包车多少钱？",
        "  [2026-05-15 10:01] Ann Lee: 六百",
    ]
    (hit,) = cli("search", "多少钱", "--limit", 1, "--context", 1, "--json").json
    assert [line["text"] for line in hit["context"]] == ["早", "包车多少钱？", "六百"]


def test_a_long_message_is_cut_to_the_match_and_highlighted_on_a_terminal(cli, monkeypatch):
    cli("ingest", "backfill", write_export([row("很长" * 300 + "這個牙醫\x1b[2J不错" + "很长" * 300)]))
    piped = cli("search", "牙医").out
    assert "牙醫" in piped
    assert "\x1b" not in piped
    assert len(piped) < 250
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "這個\x1b[31m\x1b[1m牙醫\x1b[0m [2J不错" in cli("search", "牙医").out
