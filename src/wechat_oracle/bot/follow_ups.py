"""When a follow-up may be promised, and whether it is still called for when its time comes."""

from wechat_oracle.agent.occasion import FollowUp
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.follow_ups import Promise
from wechat_oracle.archive.turns import Turn
from wechat_oracle.bot.manners import FollowUpLimits
from wechat_oracle.bot.triggers import Trigger
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.outcomes import Outcome

SHORTEST_DELAY_SECONDS = 5
GRACE_SECONDS = 10  # lets one that waited its whole lifetime still run
INTENT_WIDTH = 500


def allowance(trigger: Trigger, limits: FollowUpLimits) -> int:
    """How many follow-ups may still come after this turn."""
    return min(limits.most, trigger.promise.further) if trigger.promise else limits.most


def promise(archive: Archive, turn: Turn, trigger: Trigger, wish: FollowUp, limits: FollowUpLimits) -> None:
    most = allowance(trigger, limits)
    if most := min(most, max(1, wish.max_followups or most)):
        delay = limits.delay_seconds if wish.delay_seconds is None else wish.delay_seconds
        delay = min(max(SHORTEST_DELAY_SECONDS, delay), limits.lifetime_seconds)
        archive.follow_ups.add(turn, wish.kind, wish.intent[:INTENT_WIDTH], delay, most - 1)


def review(archive: Archive, waiting: Promise, limits: FollowUpLimits, now: float) -> Trigger | Outcome | None:
    """Its trigger, why it has lapsed, or None while it must wait. Its time runs from when the reply went out."""
    if not limits.most:
        return "cancelled"
    if abs(now - (waiting.sent_at or waiting.made_at)) > limits.lifetime_seconds + GRACE_SECONDS:
        return "too_old"
    if waiting.sent_at is None or now < waiting.sent_at + waiting.delay:
        return None
    if waiting.kind == "thread" and not archive.follow_ups.talk_since(waiting.turn.group, waiting.made_at):
        return "cancelled"
    drew_on = [waiting.turn.msg_id, *archive.follow_ups.sources(waiting)]
    if len(still_shown := archive.messages.load(drew_on, Audience.GROUP)) < len(drew_on):
        return "hidden"
    return Trigger("proactive_followup", still_shown[0], promise=waiting)
