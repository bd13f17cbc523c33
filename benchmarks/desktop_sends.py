"""Seeded sends into the simulated WeChat with random interference, as one Markdown table. Exits 1 on any fault."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from loguru import logger

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from standins.desktop.trials import FAULTS, run_trials

SETUPS = [("windows", "zh"), ("macos", "en"), ("windows", "en"), ("macos", "zh")]
SENDS_PER_DESKTOP = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sends", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logger.remove()
    tally: Counter[str] = Counter()
    for index, done in enumerate(range(0, options.sends, SENDS_PER_DESKTOP)):
        seed, sends = f"{options.seed}/{index}", min(SENDS_PER_DESKTOP, options.sends - done)
        with TemporaryDirectory() as folder:
            counts = run_trials(seed, *SETUPS[index % len(SETUPS)], sends, Path(folder))
        tally.update(counts)
        if faults := {fault: counts[fault] for fault in FAULTS if counts[fault]}:
            print(f"Seed {seed}: {faults}", file=sys.stderr)
    print("| What | Sends |\n|---|---|")
    for name in [*FAULTS, *sorted(tally.keys() - set(FAULTS))]:
        print(f"| {name} | {tally[name]:,} |")
    print(f"\n{time.process_time():.0f} s of CPU")
    sys.exit(any(tally[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
