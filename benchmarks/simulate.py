"""Runs the simulation in tests/simulation for many seeds, and prints what happened as JSON.

Each breach of an invariant goes to stderr with its seed, and makes the exit status 1.
"""

import argparse
import json
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from simulation import simulate
from simulation.clock import START


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="?", default=1000, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    parser.add_argument("--log", action="store_true", help="show the talk, the faults and the program's log")
    options = parser.parse_args()
    tally, failed, seconds = Counter(), [], 0.0
    for seed in range(options.first, options.first + options.seeds):
        world = simulate(seed)
        tally.update(world.tally)
        seconds += world.clock.now - START
        failed += [seed] * bool(world.breaches)
        for line in [*world.log * options.log, *world.breaches]:
            print(f"seed {seed}: {line}", file=sys.stderr)
    figures = {"seeds": options.seeds, "failed": failed, "days": round(seconds / 86_400)}
    print(json.dumps(figures | {"cpu_seconds": round(time.process_time())} | dict(sorted(tally.items())), indent=1))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
