"""The state of every group at one moment."""

from collections import Counter
from typing import NamedTuple

from wechat_oracle.archive.activity import Activity, Traffic
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.decisions import Decision, Decisions
from wechat_oracle.chat.message import Group
from wechat_oracle.chat.periods import today
from wechat_oracle.chat.policy import Policy
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.spending import spending


class Standing(NamedTuple):
    group: Group
    policy: Policy
    tokens: int  # today
    decision: Decision | None  # the last


class Overview(NamedTuple):
    """Spending and the outbox are today's."""

    groups: list[Standing]
    tokens: int
    cost: float  # of the models whose price is known
    outbox: Traffic


def overview_of(settings: Settings, archive: Archive) -> Overview:
    midnight, defaults, decisions = today(archive.zone).start, settings.default_policy, Decisions(archive.db)
    with archive.db.read():
        spent, tokens = spending(settings, archive, midnight), Counter[str]()
        for line in spent:
            tokens[line.group_id] += line.charged
        groups = [
            Standing(
                group,
                archive.policies.of(group.key, defaults),
                tokens[group.id],
                next(iter(decisions.latest(group.key, 1)), None),
            )
            for group in archive.groups.all()
        ]
        outbox = Activity(archive.db).traffic(midnight)
    return Overview(groups, tokens.total(), sum(line.cost or 0 for line in spent), outbox)
