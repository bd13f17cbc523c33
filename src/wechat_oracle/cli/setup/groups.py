"""Where the bot speaks, and the name that wakes it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

import typer

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.incoming import Chat
from wechat_oracle.chat.policy import Mode
from wechat_oracle.chat.wording import one_line
from wechat_oracle.cli.setup.dialogue import ask_plainly, ask_setting, choose, confirm, save, say, warn
from wechat_oracle.service.checks.source import visit
from wechat_oracle.service.recording import server_from
from wechat_oracle.service.settings import Settings, load_settings
from wechat_oracle.sources.live.watchlist import Watchlist
from wechat_oracle.sources.server import SourceError

USUAL_NAME = "小助手"
ROSTERS = 5  # groups in which a name is looked up

_MODES: dict[Mode, str] = {
    "answer": "answer: speaks when it is mentioned, quoted or given a command",
    "join": "join: also joins in uninvited, which costs more",
    "record": "record: never speaks",
}


def choose_groups(archive: Archive) -> list[Chat]:
    """Set every group's mode, and give those where the bot speaks."""
    settings = load_settings()
    chats = asyncio.run(_recorded(settings, archive))
    with archive.db.write():
        keys = {chat: key for chat in chats if (key := archive.groups.ensure(chat))}
    # Before the first setup there is no bot, so no group has a mode to keep.
    usual = settings.default_policy if settings.bot_name else load_settings(default_group_mode="record").default_policy
    before = {chat: archive.policies.of(key, usual).mode for chat, key in keys.items()}
    picked = _pick(before, limited=bool(settings.groups))
    modes = {chat: _ask_mode(chat, before[chat]) for chat in picked}
    _set_modes(archive, {key: modes.get(chat, "record") for chat, key in keys.items()})
    answering = [chat for chat, mode in modes.items() if mode != "record"]
    if keys and not answering:
        warn("The bot will speak in no group. To change that, run this again or press c in the terminal UI.")
    return answering


def choose_name(groups: Sequence[Chat]) -> None:
    settings = load_settings()
    shared = confirm("Do you also chat from this WeChat account yourself?", default=settings.reply_signed)
    if shared:
        say("Then the bot needs a name of its own. It signs its replies with it, so nobody takes them for yours.")
    question = "A name for the bot" if shared else "This account's nickname in the groups"
    names = asyncio.run(_members_names(settings, groups))
    while True:
        if not (name := ask_setting("WO_BOT_NAME", question, settings.bot_name or USUAL_NAME).lstrip("@＠")):
            continue
        if not names or (name in names) != shared:
            break
        if shared:
            warn(f"Somebody in those groups is called {name}, so every mention of them would wake the bot.")
        else:
            warn(f"Nobody in those groups is called {name}, so members will have to type @{name} by hand.")
        if confirm("Use it anyway?", default=not shared or name == settings.bot_name):
            break
    save({"WO_BOT_NAME": name, "WO_REPLY_SIGNED": str(shared)})


def _pick(modes: dict[Chat, Mode], *, limited: bool) -> list[Chat]:
    if not modes:
        warn("There are no groups yet. The bot will be silent in any that appear, until you run this again.")
        return []
    numbered = {str(number): chat for number, chat in enumerate(modes, 1)}
    for number, chat in numbered.items():
        typer.echo(f"{number:>3}. {_shown(chat)}{f'  ({modes[chat]})' * (modes[chat] != 'record')}")
    say(
        f"{'These groups, which WO_GROUPS names,' if limited else 'All of these'} are recorded. "
        "The bot speaks only in those that you pick."
    )
    usual = " ".join(number for number, chat in numbered.items() if modes[chat] != "record") or "none"
    while True:
        answer = ask_plainly("Numbers, such as 1 3, or `all` or `none`", usual)
        words = {"all": list(numbered), "none": []}.get(answer, re.findall(r"[^\s,、]+", answer))
        if set(words) <= set(numbered):
            return [numbered[word] for word in dict.fromkeys(words)]
        warn(f"Type numbers from 1 to {len(numbered)}.")


def _ask_mode(chat: Chat, before: Mode) -> Mode:
    say(f"In {_shown(chat)}:")
    return choose("Mode", _MODES, "answer" if before == "record" else before)


def _set_modes(archive: Archive, modes: dict[GroupKey, Mode]) -> None:
    default = save({"WO_DEFAULT_GROUP_MODE": "record"}).default_policy  # so that a new group is silent too
    for key, mode in modes.items():
        if archive.policies.of(key, default).mode != mode:
            archive.policies.change(key, mode=mode)


def _shown(chat: Chat) -> str:
    return one_line(chat.name or chat.id)


async def _recorded(settings: Settings, archive: Archive) -> list[Chat]:
    async with visit(server_from(settings)) as server:
        watched = await Watchlist(settings.groups, server, archive.groups).survey()
    return [chat for chat, listing in watched.items() if listing.is_group]


async def _members_names(settings: Settings, groups: Sequence[Chat]) -> set[str]:
    names: set[str] = set()
    with suppress(SourceError):
        async with visit(server_from(settings)) as server:
            for group in groups[:ROSTERS]:
                names |= {name.text for name in await server.roster(group.id, fresh=False)}
    return names
