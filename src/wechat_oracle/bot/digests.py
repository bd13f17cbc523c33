"""Digests: a summary of each day or week, made once, and posted only while it is still welcome."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from loguru import logger

from wechat_oracle import journal
from wechat_oracle.agent.summaries.summariser import Summariser, Summary
from wechat_oracle.archive.digests import Digests
from wechat_oracle.archive.summaries import unchanged
from wechat_oracle.bot.reply import signed, split
from wechat_oracle.bot.summaries import as_reply
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.chat.periods import Period
from wechat_oracle.chat.policy import DigestPlan, Policy
from wechat_oracle.llm.client import ModelError
from wechat_oracle.llm.meter import Tab

LOOK_SECONDS = 30  # a long sleep would not notice a new schedule, or the machine's own sleep
FEWEST_MESSAGES = 10
LATE_SECONDS = 2 * 3600
RETRY_SECONDS = 20 * 60
MOST_MISSED = 3  # periods that are made up for after a long absence


class Due(NamedTuple):
    group: GroupKey
    period: Period
    weekly: bool


def next_period(plan: DigestPlan, done: int | None, now: float, zone: ZoneInfo) -> Period | None:
    """The earliest period that has ended since `done`. A new schedule starts with the latest."""
    today, days = datetime.fromtimestamp(now, zone).date(), 1 if plan.weekday is None else 7
    latest = today - timedelta(0 if plan.weekday is None else (today.weekday() - plan.weekday) % 7)
    dates = (latest - timedelta(days * back) for back in range(MOST_MISSED + 2))
    ends = [end for date in dates if (end := int(datetime.combine(date, plan.at, zone).timestamp())) <= now]
    for back in reversed(range(1 if done is None else MOST_MISSED)):
        if ends[back] > (done or 0):
            return Period(max(ends[back + 1], done or 0), ends[back])
    return None


@dataclass
class Digester:
    summariser: Summariser
    defaults: Policy
    waits_for_source: bool
    max_age_seconds: float
    signs: bool
    on_queued: Callable[[], None]
    clock: Callable[[], float] = time.time
    _retry_at: dict[GroupKey, float] = field(default_factory=dict, init=False)

    async def run(self) -> None:
        while True:
            await self.make_due()
            await asyncio.sleep(LOOK_SECONDS)

    async def make_due(self) -> None:
        for due in await asyncio.to_thread(self._due):
            try:
                summary = await self._summary(due)
                await asyncio.to_thread(self._commit, due, summary)
                self.on_queued()
                continue
            except ModelError as error:
                logger.warning("A digest was put off. {}", error)
            except Exception:  # one group's trouble must not keep the others waiting
                logger.exception("A digest was put off")
            self._retry_at[due.group] = self.clock() + RETRY_SECONDS

    def _due(self) -> list[Due]:
        archive, now, found = self.summariser.archive, self.clock(), []
        for group, done in Digests(archive.db).scheduled().items():
            plan = archive.policies.of(group, self.defaults).digest
            if plan and (period := next_period(plan, done, now, archive.zone)) and self._is_ready(group, period):
                found.append(Due(group, period, plan.weekday is not None))
        return found

    def _is_ready(self, group: GroupKey, period: Period) -> bool:
        synced_at = self.summariser.archive.groups.by_key(group).synced_at or 0
        return (synced_at >= period.end or not self.waits_for_source) and self.clock() >= self._retry_at.get(group, 0)

    async def _summary(self, due: Due) -> Summary | None:
        """None if little was said. When it is too late to wait for the model, the figures must do."""
        filters, summariser = Filters(start=due.period.start, end=due.period.end, talk_only=True), self.summariser
        said = await asyncio.to_thread(summariser.archive.index.admitted, due.group, filters, Audience.GROUP)
        if len(said) < FEWEST_MESSAGES:
            return None
        tab = Tab(due.group, "digest", uninvited=True)
        try:
            return await summariser.summarise(tab, filters, Audience.GROUP)
        except ModelError:
            if not self._is_late(due):
                raise
            return await replace(summariser, model=None).summarise(tab, filters, Audience.GROUP)

    def _commit(self, due: Due, summary: Summary | None) -> None:
        archive, (group, period, weekly) = self.summariser.archive, due
        digests, pick = Digests(archive.db), self.summariser.wording.pick
        with archive.db.write():  # together, so that a crash leaves all or nothing
            if summary and not unchanged(archive.db, summary.sources, Audience.GROUP):
                return  # the next look makes it again
            if not digests.advance(group, period.end) or not summary:
                journal.event("digest", group=group, end=period.end, outcome="skipped")
                return
            title = pick("群聊周报", "Weekly digest") if weekly else pick("群聊日报", "Daily digest")
            text, policy = as_reply(summary, title).text, archive.policies.of(group, self.defaults)
            turn, held_back = archive.turns.start(group, "digest"), self._reason_to_hold_back(due, policy)
            sources = [msg_id for each in summary.sources for msg_id in (each.msg_id, each.quoted_id) if msg_id]
            archive.turns.finish(turn, held_back or "replied", sources)
            digests.add(turn, group, period, summary.covered, text)
            if not held_back:
                expires_at = min(self.clock() + self.max_age_seconds, period.end + LATE_SECONDS)
                archive.outbox.add(turn, group, None, "", signed(split(text), policy.nickname * self.signs), expires_at)
        journal.event("digest", group=group, end=period.end, outcome=held_back or "posted", turn=turn)

    def _reason_to_hold_back(self, due: Due, policy: Policy) -> Outcome | None:
        moments = map(self.summariser.wording.moment, (due.period.end, self.clock()))
        reasons: dict[Outcome, bool] = {
            "kept": not (policy.digest and policy.post_digest),
            "record_only": policy.mode == "record",
            "paused": policy.paused,
            "quiet_hours": any(map(policy.is_quiet, moments)),
            "too_old": self._is_late(due),
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def _is_late(self, due: Due) -> bool:
        return self.clock() > due.period.end + LATE_SECONDS
