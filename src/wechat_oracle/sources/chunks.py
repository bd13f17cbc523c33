"""Files as a stream of batches. Large ones are parsed in a second process, while this one writes."""

import gc
import multiprocessing
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack

from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.errors import UserError
from wechat_oracle.sources.formats import Reader
from wechat_oracle.sources.reading import Problem, SourceFile

CHUNK_ROWS = 20_000  # larger chunks import faster, but keep a running bot waiting for longer
CHUNK_CHARACTERS = 2_000_000
PARALLEL_BYTES = 16 * 2**20


class Chunk(Struct):
    batches: list[Batch] = []
    problems: list[Problem] = []
    media_sources: dict[str, str] = {}
    position: int = 0  # bytes of the file read so far
    last: bool = False  # of its file
    failure: str = ""  # why the file could not be read further


def chunks_of(reader: Reader, paths: Sequence[Path], zone: ZoneInfo) -> Generator[Chunk]:
    """Each file's chunks in turn. Every file has a `last` one."""
    if sum(path.stat().st_size for path in paths) < PARALLEL_BYTES:
        for path in paths:
            yield from _chunks(reader, path, zone)
        return
    waiting = deque(paths)
    while waiting:  # a file that kills the parser does not stop those after it
        for chunk in _parsed_apart(reader, [*waiting], zone):
            if chunk.last:
                waiting.popleft()
            yield chunk
            if not waiting:
                return


def _parsed_apart(reader: Reader, paths: Sequence[Path], zone: ZoneInfo) -> Iterator[Chunk]:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    parser = context.Process(target=_send_chunks, args=(reader, paths, zone, sender), daemon=True)
    parser.start()
    sender.close()
    try:
        while True:
            yield msgpack.decode(receiver.recv_bytes(), type=Chunk)
    except EOFError, OSError:
        yield Chunk(last=True, failure="the process that was reading it died. Import it again.")
    finally:
        parser.terminate()
        parser.join()
        receiver.close()


def _send_chunks(reader: Reader, paths: Sequence[Path], zone: ZoneInfo, pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    gc.set_threshold(100_000)
    with suppress(BrokenPipeError):
        for path in paths:
            for chunk in _chunks(reader, path, zone):
                pipe.send_bytes(msgpack.encode(chunk))


def _chunks(reader: Reader, path: Path, zone: ZoneInfo) -> Iterator[Chunk]:
    file = SourceFile(path, zone)
    batches: dict[GroupId, Batch] = {}
    problems: list[Problem] = []
    batch, rows, characters = Batch(Chat(GroupId(""))), 0, 0

    def gathered(failure: str = "", *, last: bool = True) -> Chunk:
        sources, file.media_sources = file.media_sources, {}
        return Chunk(list(batches.values()), problems, sources, file.position, last, failure)

    try:
        for item in reader(file):
            if isinstance(item, Post):
                batch.posts.append(item)
                rows, characters = rows + 1 + len(item.children), characters + len(item.text)
            elif isinstance(item, Name):
                batch.names.append(item)
            elif isinstance(item, Chat):
                batch = batches.setdefault(item.id, Batch(item))
                if item.name and (item.seen_at >= batch.chat.seen_at or not batch.chat.name):
                    batch.chat = item
            else:
                problems.append(item)
                rows += 1
            if rows >= CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
                yield gathered(last=False)
                batch, problems, rows, characters = Batch(batch.chat), [], 0, 0
                batches = {batch.chat.id: batch} if batches else {}
    except UserError as error:
        yield gathered(str(error))
    except OSError as error:
        yield gathered(f"it cannot be read ({error.strerror}). Check the file and its permissions.")
    else:
        yield gathered()
