"""What must hold whatever happens, judged by what WeChat and the model's provider saw."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from standins.weflow import NOTICE, stored_text
from wechat_oracle.chat.message import Author

from . import faults

RECOVERY_SECONDS = 50  # a fault that is over this soon after a question is no excuse


class Trouble(NamedTuple):
    fault: object
    start: float
    end: float


@dataclass
class Truth:
    questions: list = field(default_factory=list)  # (group, row)
    troubles: list = field(default_factory=list)
    stragglers: list = field(default_factory=list)  # rows that only the daily pass over the last week is sure to find
    opted_out: dict = field(default_factory=dict)  # the last choice of the member who makes any, by group

    def during(self, start, end, *kinds):
        return any(
            each.start <= end and each.end >= start and each.fault in (kinds or faults.ALL) for each in self.troubles
        )


def check_scene(world, truth):
    _check(world, truth, stored_once, nothing_left_open)


def check_all(world, truth):
    _check(
        world, truth, stored_once, nothing_left_open, answered_once, send_limits, budgets, index_agrees, choices_kept
    )
    world.tally.update(messages=len(world.said), parts_sent=len(world.window.sent), model_calls=len(world.model.bills))


def _check(world, truth, *invariants):
    for invariant in invariants:
        found = [f"{invariant.__name__}: {breach}" for breach in invariant(world, truth)]
        world.breaches += [breach for breach in found if breach not in world.breaches]


def _messages(world):
    return [hit.message for hit in world.archive.search(limit=10**6)]


def stored_once(world, truth):
    said, excused, stored = Counter(), Counter(), Counter()
    # Pages that are cut for over an hour outlast every reread.
    blackouts = [
        each for each in truth.troubles if each.fault is faults.pages_cut_short and each.end - each.start > 900
    ]
    recalled = {row["serverId"] for _, row in world.said if row["localType"] == NOTICE}
    for group, row in world.said:
        text = stored_text(row) if row["localType"] == 1 else row["localType"]
        key = group, row["serverId"], row["createTime"], text
        said[key] += 1
        excused[key] += row in truth.stragglers or any(world.clock.now < each.end + 2 * 86_400 for each in blackouts)
    for message in _messages(world):
        text = {"revoke": NOTICE, "image": 3 if message.media else "no file"}.get(message.kind, message.body)
        if message.wx_msg_id in recalled and message.kind != "revoke" and message.hidden:
            continue
        stored[message.group_id, message.wx_msg_id or "0", message.t, text] += 1
    for key in sorted(said.keys() | stored.keys(), key=str):
        if stored[key] > said[key] > 0 or (
            stored[key] != said[key] and not excused[key] and not (blackouts and not said[key])
        ):
            yield f"{key} was said {said[key]} time(s) and stored {stored[key]}"


def nothing_left_open(world, truth):
    db = world.archive.db
    for turn in db.rows(
        """SELECT turn_id, state, trigger_kind FROM turns
           WHERE state != 'done' AND (msg_id OR trigger_kind = 'proactive_followup')"""
    ):
        yield f"turn {turn}"
    for part in db.rows("SELECT part_id, state, reason FROM outbox WHERE state IN ('queued', 'sending')"):
        yield f"part {part}"


def answered_once(world, truth):
    db, max_age = world.archive.db, world.settings.reply_max_age_seconds
    for part, times in Counter(sent.part.id for sent in world.window.sent).items():
        if times > 1:
            yield f"part {part} was sent {times} times"
    bots = {message.wx_msg_id for message in _messages(world) if message.author is Author.BOT}
    for sent in world.window.sent:
        if sent.row["serverId"] not in bots:
            yield f"part {sent.part.id} came back as the owner's"
    for _, row in truth.questions:
        t, asked = row["createTime"], stored_text(row)
        turn, outcome, detail, first, state, reason = db.rows(
            """SELECT turn_id, outcome, detail, part_id, outbox.state, reason FROM (SELECT ? AS wx_msg_id)
               LEFT JOIN messages USING (wx_msg_id) LEFT JOIN turns USING (msg_id) LEFT JOIN outbox USING (turn_id)
               ORDER BY part_id""",
            row["serverId"],
        )[0]
        answers = [
            sent
            for sent in world.window.sent
            if sent.part.id == first or (sent.part.turn == turn and sent.part.mention)
        ]
        disturbed = truth.during(t + RECOVERY_SECONDS, t + max_age) or truth.during(
            t, t + max_age, faults.model_hangs, faults.clock_jumps
        )
        excuses = {
            "silent": True,
            "over_budget": min(world.settings.budget_daily_tokens, world.settings.budget_total_daily_tokens) < 10**6,
            "too_old": disturbed,
            "gave_up": truth.during(t, t + max_age),
        }
        patience = 2 * max_age if truth.during(t, t + max_age, faults.clock_jumps) else max_age + 1
        if len(answers) > 1:
            yield f"{asked!r} was answered {len(answers)} times"
        elif answers and answers[0].time > t + patience:
            yield f"{asked!r} was answered after {answers[0].time - t:.0f} s"
        elif answers:
            world.tally[f"question: {outcome}, and sent"] += 1
        elif state == "unconfirmed" and truth.during(t, t + max_age):
            world.tally["question: cut off as it was sent"] += 1
        elif state == "failed" and (disturbed or "send limit" in reason or "hidden" in reason):
            world.tally[f"question: {reason}"] += 1
        elif state is None and excuses.get(outcome):
            world.tally[f"question: {outcome}"] += 1
        else:
            yield f"{asked!r} at {t} got no answer: {outcome, detail, state, reason}"


def send_limits(world, truth):
    limit, sent = world.settings.reply_max_per_minute, world.window.sent
    for count, last in enumerate(sent, 1):
        minute = [each for each in sent[:count] if each.time > last.time - 59.999]
        in_group = [each for each in minute if each.group == last.group]
        by_asker = [each for each in in_group if each.part.asker == last.part.asker]
        if len(minute) > 2 * limit or len(in_group) > limit or len(by_asker) > limit // 2:
            yield f"at {last.time:.0f}: {len(minute)} in all, {len(in_group)} in a group, {len(by_asker)} for one"


def budgets(world, truth):
    settings, spent = world.settings, defaultdict(Counter)
    for bill in world.model.bills:
        spent[datetime.fromtimestamp(bill.time, settings.zone).date()][bill.group] += bill.tokens
    for day, by_group in spent.items():
        most = max((tokens for group, tokens in by_group.items() if group), default=0)
        if by_group.total() > settings.budget_total_daily_tokens or most > settings.budget_daily_tokens:
            yield f"{dict(by_group)} on {day}"
    yield from (f"the provider refused a request: {problem}" for problem in world.model.refusals)


def index_agrees(world, truth):
    """With the messages, which is to say with an index that is made from them afresh."""
    db = world.archive.db

    def index():
        return db.rows("SELECT term, doc FROM index_entries"), db.rows(
            "SELECT group_key, block, records FROM timeline ORDER BY 1, 2"
        )

    counted = db.rows("SELECT group_key, count(*), min(t), max(t) FROM messages GROUP BY 1")
    if counted != db.rows("SELECT group_key, messages, first_t, last_t FROM groups WHERE messages ORDER BY 1"):
        yield "the counts differ"
    kept = index()
    world.archive.reindex()
    for name, before, after in zip(("text index", "timeline"), kept, index(), strict=True):
        if before != after:
            yield f"the {name} differs"
    if (verdict := db.value("PRAGMA integrity_check")) != "ok":
        yield verdict


def choices_kept(world, truth):
    rows = world.archive.db.column("SELECT group_id FROM members JOIN groups USING (group_key) WHERE opted_out")
    for group, out in truth.opted_out.items():
        if (group in rows) != out:
            yield f"the member of {group} who chose {'/optout' if out else '/optin'} last has the opposite"
