"""Makes `.venv` from nothing but Python and pip, and keeps it in step with the pinned versions.

Arguments name extras to add: `python scripts/install.py ocr speech`.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV, TOOLS = ROOT / ".venv", ROOT / ".tools"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
CONSTRAINTS = ROOT / "constraints.txt"
EXTRAS = {"ocr", "speech", "wx4py"}


def prepare(extras: list[str], *, dev: bool) -> None:
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit("WeChat Oracle needs Python 3.14 or newer.")
    wanted = hashlib.sha256(bytes(ROOT) + CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if unknown := set(extras) - EXTRAS:
        sys.exit(f"There is no extra called {', '.join(unknown)}. Choose from {', '.join(sorted(EXTRAS))}.")
    stamp = VENV / "-".join(["installed", *sorted(extras), *["dev"] * dev])
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing what is needed. This happens once.", file=sys.stderr)
    try:
        _install(["-e", f".[{','.join(extras)}]", *["--group", "dev"] * dev])
    except subprocess.CalledProcessError:
        sys.exit("Installing failed. If a download did, set a mirror with `pip config set global.index-url URL`.")
    stamp.write_text(wanted)


def _install(options: list[str]) -> None:
    # uv does not read pip's settings, so a mirror set there is handed over.
    mirror = os.environ.get("PIP_INDEX_URL") or _pip("config", "get", "global.index-url", check=False).strip()
    environment = {**({"UV_DEFAULT_INDEX": mirror} if mirror else {}), **os.environ}
    uv = _uv()
    run = partial(subprocess.run, cwd=ROOT, env=environment)
    # uv finds or fetches the Python in `.python-version`. Only the extras need that one, so this one is next best.
    if not PYTHON.exists() and run([uv, "--quiet", "venv", "--clear", str(VENV)], capture_output=True).returncode:
        run([uv, "--quiet", "venv", "--clear", "--python", sys.executable, str(VENV)], check=True)
    pinned = ["--python", str(PYTHON), "--compile-bytecode", "-c", CONSTRAINTS.name]
    run([uv, "--quiet", "pip", "install", *pinned, *options], check=True)


def _uv() -> str:
    places = os.pathsep.join(str(TOOLS / folder) for folder in ("bin", "Scripts"))
    if not shutil.which("uv", path=places):
        _pip("install", "--upgrade", "--target", str(TOOLS), "uv", check=True)
    return shutil.which("uv", path=places) or "uv"


def _pip(*arguments: str, check: bool) -> str:
    python = sys._base_executable  # `setup` runs this from `.venv`, which has no pip
    done = subprocess.run([python, "-m", "pip", *arguments], capture_output=True, text=True, errors="replace")
    if check and done.returncode:
        print(done.stderr, file=sys.stderr)
        done.check_returncode()
    return done.stdout


if __name__ == "__main__":
    prepare(sys.argv[1:], dev=False)
