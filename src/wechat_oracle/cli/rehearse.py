from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wechat_oracle.cli.groups import ModeOption, ProbabilityOption
from wechat_oracle.cli.output import JsonFlag, note, print_json
from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.bot.responder import Ending
    from wechat_oracle.bot.triggers import Trigger
    from wechat_oracle.service.rehearsing import Forecast, Stage
    from wechat_oracle.service.settings import Settings


def rehearse(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    since: Annotated[str, typer.Option(help="From this date or period on.")] = "last 7 days",
    until: Annotated[str | None, typer.Option(help="Up to and including this one.")] = None,
    mode: ModeOption = None,
    probability: ProbabilityOption = None,
    cooldown: Annotated[float | None, typer.Option(min=0, help="In place of WO_AGENT_COOLDOWN_SECONDS.")] = None,
    proactive_mode: Annotated[
        Literal["off", "reactive", "proactive"] | None, typer.Option(help="In place of WO_AGENT_PROACTIVE_MODE.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the random draws.")] = 0,
    with_model: Annotated[bool, typer.Option("--with-model", help="Also show what it would have said.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="The most turns that `--with-model` pays for.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """Replay archived chat to see how often the bot would wake, and what a day would cost. Nothing is sent."""
    import asyncio

    import msgspec

    from wechat_oracle.chat.filters import Filters
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.rehearsing import Stage
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    given = {"agent_cooldown_seconds": cooldown, "agent_proactive_mode": proactive_mode}
    settings = load_settings().model_copy(update={name: value for name, value in given.items() if value is not None})
    start_logging(settings.log_level)
    with archive_for_reading(settings) as archive:
        key = archive.groups.find(group).key
        policy = archive.policies.of(key, settings.default_policy)
        policy = msgspec.structs.replace(
            policy,
            mode=mode or ("join" if probability or proactive_mode else policy.mode),
            probability=policy.probability if probability is None else probability,
            paused=False,
        )
        stage = Stage(settings, archive, key, policy, Filters.of(settings.zone, since=since, until=until), seed)
        if with_model:
            asyncio.run(_play(stage, settings, archive, limit, as_json))
        forecast = stage.forecast()
    if as_json:
        print_json({"mode": policy.mode} | msgspec.to_builtins(forecast))
    else:
        _print(forecast, policy.mode)
    if not forecast.messages:
        note("Nothing was said in that time. Give an earlier --since.")
    elif policy.mode != "join":
        note("Add --mode join to rehearse uninvited replies too.")


async def _play(stage: Stage, settings: Settings, archive: Archive, limit: int, as_json: bool) -> None:
    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent

    def show(trigger: Trigger, ending: Ending) -> None:
        if ending.outcome in ("failed", "over_budget"):
            raise UserError(f"The rehearsal stopped. {ending.detail}")
        reply = ending.reply.text if ending.reply else None
        if as_json:
            print_json({"msg_id": trigger.message.msg_id, "trigger_kind": trigger.kind, "reply": reply})
        else:
            said = Wording(settings.zone, settings.language).line(trigger.message, 80)
            print(f"{said}\n  {trigger.kind}: {one_line(reply) if reply else '(stays silent)'}\n", flush=True)

    async with open_agent(settings, archive) as agent:
        if agent is None:
            raise UserError(f"There is no model to rehearse with. {HOW_TO_ADD_A_KEY}")
        await stage.play(agent, limit, show)


def _print(forecast: Forecast, mode: str) -> None:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in forecast.wake_ups.items())
    cost = "" if forecast.cost_per_day is None else f", costing {forecast.cost_per_day:.2f}"
    print(f"{forecast.messages:,} messages over {forecast.days:,} day(s), in {mode} mode")
    print(
        f"Wake-ups: {sum(forecast.wake_ups.values()):,}{kinds and f' ({kinds})'}, or {forecast.wake_ups_per_day} a day"
    )
    print(f"A day: about {forecast.calls_per_day} model calls and {forecast.tokens_per_day:,} tokens{cost}")
