"""Storing a batch together with its files."""

from collections.abc import Mapping
from pathlib import Path

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.writing.erasures import without_erased
from wechat_oracle.archive.writing.writer import Writer
from wechat_oracle.chat.incoming import Batch
from wechat_oracle.media.store import MediaStore


def store_with_media(
    archive: Archive, writer: Writer, batch: Batch, store: MediaStore, sources: Mapping[str, str]
) -> None:
    """Files go in first, so that no row ever points at nothing. Those of erased messages stay out."""
    copied = []
    for post in without_erased(archive.db, batch).posts if sources else ():
        for media in filter(None, [post.media, *(child.media for child in post.children)]):
            if store.keep(media, Path(sources[media.path])):
                copied.append(media)  # noqa: PERF401
    writer.store(batch)
    for media in archive.messages.unused(copied):  # their messages already had a file, from another source
        store.remove(media)
