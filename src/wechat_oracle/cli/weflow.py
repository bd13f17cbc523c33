from typing import Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json


def sessions(
    groups_only: Annotated[bool, typer.Option("--groups-only", help="Leave out private chats.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the chats that WeFlow knows, with their ids."""
    _list("", groups_only=groups_only, as_json=as_json)


def find(
    text: Annotated[str, typer.Argument(help="Part of a chat's name, remark or id.")], as_json: JsonFlag = False
) -> None:
    """Find a chat's id, to use in WO_GROUPS."""
    _list(text, groups_only=False, as_json=as_json)


def _list(text: str, *, groups_only: bool, as_json: bool) -> None:
    import asyncio

    from wechat_oracle.chat.wording import one_line
    from wechat_oracle.service.recording import weflow_from
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.sources.server import Listing

    async def fetch() -> list[Listing]:
        async with weflow_from(load_settings()) as weflow:
            return await weflow.chats() + await weflow.address_book()

    names: dict[str, dict[str, None]] = {}
    for chat in asyncio.run(fetch()):
        if chat.is_group or not groups_only:
            names.setdefault(chat.id, {}).update(dict.fromkeys(chat.names))
    found = {
        chat: list(known) for chat, known in names.items() if text.casefold() in " ".join([chat, *known]).casefold()
    }
    for chat_id, known in found.items():
        if as_json:
            print_json({"group_id": chat_id, "names": known})
        else:
            print(f"{one_line(chat_id):28} {one_line(' / '.join(known))}")
    if not found:
        note("No chat matches.")
