"""Lint, types, import rules and tests. Arguments go to pytest."""

import subprocess
import sys

from install import PROGRAMS, ROOT, prepare

CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    *(["mypy", "--platform", name, "--cache-dir", f".mypy_cache/{name}"] for name in ("linux", "win32", "darwin")),
    ["lint-imports"],
    ["pytest", "-q", "-n", "3", *sys.argv[1:]],
]

if __name__ == "__main__":
    prepare(["ocr"], dev=True)
    for program, *arguments in CHECKS:
        print(f"== {program}", *arguments, flush=True)
        if status := subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT).returncode:
            sys.exit(status)
