from typing import Annotated

import typer

from wechat_oracle.cli.output import note


def ask(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    question: Annotated[list[str], typer.Argument(help="What to ask.")],
    write: Annotated[bool, typer.Option("--write", help="Let the agent update its memory of the group.")] = False,
) -> None:
    """Ask about a group's history. Nothing is sent to the group."""
    import asyncio

    from wechat_oracle.bot.reply import plain
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.service.asking import ask_locally
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    if not (words := " ".join(question).encode(errors="replace").decode().strip()):
        raise typer.BadParameter("The question is empty.")
    settings = load_settings()
    with archive_for_reading(settings) as archive:
        start_logging(settings.log_level, settings.data_dir)
        key = archive.groups.find(group).key
        answer = asyncio.run(
            ask_locally(settings, archive, key, words, write=write, on_tool=lambda call: note(f"· {call}"))
        )
    if answer is None:
        note("The model had nothing to say.")
        return
    print(plain(answer.text))
    if answer.sources:
        wording = Wording(settings.zone, settings.language)
        print("\nSources:", *(wording.line(source, 160) for source in answer.sources), sep="\n")
