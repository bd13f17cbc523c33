"""Python imports this as it starts, in a process that was given `Desktop.for_subprocess`."""

import os
import pickle
from pathlib import Path

installed = pickle.loads(Path(os.environ["SIMULATED_DESKTOP"]).read_bytes()).installed()
installed.__enter__()
