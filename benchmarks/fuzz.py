"""Runs the fuzzing in tests/fuzzing for many seeds. Each failure goes to stderr, and makes the exit status 1."""

import argparse
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fuzzing import fuzz
from fuzzing.targets import TARGETS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="?", default=1000, help="how many for each target")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: all")
    options, failed = parser.parse_args(), {}
    for name in options.target or TARGETS:
        failures = fuzz(TARGETS[name], range(options.first, options.first + options.seeds))
        failed[name] = len(failures)
        for failure in failures:
            print(f"{name}, {failure}", file=sys.stderr)
    print(json.dumps({"seeds": options.seeds, "failed": failed}))
    return any(failed.values())


if __name__ == "__main__":
    sys.exit(main())
