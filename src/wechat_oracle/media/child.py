"""The process that an `Engine` starts: a path comes in on each line, and an answer goes out."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO, cast

import msgspec

from wechat_oracle.errors import UserError
from wechat_oracle.media.engine import Answer, cause_of
from wechat_oracle.media.needs import Extra, Needs

MAX_FILE_BYTES = 100 * 2**20


def main(needs: Needs) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches us too, and must not look like a bad file
    if sys.platform != "win32":  # there the parent sets the priority
        os.nice(19)
    requests, answers = _private_pipes()
    files: SimpleQueue[Path] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, files), daemon=True).start()

    def tell(answer: Answer) -> None:
        answers.write(msgspec.json.encode(answer) + b"\n")
        answers.flush()

    try:
        read = _load(needs, lambda text: tell(Answer("note", text)))
    except Exception as error:
        tell(Answer("failed", str(error) if isinstance(error, UserError) else needs.broken(cause_of(error))))
        os._exit(1)
    tell(Answer("done"))
    while True:
        file = files.get()
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
            tell(Answer("done", read(file)))
        except Exception as error:
            tell(Answer("failed", cause_of(error)))


def _load(needs: Needs, note: Callable[[str], None]) -> Callable[[Path], str]:
    if needs.extra == "ocr":
        from wechat_oracle.media.ocr import Ocr

        return Ocr().read
    from wechat_oracle.media.speech import Speech

    return Speech(needs, note).read


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Libraries print to stdout, and on Windows one that loads while stdin is being read waits for ever."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _listen(requests: BinaryIO, files: SimpleQueue[Path]) -> None:
    try:
        for line in requests:
            files.put(Path(msgspec.json.decode(line, type=str)))
    finally:
        os._exit(0)  # the pipe closes however the parent ends, and we go even in the middle of a file


if __name__ == "__main__":
    main(Needs(cast(Extra, sys.argv[1]), sys.argv[2]))
