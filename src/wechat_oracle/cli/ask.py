from typing import Annotated

import typer

from wechat_oracle.cli.output import note
from wechat_oracle.errors import UserError


def ask(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    question: Annotated[list[str], typer.Argument(help="What to ask.")],
) -> None:
    """Ask about a group's history. Nothing is sent to the group."""
    import asyncio

    from wechat_oracle.agent.checking import Answer
    from wechat_oracle.agent.occasion import Occasion
    from wechat_oracle.bot.reply import plain
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.service.agents import HOW_TO_ADD_A_KEY, open_agent
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    if not (words := " ".join(question).encode(errors="replace").decode().strip()):
        raise typer.BadParameter("The question is empty.")
    settings = load_settings()
    start_logging(settings.log_level)

    async def answered() -> Answer | None:
        with archive_for_reading(settings) as archive:
            key = archive.groups.find(group).key
            async with open_agent(settings, archive) as agent:
                if agent is None:
                    raise UserError(f"There is no model to ask; `search` needs none. {HOW_TO_ADD_A_KEY}")
                return await agent.answer(
                    Occasion(key, archive.turns.start(key, "local_ask"), "local_ask", words=words),
                    lambda call: note(f"· {call}"),
                )

    if (answer := asyncio.run(answered())) is None:
        note("The model had nothing to say.")
        return
    print(plain(answer.text))
    if answer.sources:
        wording = Wording(settings.zone, settings.language)
        print("\nSources:", *(wording.line(source, 160) for source in answer.sources), sep="\n")
