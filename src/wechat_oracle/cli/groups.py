import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.chat.message import Group
    from wechat_oracle.chat.policy import Policy

Mode = Literal["record", "answer", "join"]
ModeOption = Annotated[
    Mode | None, typer.Option(help="`record` never speaks, `answer` speaks when asked, `join` also uninvited.")
]
ProbabilityOption = Annotated[
    float | None, typer.Option(min=0, max=1, help="The chance that other talk wakes the bot, in `join` mode.")
]


def list_(as_json: JsonFlag = False) -> None:
    """List the groups, and how the bot behaves in each."""
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    with archive_for_reading(settings) as archive:
        _show(
            {group: archive.policies.of(group.key, settings.default_policy) for group in archive.groups.all()}, as_json
        )


def set_(
    group: Annotated[str, typer.Argument(help="A group's id or name. An id need not have been recorded yet.")],
    mode: ModeOption = None,
    probability: ProbabilityOption = None,
    budget: Annotated[int | None, typer.Option(min=0, max=10**12, help="Tokens a day. 0: no limit.")] = None,
    quiet_hours: Annotated[str | None, typer.Option(help="Nothing uninvited then: `22:00-08:00`, or `off`.")] = None,
    digest: Annotated[str | None, typer.Option(help="When to make one: `21:00`, `sun 20:00`, or `off`.")] = None,
    post_digest: Annotated[
        bool | None, typer.Option("--post-digest/--keep-digest", help="Post digests, or only keep them, the default.")
    ] = None,
    nickname: Annotated[str | None, typer.Option(help="The name that wakes the bot here.")] = None,
    paused: Annotated[bool | None, typer.Option("--paused/--no-paused", help="As `/pause` and `/resume` do.")] = None,
    search_days: Annotated[
        int | None, typer.Option(min=0, max=36_500, help="How many days back members may look. 0: no limit.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="First go back to the settings' defaults.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Change how the bot behaves in one group. A running bot follows at once."""
    from wechat_oracle.chat.ids import GroupId, is_group
    from wechat_oracle.chat.incoming import Chat
    from wechat_oracle.chat.policy import DigestPlan, Hours
    from wechat_oracle.chat.wording import one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading, archive_for_writing

    given = {
        "mode": mode,
        "budget": budget,
        "post_digest": post_digest,
        "paused": paused,
        "search_days": search_days,
        "probability": probability,
    }
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if probability and math.isnan(probability):
        raise typer.BadParameter("Give a number from 0 to 1.", param_hint="--probability")
    if nickname is not None:
        changes["nickname"] = one_line(nickname).lstrip("@＠") or None
    if quiet_hours is not None:
        changes["quiet_hours"] = _parsed("--quiet-hours", quiet_hours, Hours.of)
    if digest is not None:
        changes["digest"] = _parsed("--digest", digest, DigestPlan.of)
    if not (changes or reset):
        raise typer.BadParameter("Say what to change, as in --mode answer.")
    settings = load_settings()
    with (archive_for_writing if is_group(group) else archive_for_reading)(settings) as archive, archive.db.write():
        if is_group(group):
            archive.groups.ensure(Chat(GroupId(group)))
        found = archive.groups.find(group)
        archive.policies.change(
            found.key, **dict.fromkeys(archive.policies.decided(found.key) if reset else ()) | changes
        )
        policy = archive.policies.of(found.key, settings.default_policy)
    _show({found: policy}, as_json)
    if changes.get("digest") and not policy.post_digest:
        note("Digests are only kept here. Add --post-digest to have them posted in the group.")


def _parsed(option: str, text: str, parse: Callable[[str], object]) -> object:
    try:
        return None if text.lower() in ("off", "none", "") else parse(text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


def _show(policies: dict[Group, Policy], as_json: bool) -> None:
    from msgspec.structs import asdict

    from wechat_oracle.chat.wording import one_line

    if as_json:
        for group, policy in policies.items():
            times = {name: str(value) for name in ("quiet_hours", "digest") if (value := getattr(policy, name))}
            print_json({"group_id": group.id, "name": group.name, "messages": group.messages} | asdict(policy) | times)
        return
    for group, policy in policies.items():
        print(f"{one_line(group.name)} ({one_line(group.id)})\n  {'; '.join(filter(None, _in_words(policy)))}")


def _in_words(policy: Policy) -> list[str]:
    return [
        policy.mode + f" with probability {policy.probability:g}" * (policy.mode == "join"),
        "paused" * policy.paused,
        f"wakes to @{policy.nickname}" * bool(policy.nickname and policy.mode != "record"),
        f"{policy.budget:,} tokens a day" if policy.budget else "no token limit",
        f"quiet {policy.quiet_hours}" * bool(policy.quiet_hours),
        f"digest {policy.digest}, {'posted' if policy.post_digest else 'kept only'}" * bool(policy.digest),
        f"members see {policy.search_days} days back" * bool(policy.search_days),
    ]
