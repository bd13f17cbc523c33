"""Seeded bad input for the parsers, run in a child process that is ended if it takes too much memory or time."""

import multiprocessing
import traceback
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

MOST_MIB, MOST_CPU_SECONDS = 400, 5  # the time is for one case. Most take milliseconds


def fuzz(target, seeds, most_cpu_seconds=MOST_CPU_SECONDS):
    """What went wrong, a line for each seed. `target` takes a source of chance and an empty folder."""
    context = multiprocessing.get_context("spawn")
    current, (receiver, sender) = context.RawValue("q", -1), context.Pipe(duplex=False)
    with TemporaryDirectory() as folder:
        child = context.Process(target=_run, args=(target, seeds, Path(folder), current, sender))
        child.start()
        sender.close()
        try:
            return [*_watch(psutil.Process(child.pid), current, receiver, most_cpu_seconds)]
        finally:
            child.kill()
            child.join()
            receiver.close()


def _run(target, seeds, folder, current, failures):
    for seed in seeds:
        current.value = seed
        try:
            with TemporaryDirectory(dir=folder) as own:
                target(Random(seed), Path(own))
        except Exception:
            failures.send(f"seed {seed}: {traceback.format_exc(-3)[:2000]}")
    failures.send(None)


def _watch(child, current, failures, most_cpu_seconds):
    seed, began = -1, 0
    try:
        while True:
            while failures.poll(0.05):
                if (failure := failures.recv()) is None:
                    return
                yield failure
            used = sum(child.cpu_times()[:2])
            if seed != (seed := current.value) or seed < 0:
                began = used
            if child.memory_info().rss > MOST_MIB * 2**20:
                yield f"seed {seed}: too much memory"
                return
            if used - began > most_cpu_seconds:
                yield f"seed {seed}: too much time"
                return
    except EOFError, OSError, psutil.NoSuchProcess:
        yield f"seed {current.value}: the process died"
