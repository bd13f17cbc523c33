"""A few seeds of spoilt input for each parser. benchmarks/fuzz.py runs more."""

import pytest

from fuzzing import fuzz
from fuzzing.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_bad_input_crashes_nothing(target):
    assert fuzz(target, range(15), most_cpu_seconds=30) == []


def crashing(*_):
    raise KeyError("planted")


def endless(*_):
    while True:
        pass


@pytest.mark.parametrize(("target", "report"), [(crashing, "planted"), (endless, "too much time")])
def test_a_crash_and_a_hang_are_reported(target, report):
    (failure,) = fuzz(target, [0], most_cpu_seconds=0.5)

    assert report in failure
