"""Days in the life of `run`, on a fake clock and with everything around it going wrong. A seed decides it all."""

from pathlib import Path
from tempfile import TemporaryDirectory

from .story import Story
from .world import World


def simulate(seed):
    """The world as this seed leaves it. Its `breaches` say which invariants did not hold."""
    with TemporaryDirectory() as folder, World(seed, Path(folder)) as world:
        Story(world).play()
        return world
