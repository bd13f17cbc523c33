from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json
from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.agent.memory.documents import Documents
    from wechat_oracle.archive.memory import Document, Version
    from wechat_oracle.chat.message import Group

GroupName = Annotated[str, typer.Argument(help="A group's id or name.")]
MemoryOnly = Annotated[bool, typer.Option("--memory-only", help="Only group_memory.")]
PersonaOnly = Annotated[bool, typer.Option("--persona-only", help="Only persona_drift.")]


def show(group: GroupName, as_json: JsonFlag = False) -> None:
    """Show what the agent remembers of a group, and the manner it has learned there."""
    from wechat_oracle.archive.memory import DOCUMENTS
    from wechat_oracle.chat.message import Audience
    from wechat_oracle.chat.wording import one_line

    with _opened(group) as (documents, found):
        if not as_json:
            print(one_line(f"{found.name} ({found.id})"))
        for document in DOCUMENTS:
            reading = documents.read(found.key, document, Audience.OWNERS_MODEL)
            version = next(iter(documents.versions.history(found.key, document, 1)), None)
            if as_json:
                hidden = [str(fact) for fact in reading.hidden]
                print_json(
                    {"document": document, "version": version and version.id, "text": reading.text, "hidden": hidden}
                )
                continue
            print(f"\n{_heading(documents, version) if version else document}")
            lines = [*map(str, reading.visible), *(f"[hidden] {fact}" for fact in reading.hidden)]
            print("\n".join(lines) or "(empty)")


def history(
    group: GroupName,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many versions.")] = 10,
    memory_only: MemoryOnly = False,
    persona_only: PersonaOnly = False,
    as_json: JsonFlag = False,
) -> None:
    """List the changes to a group's memory and manner, newest first."""
    only = _chosen(memory_only, persona_only)
    with _opened(group) as (documents, found):
        if not (versions := documents.versions.history(found.key, only, limit)):
            note("Nothing has been written yet.")
        for version in versions:
            changes = documents.changes(found.key, version)
            if as_json:
                print_json(version._asdict() | {"changes": changes})
            else:
                print(_heading(documents, version), *changes, "", sep="\n")


def revert(
    group: GroupName,
    version: Annotated[
        int | None, typer.Argument(min=1, max=2**62, help="Its number in `agent history`. Default: the newest.")
    ] = None,
    restore: Annotated[
        bool, typer.Option("--restore", help="Go back to that version's whole text instead of undoing its change.")
    ] = False,
) -> None:
    """Undo one change to a group's memory or manner. Later changes stay."""
    with _opened(group) as (documents, found):
        versions = documents.versions
        chosen = (
            versions.version(found.key, version) if version else next(iter(versions.history(found.key, None, 1)), None)
        )
        if chosen is None:
            raise UserError("This group's memory has no such version. `agent history` lists them.")
        if (written := documents.revert(found.key, chosen, restore=restore)) is None:
            print("Nothing changed: the text is already as that would leave it.")
            return
        print(f"{'Restored' if restore else 'Undid'} version {chosen.id}.")
        _print_changes(documents, found, [written])


def wipe(
    group: GroupName,
    memory_only: MemoryOnly = False,
    persona_only: PersonaOnly = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Empty a group's memory and manner. Earlier versions stay in `agent history`."""
    from wechat_oracle.archive.memory import DOCUMENTS
    from wechat_oracle.chat.wording import one_line

    only = _chosen(memory_only, persona_only)
    chosen = [only] if only else DOCUMENTS
    with _opened(group) as (documents, found):
        if not yes:
            typer.confirm(f"Empty {' and '.join(chosen)} of {one_line(found.name)}?", abort=True, err=True)
        for document in chosen:
            if version := documents.wipe(found.key, document):
                print(f"Emptied {document}. To undo it: wechat-oracle agent revert {one_line(found.id)} {version}")
            else:
                print(f"{document} was empty already.")


def lurk(
    group: GroupName,
    everything: Annotated[
        bool, typer.Option("--all", help="Go on, batch after batch, until nothing is unread.")
    ] = False,
) -> None:
    """Learn from a group's new messages. Nothing is sent to the group."""
    import asyncio

    from wechat_oracle.llm.meter import Tab
    from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent
    from wechat_oracle.service.learning import build_lurker
    from wechat_oracle.service.settings import load_settings

    async def learn(documents: Documents, found: Group) -> None:
        async with open_agent(settings := load_settings(), documents.archive) as agent:
            if agent is None:
                raise UserError(f"There is no model to learn with. {HOW_TO_ADD_A_KEY}")
            lurker = build_lurker(settings, agent)
            while (batch := lurker.next_batch(found.key)).messages:
                lurked = await lurker.lurk(Tab(found.key, "lurk"), batch, lambda call: note(f"· {call}"))
                print(lurked, flush=True)
                _print_changes(documents, found, lurked.versions)
                if not (everything and lurked.unread):
                    return
            print("There are no new messages.")

    with _opened(group) as (documents, found):
        asyncio.run(learn(documents, found))


def _chosen(memory_only: bool, persona_only: bool) -> Document | None:
    if memory_only and persona_only:
        raise typer.BadParameter("give --memory-only or --persona-only, not both")
    return "group_memory" if memory_only else "persona_drift" if persona_only else None


@contextmanager
def _opened(group: str) -> Iterator[tuple[Documents, Group]]:
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.minds import build_mind
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    with archive_for_reading(settings) as archive:
        start_logging(settings.log_level, settings.data_dir)
        yield build_mind(settings, archive).documents, archive.groups.find(group)


def _print_changes(documents: Documents, group: Group, version_ids: list[int]) -> None:
    for version_id in version_ids:
        if version := documents.versions.version(group.key, version_id):
            print(_heading(documents, version), *documents.changes(group.key, version), sep="\n")


def _heading(documents: Documents, version: Version) -> str:
    from wechat_oracle.chat.wording import Wording

    when, run = (
        Wording(documents.archive.zone).minute(version.written_at),
        f" (run {version.turn})" * bool(version.turn),
    )
    return (
        f"{version.document}, version {version.id}: {when}, by {version.cause}{run}, {len(version.text):,} characters"
    )
