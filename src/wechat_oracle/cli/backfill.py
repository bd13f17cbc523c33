from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wechat_oracle.cli.output import JsonFlag, complain, note, print_json

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.media.store import MediaStore
    from wechat_oracle.sources.backfill import Report
    from wechat_oracle.sources.chunks import Chunk


def backfill(
    paths: Annotated[list[Path], typer.Argument(help="Export files, or folders of them.")],
    file_format: Annotated[Literal["weflow"], typer.Option("--format", help="The files' format.")] = "weflow",
    as_json: JsonFlag = False,
) -> None:
    """Import exported chats. Importing a file again adds nothing twice."""
    import msgspec

    from wechat_oracle.media.store import MediaStore
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_writing
    from wechat_oracle.sources.backfill import exports_in

    settings = load_settings()
    files = [file for path in paths for file in exports_in(path)]
    all_clean = True
    with archive_for_writing(settings) as archive:
        for file in files:
            report, clean = _import(archive, MediaStore(settings.media_path), file, file_format)
            all_clean &= clean
            if as_json:
                print_json(msgspec.to_builtins(report))
            elif clean or report.read:
                print(
                    f"{file}: {report.added:,} added, {report.duplicates:,} already there, {report.skipped:,} skipped"
                )
    if not all_clean:
        raise typer.Exit(1)


def _import(archive: Archive, media: MediaStore, file: Path, file_format: str) -> tuple[Report, bool]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    from wechat_oracle.sources.backfill import READERS, import_file

    clean = True
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(escape(file.name), total=file.stat().st_size)

        def on_chunk(chunk: Chunk) -> None:
            nonlocal clean
            clean &= not (chunk.problems or chunk.failure)
            progress.update(bar, completed=chunk.position)
            for problem in chunk.problems:
                note(f"{file}: skipped {problem.where}: {problem.cause}")
            if chunk.failure:
                complain(f"{file}: {chunk.failure}")

        return import_file(archive, media, file, READERS[file_format], on_chunk), clean
