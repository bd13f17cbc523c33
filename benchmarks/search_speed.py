"""Search speed and memory in the largest group of an archive, as JSON seconds and MiB.

The queries are drawn from the group's own messages. New messages are written to a temporary copy of the archive.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import wechat_oracle
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.spelling import runs

QUERIES = 40
RARE = 100  # a rare word is in fewer messages than this

# A process of its own, whose peak is not this one's. ru_maxrss would be: Linux passes it on to a child.
MEMORY_PROBE = """
import sys, psutil, threading, time, wechat_oracle
path, group, *queries = sys.argv[1:]
with wechat_oracle.open_archive(path) as archive:
    process = psutil.Process()
    before = peak = process.memory_info().rss
    searching = threading.Thread(target=lambda: [archive.search(query, group=group) for query in queries])
    searching.start()
    while searching.is_alive():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.001)
print((peak - before) / 2**20)
"""


def draw_queries(archive, group) -> tuple[list[str], list[str]]:
    """Rare words, and sentences of 12 to 40 characters."""
    chance = random.Random(0)
    ids = [chance.randint(1, sum(known.messages for known in archive.groups.all())) for _ in range(20_000)]
    texts = [found.body for found in archive.messages.load(ids, Audience.OWNER) if found.group_id == group.id]
    sentences = [text for text in texts if 12 <= len(text) <= 40][:QUERIES]
    words = []
    for word in (run[-2:] for text in texts for run in runs(text) if len(run) > 1):
        if word not in words and len(archive.search(word, group=group.id, exact=True, limit=RARE)) < RARE:
            words.append(word)
            if len(words) == QUERIES:
                break
    return words, sentences


def seconds(clock: Callable[[], float], action: Callable[..., object], *arguments, **options) -> float:
    start = clock()
    action(*arguments, **options)
    return clock() - start


def measure(source: Path, clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    figures = {}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "archive.db"
        with closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as original:
            original.backup(copy := sqlite3.connect(path))
            copy.close()
        with wechat_oracle.open_archive(path) as archive, wechat_oracle.open_archive(path) as recorder:
            group = max(archive.groups.all(), key=lambda known: known.messages)
            words, sentences = draw_queries(archive, group)
            archive.search(sentences[0], group=group.id)
            for name, queries in (("rare_word", words), ("sentence", sentences)):
                for suffix in ("", "_after_new_message"):
                    times = []
                    for query in queries:
                        if suffix:
                            post = Post(t=recorder.groups.by_key(group.key).last_t + 1, body="收到")
                            recorder.writer().store(Batch(Chat(group.id), [post]))
                        times.append(seconds(clock, archive.search, query, group=group.id))
                    figures[f"{name}{suffix}_p95_seconds"] = quantiles(times, n=20)[-1]

        options = {"env": os.environ | {"WO_DB_PATH": str(path)}, "cwd": folder, "capture_output": True, "check": True}
        command = [sys.executable, "-m", "wechat_oracle", "search", "--json", "--group", group.id, "--"]
        for name, queries in (("rare_word", words), ("sentence", sentences)):
            times = [seconds(time.perf_counter, subprocess.run, [*command, query], **options) for query in queries[:5]]
            figures[f"cold_command_{name}_seconds"] = median(times)
        probe = subprocess.run([sys.executable, "-c", MEMORY_PROBE, path, group.id, *words, *sentences], **options)
        figures["extra_memory_mib"] = float(probe.stdout)
    return {name: round(value, 4) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", metavar="ARCHIVE", type=Path)
    parser.add_argument("--cpu", action="store_true", help="time the in-process searches by CPU, for a busy machine")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.archive, time.thread_time if arguments.cpu else time.perf_counter)))


if __name__ == "__main__":
    main()
