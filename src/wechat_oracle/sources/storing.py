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
    if sources:
        for post in without_erased(archive.db, batch).posts:
            for media in filter(None, [post.media, *(child.media for child in post.children)]):
                store.keep(media, Path(sources[media.path]))
    writer.store(batch)
