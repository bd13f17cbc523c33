"""Nothing is lost and nothing is doubled, whatever the sources and their order."""

from itertools import count, permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import MAY_15, row, stored, write_export

QUOTE = 57 << 32 | 49
_archives = count()

# Few seconds, senders and texts, so that twins are common.
chats = st.lists(
    st.tuples(st.integers(0, 2), st.sampled_from("甲乙"), st.sampled_from(["+1", "好", "好的"])),
    min_size=1,
    max_size=12,
).map(lambda lines: [row(text, sender, MAY_15 + t) for t, sender, text in sorted(lines, key=lambda line: line[0])])


def without_id(line):
    return line | {"platformMessageId": "0"}


@pytest.fixture
def imported(cli, configure):
    def into_a_new_archive(*files):
        configure(db_path=(path := Path(f"{next(_archives)}.db")))
        for rows in files:
            assert cli("ingest", "backfill", write_export(rows)).code == 0
        return stored(path)

    return into_a_new_archive


def told(messages):
    return [(message.t, message.sender, message.body) for message in messages]


@given(chats, st.data())
def test_importing_twice_changes_nothing(imported, rows, data):
    rows = [without_id(line) if data.draw(st.booleans()) else line for line in rows]

    once = imported(rows)

    assert told(once) == [(line["createTime"], line["senderDisplayName"], line["content"]) for line in rows]
    assert imported(rows, rows) == once


@given(chats, st.data())
def test_sources_with_and_without_ids_merge_in_any_order(imported, rows, data):
    split = MAY_15 + data.draw(st.integers(0, 2))
    parts = [[line for line in rows if (line["createTime"] < split) == early] for early in (True, False)]
    files = data.draw(st.permutations([*filter(None, parts), [without_id(line) for line in rows]]))

    messages = imported(*files)

    assert told(messages) == told(imported(rows))
    assert [message.wx_msg_id for message in messages] == [line["platformMessageId"] for line in rows]


def test_different_words_without_ids_in_one_second_are_different_messages(imported):
    assert len(imported([without_id(row("好"))], [without_id(row("好的，周六见"))], [without_id(row("不行"))])) == 3


def test_an_id_rounded_by_an_old_build_meets_the_exact_one(imported):
    exact = row("好", platformMessageId="1445363681616962641")
    rounded = exact | {"platformMessageId": float(exact["platformMessageId"])}

    for order in permutations([[exact], [rounded]]):
        assert [message.wx_msg_id for message in imported(*order)] == [exact["platformMessageId"]]


def test_a_recall_hides_its_original_and_marks_quotes_of_it_whichever_comes_first(imported):
    original = row("发错了")
    notice = original | {"localType": 10000, "content": '"林岚" 撤回了一条消息0'}
    quote = row(
        "啥", t=MAY_15 + 1, localType=QUOTE, replyToMessageId=original["platformMessageId"], quotedContent="发错了"
    )

    for order in permutations([[original], [notice], [quote]]):
        visibility = {message.kind: message.visibility.name for message in imported(*order)}
        assert visibility == {"text": "RECALLED", "revoke": "VISIBLE", "quote": "QUOTE_HIDDEN"}


def test_a_member_is_shown_by_their_newest_name_and_found_by_any(cli):
    old, new = row("一", "小林"), row("二", "小林", MAY_15 + 60, senderDisplayName="林姐")
    cli("ingest", "backfill", write_export([new], "new.json"), write_export([old], "old.json"))

    assert told(stored(sender="小林")) == [(MAY_15, "林姐", "一"), (MAY_15 + 60, "林姐", "二")]
