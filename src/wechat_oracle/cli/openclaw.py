import json

from wechat_oracle.cli.output import note
from wechat_oracle.errors import UserError


def config() -> None:
    """Print the settings that give OpenClaw an agent with our tools and nothing else."""
    from wechat_oracle.agent.openclaw.policy import entry
    from wechat_oracle.service.openclaw import server_entry
    from wechat_oracle.service.settings import load_settings

    # ASCII, because a Windows shell re-encodes what goes through a pipe.
    print(json.dumps(entry(load_settings().openclaw_agent_id, server_entry()), indent=2))
    note(
        "To apply it: wechat-oracle openclaw config | openclaw config patch --stdin\n"
        "`toolSearch`, `sessionIdleTtlMs` and `skipBootstrap` also apply to your other agents.\n"
        "Then set WO_AGENT_BACKEND=openclaw and WO_OPENCLAW_TOKEN, and run `wechat-oracle openclaw ping`."
    )


def ping() -> None:
    """Check the gateway and its agent's tools, and have the agent answer once."""
    import asyncio

    from wechat_oracle.service.checks.storage import archive_or_scratch
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.openclaw import check_openclaw
    from wechat_oracle.service.settings import load_settings

    settings = load_settings()
    start_logging(settings.log_level, settings.data_dir if settings.data_dir.is_dir() else None)
    with archive_or_scratch(settings) as archive:
        print(asyncio.run(check_openclaw(settings, archive)))
    if settings.agent_backend != "openclaw":
        note("The bot does not use it yet. Set WO_AGENT_BACKEND=openclaw.")


def mcp_test() -> None:
    """Start `mcp-serve` as OpenClaw does, and call it with a live token and an expired one."""
    import asyncio

    from wechat_oracle.agent.openclaw.guard import APPLY_CONFIG
    from wechat_oracle.agent.openclaw.policy import server_of
    from wechat_oracle.archive.tokens import TurnTokens
    from wechat_oracle.mcp.openclaw_trial import try_server
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.openclaw import build_guard, server_entry
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    start_logging(settings.log_level)
    with archive_for_reading(settings) as archive:
        try:
            if not (entry := server_of(build_guard(settings).config())):
                raise UserError(f"OpenClaw does not know our server yet. {APPLY_CONFIG}")
        except UserError as error:
            note(f"{error}\nTrying the entry that `openclaw config` prints instead.")
            entry = server_entry()
        # OpenClaw shows no value of an entry's `env`.
        asyncio.run(try_server(entry | {"env": server_entry()["env"]}, TurnTokens(archive.db), print))


def mcp_serve() -> None:
    """Serve a running turn's tools on stdio. OpenClaw starts this itself."""
    import asyncio

    from wechat_oracle.mcp import transports
    from wechat_oracle.mcp.openclaw import turn_server
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings

    settings = load_settings()
    start_logging(settings.log_level, settings.data_dir if settings.data_dir.is_dir() else None)
    asyncio.run(transports.serve(turn_server(settings)))
