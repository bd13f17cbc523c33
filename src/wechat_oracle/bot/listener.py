"""One group's ear: what each message calls for. It changes nothing stored, so a rehearsal uses it too."""

import math
from random import Random

from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.commands.command import Room, Switch
from wechat_oracle.bot.manners import Manners
from wechat_oracle.bot.triggers import Trigger, invitation, quotes_the_bot
from wechat_oracle.chat.address import is_command_line
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.message import Author, Message
from wechat_oracle.chat.outcomes import Outcome
from wechat_oracle.chat.policy import Policy
from wechat_oracle.chat.wording import Wording

BURST_SECONDS = 2
AMBIENT_SECONDS = 120  # older talk is being caught up on
# How many rounds, each within so many seconds of our reply, give another bot away. People mention more than they quote.
QUOTING_RALLY, MENTIONING_RALLY = (4, 120), (10, 20)


class Listener:
    def __init__(self, archive: Archive, group: GroupKey, wording: Wording, manners: Manners, random: Random) -> None:
        self._archive, self._group, self._wording, self._manners = archive, group, wording, manners
        self._random = random
        self._cool_at = -math.inf
        self._waking = False  # whether this burst has won the draw
        self.burst_ends = -math.inf
        self.following_up = False
        self.adopt(manners.defaults)

    def refresh(self) -> None:
        self.adopt(self._archive.policies.of(self._group, self._manners.defaults))

    def adopt(self, policy: Policy) -> None:
        self.policy, self.room = policy, Room(self._archive, self._group, self._wording, policy.nickname)
        self._names = [policy.nickname]
        # An account that is named after the bot is the bot, whatever it calls itself in this group.
        account = {} if self._manners.signs else self._archive.members.account_names(self._group)
        if account.get("nickname") == policy.nickname and "group_nickname" in account:
            self._names.append(account["group_nickname"])

    def hear(self, message: Message, now: float) -> Trigger | Outcome:
        """A `probability` trigger waits for `burst_ends`, and gives way to a later one before that."""
        if message.author is Author.BOT:
            return "own_reply"
        trigger = invitation(message, self.room, self._names, self._manners.admins)
        if trigger and isinstance(trigger.request, Switch):
            return "moved_on" if self._is_overtaken(trigger.request) else trigger
        if reason := "opted_out" if message.hidden else self.reason_for_silence(now, invited=True):
            return reason
        self._waking, self.burst_ends = self._waking and now < self.burst_ends, now + BURST_SECONDS
        if trigger:
            return self._unless_a_loop(trigger)
        return self._reason_not_to_join(message, now) or Trigger("probability", message)

    def reason_for_silence(self, now: float, *, invited: bool) -> Outcome | None:
        if self.policy.mode == "record":
            return "record_only"
        if self.policy.paused:
            return "paused"
        return "quiet_hours" if not invited and self.policy.is_quiet(self._wording.moment(now)) else None

    def cool_down(self, now: float) -> None:
        self._cool_at = now + self._manners.cooldown_seconds

    def _is_overtaken(self, switch: Switch) -> bool:
        """Rows can arrive out of order, and the last word must stand. An admin's switch is the whole group's."""
        archive, asked = self._archive, switch.request
        for message in archive.messages.requests(archive.turns.commands_after(asked.msg_id)):
            later = invitation(message, self.room, self._names, self._manners.admins)
            same_kind = later and isinstance(later.request, Switch) and later.request.for_admins == switch.for_admins
            if same_kind and (switch.for_admins or message.member == asked.member):
                return True
        return False

    def _unless_a_loop(self, trigger: Trigger) -> Trigger | Outcome:
        if trigger.kind == "command":
            return trigger
        self._waking = False
        quoting = quotes_the_bot(trigger.message, self.room)
        most, seconds = QUOTING_RALLY if quoting else MENTIONING_RALLY
        if not (quoting or self._manners.sends_limited):
            return trigger
        rounds = self._archive.turns.rounds_before(self._group, trigger.message, seconds, quoting=quoting)
        return "loop" if rounds >= most else trigger._replace(rounds=rounds + 1)

    def _reason_not_to_join(self, message: Message, now: float) -> Outcome | None:
        policy = self.policy
        if policy.mode != "join" or self._manners.posture == "off" or not policy.probability:
            return "no_trigger"
        if message.author is Author.OWNER:  # the account would be answering itself
            return "no_trigger"
        if abs(now - message.t) > min(AMBIENT_SECONDS, self._manners.max_age_seconds):
            return "too_old"
        if reason := self.reason_for_silence(now, invited=False):
            return reason
        if self.following_up:
            return "following_up"
        if not _has_words(message):
            return "wrong_type"
        return None if self._waking else self._draw(now)

    def _draw(self, now: float) -> Outcome | None:
        if self._random.random() >= self.policy.probability:
            return "not_drawn"
        if 0 < self._cool_at - now <= self._manners.cooldown_seconds:  # any longer, and the clock was put back
            return "cooling_down"
        self._waking = True
        self.cool_down(now)
        return None


def _has_words(message: Message) -> bool:
    if message.type in ("image", "voice"):
        return bool((message.transcript or message.body).strip())
    return message.kind in ("text", "quote") and not is_command_line(message.body)
