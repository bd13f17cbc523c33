"""A chat line that the provider's moderation refuses."""

import asyncio

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from asking import BOT, ZONE, group_fixture, ids_in, usage  # noqa: F401
from harness import ARCHIVE
from standins.model import call
from wechat_oracle.agent.moderation import withhold_refused
from wechat_oracle.archive.archive import Archive
from wechat_oracle.llm.client import RefusedError

BANNED = "违禁词"


@pytest.fixture
def strict(model):
    model.banned, model.default = {BANNED}, "八点"
    return model


def probes():
    return sum(row["purpose"] == "moderation" for row in usage())


def test_the_group_is_answered_and_the_line_is_withheld_from_then_on(group, strict):
    group.chatter(60)
    culprit = group.say(f"说个{BANNED}")
    quote = group.say("别说了", kind="quote", reply_to=group.message(culprit).wx_msg_id, quote_text=BANNED)
    group.chatter(60)

    assert group.tell_bot(f"@{BOT} 几点") == "八点"
    assert 1 <= probes() <= 8
    assert "闲聊" not in strict.requests[-1].text

    strict.requests.clear()
    strict.script(call("search_group_messages", query=BANNED[:2]), call("get_message_context", msg_id=culprit))
    assert group.tell_bot(f"@{BOT} 几点") == "八点"
    shown = ids_in(strict.requests[0].text)
    assert (len(strict.requests), len(shown), quote in shown, culprit in shown) == (3, 101, True, False)


def test_a_line_that_a_search_brings_up_is_found_too(group, strict):
    group.say(f"集合 {BANNED}")
    wanted = group.say("八点集合")
    group.chatter(110)
    search = call("search_group_messages", query="集合")
    strict.default = lambda request: search if request.tools and not request.tool_results else f"八点[{wanted}]"
    assert group.ask().out.startswith("八点（林岚")


def test_a_refused_question_costs_no_other_line(group, strict):
    group.chatter(20)
    assert "moderation" in group.ask(BANNED).err
    assert group.tell_bot(f"@{BOT} {BANNED}") not in ("", "八点")
    assert group.tell_bot(f"@{BOT} 几点") == "八点"
    assert len(ids_in(strict.requests[-1].text)) == 22


def test_find_falls_back_once_and_then_does_without_the_line(group, strict):
    wanted = group.say("八点集合")
    group.say(f"集合 {BANNED}")
    strict.default = f'{{"searches": [], "ids": [{wanted}]}}'
    assert "八点集合" in group.tell_bot("/find 集合")
    strict.requests.clear()
    assert BANNED not in group.tell_bot("/find 集合")
    assert len(strict.requests) == 2


class Censor:
    calls = 0

    async def complete(self, tab, messages, *_, **__):
        self.calls += 1
        if BANNED in messages[0]["content"]:
            raise RefusedError("refused")


@given(st.integers(0, 255), st.sets(st.integers(0, 254), max_size=3))
@example(255, {0})
@example(255, {254})
def test_halving_blames_one_guilty_line_or_none_in_eight_calls(group, count, guilty):
    lines, censor = {n: BANNED if n in guilty else "好" for n in range(count)}, Censor()
    with Archive(ARCHIVE, ZONE) as archive:
        blamed = asyncio.run(withhold_refused(archive, censor, None, lines))
    assert censor.calls <= 8
    assert len(blamed) == (BANNED in lines.values())
    assert set(blamed) <= guilty
