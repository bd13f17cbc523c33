"""Exporting a group."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from wechat_oracle.archive.listing import Listing
from wechat_oracle.chat.wording import Wording
from wechat_oracle.exports import chatlab, jsonl, markdown, spreadsheet
from wechat_oracle.exports.destination import Destination, open_destination
from wechat_oracle.media.store import MediaStore

# A writer yields after each message, so that its caller can count them.
Writer = Callable[[Listing, Destination, Wording], Iterator[None]]

WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write,
    "chatlab": chatlab.write,
    "csv": spreadsheet.write,
    "markdown": markdown.write,
}


class Exported(NamedTuple):
    messages: int
    missing_media: int


def export_listing(listing: Listing, writer: Writer, output: Path, media: MediaStore, wording: Wording) -> Exported:
    with open_destination(output, media) as destination:
        return Exported(sum(1 for _ in writer(listing, destination, wording)), destination.missing_media)
