"""A file as a stream of batches. A large one is parsed in a second process, while this one writes."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack

from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.sources.reading import Item, Problem, SourceFile

Reader = Callable[[SourceFile], Iterator[Item]]

BATCH_POSTS = 10_000  # larger batches import faster, but keep a running bot waiting for longer
BATCH_CHARACTERS = 2_000_000
PARALLEL_BYTES = 16 * 2**20


class Chunk(Struct):
    batch: Batch | None = None
    problems: list[Problem] = []
    media_sources: dict[str, str] = {}
    position: int = 0  # bytes of the file read so far
    failure: str = ""  # why the file could not be read further


def chunks_of(reader: Reader, path: Path, zone: ZoneInfo) -> Iterator[Chunk]:
    if path.stat().st_size < PARALLEL_BYTES:
        yield from _chunks(reader, path, zone)
        return
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    parser = context.Process(target=_send_chunks, args=(reader, path, zone, sender), daemon=True)
    parser.start()
    sender.close()
    try:
        while packed := receiver.recv_bytes():
            yield msgpack.decode(packed, type=Chunk)
    except (EOFError, OSError):
        yield Chunk(failure="the process that was reading it died. Import it again.")
    finally:
        parser.terminate()
        parser.join()
        receiver.close()


def _send_chunks(reader: Reader, path: Path, zone: ZoneInfo, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    with suppress(BrokenPipeError):
        for chunk in _chunks(reader, path, zone):
            pipe.send_bytes(msgpack.encode(chunk))
        pipe.send_bytes(b"")


def _chunks(reader: Reader, path: Path, zone: ZoneInfo) -> Iterator[Chunk]:
    file = SourceFile(path, zone)
    chunk, size = Chunk(), 0

    def finished() -> Chunk:
        chunk.media_sources, file.media_sources = file.media_sources, {}
        chunk.position = file.position
        return chunk

    try:
        for item in reader(file):
            batch = chunk.batch
            if isinstance(item, Post) and batch:
                batch.posts.append(item)
                size += len(item.body)
            elif isinstance(item, Name) and batch:
                batch.names.append(item)
            elif isinstance(item, Problem):
                chunk.problems.append(item)
            elif isinstance(item, Chat):
                if batch:
                    yield finished()
                    chunk, size = Chunk(), 0
                chunk.batch = Batch(item)
                continue
            if size >= BATCH_CHARACTERS or len(chunk.problems) + len(batch.posts if batch else ()) >= BATCH_POSTS:
                yield finished()
                chunk, size = Chunk(batch and Batch(batch.chat)), 0
    except UserError as error:
        chunk.failure = str(error)
    except OSError as error:
        chunk.failure = f"it cannot be read ({error.strerror}). Check the file and its permissions."
    yield finished()
