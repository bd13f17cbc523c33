"""Installing an optional part into the environment that is running."""

import importlib
import os
import re
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

from wechat_oracle.media.needs import Extra, Needs


def is_installed(extra: Extra) -> bool:
    return not Needs(extra).missing()


def install(extra: Extra, mirror: str = "") -> bool:
    """The installer speaks on the terminal. `mirror` takes the place of the usual package index."""
    script = Path(sys.prefix).parent / "scripts" / "install.py"
    if script.is_file():  # a clone's own environment, which has pinned versions and no pip
        command = [sys.executable, str(script), extra]
    else:
        declared = (line.partition(";") for line in requires("wechat-oracle") or ())
        packages = [package for package, _, marker in declared if re.search(rf"extra == ['\"]{extra}['\"]", marker)]
        command = [sys.executable, "-m", "pip", "install", *packages]
    environment = {**os.environ, **({"PIP_INDEX_URL": mirror, "UV_DEFAULT_INDEX": mirror} if mirror else {})}
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=False)
    importlib.invalidate_caches()
    return done.returncode == 0
