from pathlib import Path
from typing import Annotated, Literal

import typer

from wechat_oracle.cli.filters import Sender, Since, Types, Until
from wechat_oracle.cli.output import note

Format = Literal["jsonl", "chatlab", "csv", "markdown"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {".json": "chatlab", ".csv": "csv", ".md": "markdown"}


def export(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    query: Annotated[list[str] | None, typer.Argument(help="Words that a message must all hold.")] = None,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="Default: by the file's ending (.json, .csv, .md), else jsonl.")
    ] = None,
    sender: Sender = None,
    since: Since = None,
    until: Until = None,
    types: Types = None,
    exact: Annotated[bool, typer.Option("--exact", help="Take the words as one text, as written.")] = False,
) -> None:
    """Write a group's messages to a file, oldest first. Only jsonl imports again with nothing lost."""
    from wechat_oracle.archive.listing import Listing
    from wechat_oracle.chat.filters import Filters
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.exports.destination import refuse_unsafe
    from wechat_oracle.exports.formats import WRITERS, export_listing
    from wechat_oracle.media.store import MediaStore
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    refuse_unsafe(output, settings.archive_path)
    writer = WRITERS[file_format or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), "jsonl")]
    filters = Filters.of(settings.zone, sender, since, until, types or ())
    with archive_for_reading(settings) as archive, archive.db.read():
        listing = Listing(archive.db, archive.groups.find(group), filters, " ".join(query or ()), exact=exact)
        wording = Wording(settings.zone, settings.language)
        exported = export_listing(listing, writer, output, MediaStore(settings.media_path), wording)
    print(f"{output}: {exported.messages:,} messages")
    if exported.missing_media:
        note(f"Left out {exported.missing_media:,} media files that are no longer in {settings.media_path}.")
