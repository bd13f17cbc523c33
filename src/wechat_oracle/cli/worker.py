from contextlib import suppress
from typing import Annotated

import typer

from wechat_oracle.cli.output import complain, note


def mm(
    once: Annotated[bool, typer.Option("--once", help="Work off the backlog, then exit.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Also try again the files that could not be read.")] = False,
) -> None:
    """Read the words in pictures and voice notes, so that they can be searched."""
    import asyncio

    from wechat_oracle.archive.transcripts import Transcripts
    from wechat_oracle.media.backlog import given_up
    from wechat_oracle.service.logs import start_logging
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading, archive_for_writing
    from wechat_oracle.service.transcribing import build_transcriber

    settings = load_settings()
    # Without an end, it may be started before the recorder that makes the archive.
    with (archive_for_reading if once else archive_for_writing)(settings) as archive:
        start_logging(settings.log_level, None if once else settings.data_dir, "mm")
        if retry:
            Transcripts(archive.db).retry_failed()
        transcriber = build_transcriber(settings, archive)
        if not once:
            note("Reading pictures and voice notes as they arrive, until Ctrl+C.")
            with suppress(KeyboardInterrupt):
                asyncio.run(transcriber.run())
            return
        outcome = asyncio.run(transcriber.catch_up())
    print(f"Processed {outcome.done:,} message(s)")
    problems = [*outcome.problems, given_up(outcome.failed)] if outcome.failed else outcome.problems
    for problem in problems:
        complain(problem)
    if problems:
        raise typer.Exit(1)
