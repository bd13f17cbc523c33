"""Finding WeFlow and testing its token."""

import asyncio

from wechat_oracle.cli.doctor import show
from wechat_oracle.cli.setup.dialogue import ask_setting, choose, confirm, save, say, warn
from wechat_oracle.errors import UserError
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.checks.source import check_push, visit
from wechat_oracle.service.recording import server_from
from wechat_oracle.service.settings import Settings, env_file, load_settings
from wechat_oracle.sources.server import SourceError
from wechat_oracle.sources.weflow.client import WeFlow


def choose_source() -> bool:
    """Whether a live source answers."""
    before = load_settings()
    if before.source == "none" and not confirm("So far you only import. Record from WeFlow too?", default=False):
        return False
    changes = {"WO_SOURCE": "weflow"} if before.source == "none" else {}
    while problem := asyncio.run(_knock(settings := env_file.settings_after(changes))):
        if settings.source == "weflow" and isinstance(problem, SourceError) and problem.status == 401:
            if token := _ask_token(settings, changes):
                changes["WO_WEFLOW_TOKEN"] = token
                continue
        else:
            show(Check.of(settings.source, "fail", problem))
        match _what_now(settings):
            case "elsewhere":
                changes |= {"WO_SOURCE": "weflow", "WO_WEFLOW_BASE_URL": _ask_address()}
            case "import":
                save({"WO_SOURCE": "none"})
                return False
            case "keep":
                save(changes)
                return False
    show(Check(settings.source, "ok", "It takes the token and can read the chats."))
    show(asyncio.run(check_push(settings)))
    save(changes)
    return True


async def _knock(settings: Settings) -> UserError | None:
    """WeFlow is tried even with no token, since its refusal shows that it is there."""
    try:
        tokenless = settings.source == "weflow" and not settings.weflow_token
        server = WeFlow(settings.weflow_base_url, "", settings.zone) if tokenless else server_from(settings)
        async with visit(server):
            await server.chats(1)
            server_from(settings)
    except UserError as error:
        return error
    return None


def _ask_token(settings: Settings, changes: env_file.Changes) -> str:
    if settings.weflow_token:
        warn(" ".join(["WeFlow refused that token.", *env_file.overrides(changes)]))
    else:
        say(f"Found WeFlow at {settings.weflow_base_url}. Copy the access token from its API settings.")
    return ask_setting("WO_WEFLOW_TOKEN", "Token (Enter for none)", secret=True)


def _what_now(settings: Settings) -> str:
    options = {
        "again": "Try again, now that WeFlow runs with its HTTP API on",
        "elsewhere": "Use a WeFlow on another machine or port",
        "import": "Import exported chats only, with no live recording",
    }
    if settings.weflow_token or settings.source == "chatlab":
        options["keep"] = "Keep these settings and go on"
    return choose("What now", options, list(options)[-1])


def _ask_address() -> str:
    say(
        "In that WeFlow's API settings, set the host to its address on your network. The chats travel unencrypted, "
        "so use a network that you trust. Replies still need WeChat on this machine."
    )
    return ask_setting("WO_WEFLOW_BASE_URL", "Address, such as http://192.168.1.20:5031")
