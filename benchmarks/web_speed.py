"""How long each of the viewer's pages takes over HTTP in the largest group of an archive, as JSON seconds.

A new viewer is started, so `first` is what the owner waits for on first opening each page. `slowest` is over later
visits, to other dates and queries where the page has them. The archive is only read.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin

import httpx2
import psutil
from search_speed import draw_queries

import wechat_oracle
from wechat_oracle.archive.browsing import Browsing

VISITS = 10


def addresses(path: Path) -> dict[str, list[str]]:
    chance = random.Random(0)
    with wechat_oracle.open_archive(path) as archive:
        group = max(archive.groups.all(), key=lambda known: known.messages)
        words, sentences = draw_queries(archive, group)
        members = [member.id for member in Browsing(archive).members(group.key)]
        times = [chance.randint(group.first_t, group.last_t) for _ in range(VISITS)]
        ids = [Browsing(archive).first_since(group.key, t) for t in times]
    here = f"/g/{group.key}"
    varied = {
        "date": ("?date=", [time.strftime("%Y-%m-%d", time.gmtime(t)) for t in times]),
        "in_context": ("?at=", ids),
        "scroll": ("?before=", ids),
        "search_word": ("/search?q=", words),
        "search_sentence": ("/search?q=", sentences),
        "search_tenth_page": ("/search?page=9&q=", sentences),
        "search_exact": ("/search?exact=1&q=", [*words[:5], "的", "http", "12"]),
        "by_member": ("/search?from=", members),
        "by_hour": ("/search?hour=", chance.sample(range(168), VISITS)),
        "deep_in_a_list": ("/search?type=text&page=", [chance.randrange(group.messages // 100) for _ in times]),
    }
    tabs = ("", "pictures", "links", "files", "activity", "ask", "digests", "memory", "decisions", "spending")
    return {tab or "timeline": [f"{here}/{tab}".rstrip("/")] * 4 for tab in tabs} | {
        name: [here + start + quote(str(value)) for value in values[:VISITS]]
        for name, (start, values) in varied.items()
    }


def measure(path: Path, *, cpu: bool = False) -> dict[str, dict[str, float]]:
    pages, figures = addresses(path), {}
    command, environment = [sys.executable, "-m", "wechat_oracle", "web"], os.environ | {"WO_DB_PATH": str(path)}
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as viewer,
        httpx2.Client(trust_env=False, timeout=None) as client,
    ):
        clock = (lambda: sum(psutil.Process(viewer.pid).cpu_times()[:2])) if cpu else time.perf_counter
        try:
            link = viewer.stdout.readline().strip()
            for name, visits in ({"home": [link] * 4} | pages).items():
                times = []
                for address in visits:
                    start = clock()
                    client.get(urljoin(link, address)).raise_for_status()
                    times.append(round(clock() - start, 3))
                figures[name] = {"first": times[0], "slowest": max(times[1:], default=times[0])}
        finally:
            viewer.terminate()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", metavar="ARCHIVE", type=Path)
    parser.add_argument("--cpu", action="store_true", help="time the viewer by its CPU, for a busy machine")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.archive.absolute(), cpu=arguments.cpu)))


if __name__ == "__main__":
    main()
