import gc
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wechat_oracle.cli.output import JsonFlag, complain, note, print_json, progress_display
from wechat_oracle.errors import UserError

if TYPE_CHECKING:
    from wechat_oracle.archive.archive import Archive
    from wechat_oracle.service.settings import Settings
    from wechat_oracle.sources.backfill import Report
    from wechat_oracle.sources.chunks import Chunk

Format = Literal["weflow", "weflow-api", "chatlab", "chatlab-jsonl", "jsonl", "oracle"]


def backfill(
    paths: Annotated[list[Path], typer.Argument(help="Export files, or folders of them.")],
    file_format: Annotated[Format | None, typer.Option("--format", help="Default: recognised from each file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Import exported chats. Importing a file again adds nothing twice."""
    import msgspec

    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_writing
    from wechat_oracle.sources.chunks import chunks_of
    from wechat_oracle.sources.formats import READERS, exports_in, read_recognised

    gc.set_threshold(100_000)  # rows come and go by the million, with no cycles among them
    settings = load_settings()
    files = [file for path in paths for file in exports_in(path)]
    if settings.archive_path.resolve() in map(Path.resolve, files):
        raise UserError(f"{settings.archive_path} is the archive itself. If it is from 0.1, `init-db` converts it.")
    all_clean = True
    chunks = chunks_of(READERS[file_format] if file_format else read_recognised, files, settings.zone)
    with archive_for_writing(settings) as archive, closing(chunks):
        for file in files:
            report, clean = _import(settings, archive, file, file_format, chunks)
            all_clean &= clean
            if as_json:
                print_json(msgspec.to_builtins(report))
            elif clean or report.read:
                print(
                    f"{file}: {report.added:,} added, {report.duplicates:,} already there, {report.skipped:,} skipped"
                )
    if not all_clean:
        raise typer.Exit(1)


def _import(
    settings: Settings, archive: Archive, file: Path, file_format: str | None, chunks: Iterator[Chunk]
) -> tuple[Report, bool]:
    from wechat_oracle.media.store import MediaStore
    from wechat_oracle.service.backups import personas_folder
    from wechat_oracle.sources.backfill import import_next
    from wechat_oracle.sources.formats import format_of
    from wechat_oracle.sources.oracle import carry_memory

    clean = True
    with progress_display(file.name, file.stat().st_size) as advance:

        def on_chunk(chunk: Chunk) -> None:
            nonlocal clean
            clean &= not (chunk.problems or chunk.failure)
            advance(chunk.position)
            for problem in chunk.problems:
                note(f"{file}: skipped {problem.where}: {problem.cause}")
            if chunk.failure:
                complain(f"{file}: {chunk.failure}")

        report = import_next(archive, MediaStore(settings.media_path), file, chunks, on_chunk)
    if report.read and (file_format or format_of(file)) == "oracle":
        for left_out in carry_memory(archive, file, personas_folder(settings)):
            note(left_out)
    return report, clean
