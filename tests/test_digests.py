"""Digests come once a period, wait for catch-up, and are posted only while they are welcome."""

import asyncio
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asking import LAST_MAY, group_fixture, usage  # noqa: F401
from harness import GROUP, GROUP_NAME
from standins.model import error
from wechat_oracle.archive.digests import Digests
from wechat_oracle.archive.progress import Bookmark
from wechat_oracle.bot.digests import next_period
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.policy import DigestPlan, Hours
from wechat_oracle.service.agents import open_agent
from wechat_oracle.service.digests import build_digester
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_writing

HOUR, DAY = 3600, 86_400
DUE = LAST_MAY + 11 * HOUR  # 21:00 on a Thursday


@pytest.fixture(autouse=True)
def schedule(group, configure):
    configure(source="none")
    decide(digest=DigestPlan(time(21)), post_digest=True)
    group.chatter(20)


def decide(**policy):
    with archive_for_writing(load_settings()) as archive:
        archive.policies.change(archive.groups.find(GROUP).key, **policy)


def posted_by(now):
    """Start the bot afresh at this time. Returns everything that it has ever queued."""

    async def look():
        with archive_for_writing(settings := load_settings()) as archive:
            async with open_agent(settings, archive) as agent:
                digester = build_digester(settings, archive, agent, lambda: None)
                digester.clock = lambda: now
                await digester.make_due()
            return [part.text for part in archive.outbox.queued()]

    return asyncio.run(look())


def kept(audience=Audience.GROUP):
    with archive_for_writing(load_settings()) as archive:
        return Digests(archive.db).of(archive.groups.find(GROUP).key, audience)


def test_a_digest_is_posted_once_when_its_time_has_come(model, cli):
    model.script("**聊了些家常**")
    assert posted_by(DUE - 1) == []
    expected = "群聊日报\n聊了些家常\n共 21 条消息，2025-05-15 10:01 至 2025-05-15 12:01"
    assert posted_by(DUE) == posted_by(DUE + 60) == posted_by(DUE + DAY) == [expected]
    assert [(digest.start, digest.end) for digest in kept()] == [(DUE - DAY, DUE)]
    assert [call["purpose"] for call in usage()] == ["digest"]
    assert expected in cli("summary", GROUP_NAME, "--digests").out
    assert cli("summary", GROUP_NAME, "2024", "--digests", "--json").json == []


def test_the_running_bot_sends_it(group, start):
    due = datetime.now(ZoneInfo("Asia/Shanghai")).replace(microsecond=0) - timedelta(minutes=1)
    decide(digest=DigestPlan(due.time()))
    group.say("今天", pause=int(due.timestamp()) - LAST_MAY - 10 * HOUR)
    group.chatter(12)
    start("dispatcher").prints("共 13 条消息")


def test_a_weekly_one_needs_no_model_and_is_signed_like_any_reply(configure):
    configure(reply_signed=True)
    decide(digest=DigestPlan(time(21), weekday=6))
    assert posted_by(DUE) == []
    [text] = posted_by(DUE + 3 * DAY)
    assert text.startswith("【小助手】群聊周报\n2 人发言")


@pytest.mark.parametrize(
    ("policy", "late"),
    [
        ({"post_digest": False}, 0),
        ({"mode": "record"}, 0),
        ({"paused": True}, 0),
        ({"quiet_hours": Hours(time(20), time(21, 30))}, HOUR),
        ({"quiet_hours": Hours(time(21, 30), time(7))}, HOUR),
        ({}, 2 * HOUR + 1),
    ],
)
def test_it_is_only_kept_where_or_when_it_is_not_welcome(policy, late):
    decide(**policy)
    assert posted_by(DUE + late) == []
    assert [(digest.messages, digest.posted) for digest in kept()] == [(21, False)]


def test_it_waits_for_catch_up(group, configure):
    configure(source="weflow")
    assert posted_by(DUE + 60) == []
    group.say("睡着时错过的")
    with archive_for_writing(load_settings()) as archive:
        archive.progress.save(Chat(GROUP, GROUP_NAME), Bookmark(None, None), DUE + 70)
    assert "共 22 条" in posted_by(DUE + 90)[0]


def test_days_slept_through_are_made_up_for_but_not_posted(group):
    posted_by(DUE - 1)
    group.say("第二天", pause=DAY)
    group.chatter(12)
    posted_by(DUE + DAY)
    [text] = posted_by(DUE + DAY + 30)
    assert "共 13 条" in text
    assert [digest.messages for digest in kept()] == [13, 21]


def test_a_failing_model_puts_it_off_until_figures_must_do(model):
    model.default = error(402, "Insufficient Balance")
    assert (posted_by(DUE), kept()) == ([], [])
    assert posted_by(DUE + 3 * HOUR) == []
    assert "2 人发言" in kept()[0].text


def test_it_is_hidden_and_erased_with_its_sources_and_not_made_again(group, model, cli):
    first, second = group.say("密码是7391"), group.say("我住三栋", "苏晴")
    model.script(lambda _: group.recall(first) or "密码是7391", "苏晴住三栋")
    assert (posted_by(DUE), kept(Audience.OWNER)) == ([], [])
    assert "住三栋" in posted_by(DUE + 30)[0]
    group.recall(second)
    assert (kept(), [digest.hidden for digest in kept(Audience.OWNER)]) == ([], [True])
    assert cli("forget", "--group", GROUP_NAME, "--member", f"wxid_{'苏晴'.encode().hex()}", "-y").code == 0
    assert (posted_by(DUE + 60), kept(Audience.OWNER)) == ([], [])


def test_an_outline_is_hidden_when_a_member_that_it_ranks_opts_out():
    assert "路人 20" in posted_by(DUE)[0]
    with archive_for_writing(load_settings()) as archive:
        archive.opt(archive.groups.find(GROUP).key, f"wxid_{'路人'.encode().hex()}", out=True)
    assert kept() == []


@given(st.times(), st.none() | st.integers(0, 6), st.lists(st.integers(0, 2 * DAY), min_size=5, max_size=30))
def test_periods_follow_one_another_at_the_set_time_across_a_change_of_clocks(at, weekday, sleeps):
    zone, plan = ZoneInfo("Europe/Berlin"), DigestPlan(at.replace(microsecond=0, fold=0), weekday)
    now, done = 1_774_400_000, None
    for sleep in sleeps:
        now += sleep
        while period := next_period(plan, done, now, zone):
            end = datetime.fromtimestamp(period.end, zone)
            assert period.start < period.end <= now
            assert done in (None, period.start)
            assert weekday in (None, end.weekday())
            assert plan.at in (end.time(), (end - timedelta(hours=1)).time())  # 02:30 may not exist
            done = period.end
        assert now - done < (DAY if weekday is None else 7 * DAY) + HOUR
