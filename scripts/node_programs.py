"""Node programs for the opt-in checks, installed under the ignored `.tools` folder."""

import os
import shutil
import subprocess
import sys

from install import TOOLS

NODE_MAJOR = 26


def install(name: str, *packages: str) -> str:
    """Install npm packages, without running their scripts, and return a PATH that has their commands and Node."""
    path, folder = _path_with_node(), TOOLS / name
    npm = shutil.which("npm", path=path) or "npm"
    options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error"]
    subprocess.run([npm, "install", *options, *packages], env=os.environ | {"PATH": path}, check=True)
    return os.pathsep.join([str(folder / "node_modules" / ".bin"), path])


def _path_with_node() -> str:
    own = TOOLS / "node"
    path = os.pathsep.join([str(own / "bin"), str(own), os.environ["PATH"]])
    if (node := shutil.which("node", path=path)) and _major(node) >= NODE_MAJOR:
        return path
    if not (micromamba := shutil.which("micromamba")):
        sys.exit(f"This check needs Node.js {NODE_MAJOR} or newer. Put it, or micromamba, on PATH.")
    source = ["--override-channels", "--channel", "conda-forge", f"nodejs={NODE_MAJOR}"]
    subprocess.run([micromamba, "create", "--quiet", "--yes", "--prefix", str(own), *source], check=True)
    return path


def _major(node: str) -> int:
    return int(subprocess.check_output([node, "--version"], text=True).lstrip("v").split(".")[0])
