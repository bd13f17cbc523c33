"""The order of the questions. Each step saves its answers, so stopping half-way loses little."""

import asyncio
import time

from wechat_oracle.archive.archive import Archive
from wechat_oracle.cli.doctor import show
from wechat_oracle.cli.history import pull
from wechat_oracle.cli.setup.dialogue import choose, confirm, heading, save, say, warn
from wechat_oracle.cli.setup.groups import USUAL_NAME, choose_groups, choose_name
from wechat_oracle.cli.setup.media import offer_engines
from wechat_oracle.cli.setup.model import choose_model
from wechat_oracle.cli.setup.source import choose_source
from wechat_oracle.errors import UserError
from wechat_oracle.service.checks.configuration import check_settings
from wechat_oracle.service.checks.replies import check_replies
from wechat_oracle.service.logs import start_logging
from wechat_oracle.service.recording import server_from
from wechat_oracle.service.sending import backend_problem
from wechat_oracle.service.settings import ENV_FILE, Settings, load_settings
from wechat_oracle.service.storage import archive_for_writing


def walk_through() -> None:
    settings = load_settings()
    start_logging("ERROR")
    heading("WeChat Oracle setup")
    say("Enter takes the answer in [brackets]. Ctrl+C stops, and you can run this again at any time.")
    warn(
        "Automating WeChat can get an account restricted or banned. "
        "Use an account that you can afford to lose, and tell each group that it is recorded."
    )
    with archive_for_writing(settings) as archive:
        heading("Where messages come from")
        if connected := choose_source():
            heading("Where the bot speaks")
            answering = choose_groups(archive)
            heading("The bot's name")
            choose_name(answering)
            heading("How replies reach WeChat")
            _try_replies(load_settings())
        elif not settings.bot_name:
            save({"WO_BOT_NAME": USUAL_NAME, "WO_DEFAULT_GROUP_MODE": settings.default_group_mode or "record"})
        heading("The model")
        choose_model(archive)
        heading("Pictures and voice notes")
        offer_engines()
        if connected:
            heading("Earlier messages")
            _offer_history(load_settings(), archive)
    _sum_up(load_settings())


def _try_replies(settings: Settings) -> None:
    show(check := check_replies(settings))
    if check.status == "fail" and backend_problem(settings):
        if confirm("Show the bot's replies here instead?", default=True):
            save({"WO_REPLY_BACKEND": "stdout"})
    elif check.status == "fail":
        say("Recording works without it. `wechat-oracle doctor` checks it again.")


def _offer_history(settings: Settings, archive: Archive) -> None:
    say("Recording starts a day back. `wechat-oracle ingest history` fetches more at any time.")
    month_ago = int(time.time()) - 30 * 86_400
    options = {month_ago: "The last 30 days", 0: "Everything, which can take long", None: "Nothing for now"}
    has_messages = any(group.messages for group in archive.groups.all())
    if (since := choose("Fetch", options, None if has_messages else month_ago)) is not None:
        say("Ctrl+C skips the rest.")
        try:
            asyncio.run(pull(settings, server_from(settings), archive, settings.groups, since))
        except (UserError, KeyboardInterrupt) as error:
            warn(f"{str(error) or 'Stopped.'} `wechat-oracle ingest history` fetches the rest.")


def _sum_up(settings: Settings) -> None:
    heading("What leaves this machine")
    for sentence in _what_leaves(settings):
        say(sentence)
    heading("Done")
    for check in check_settings(settings):
        if check.status != "ok":
            show(check)
    say(f"The settings are in {ENV_FILE.absolute()}.")
    if settings.source == "none":
        say("Next: `wechat-oracle ingest backfill FILE` imports an export, and `wechat-oracle web` shows it.")
    else:
        say(f"Next: `wechat-oracle run`, then write `@{settings.bot_name} /help` in a group where it answers.")
    say("In the program's folder, `scripts/run` (on Windows `scripts\\run.bat`) stands for `wechat-oracle`.")


def _what_leaves(settings: Settings) -> list[str]:
    gateway = ["OpenClaw's model provider"] if settings.agent_backend == "openclaw" else []
    if not (where := " and ".join([*gateway, *([settings.llm_endpoint] if settings.llm_api_key else [])])):
        return ["No chat text and no picture goes to any model. The archive stays here."]
    text = (
        "When the bot answers, joins in, sums up or updates its memory, the group's recent messages, "
        f"its members' names and what the bot looks up go to {where}."
    )
    pictures = [f"Pictures that it looks at go to {settings.vision_endpoint}."] if settings.vision_api_key else []
    return [text, *pictures, "Nothing goes from a `record` group unless you ask. The archive itself stays here."]
