"""A few seeds of the simulation, and proof that it notices a broken product. benchmarks/simulate.py runs more."""

import re
from types import SimpleNamespace

import pytest

from simulation import simulate
from wechat_oracle.archive.outbox import Outbox
from wechat_oracle.archive.turns import Turns
from wechat_oracle.archive.usage import Usage
from wechat_oracle.archive.writing import writer
from wechat_oracle.archive.writing.identity import Matcher
from wechat_oracle.bot.commands.find import Find
from wechat_oracle.bot.commands.optout import OptOut
from wechat_oracle.bot.courier import Courier
from wechat_oracle.sources.live.rereads import Rereads

SEEDS = {
    "an ordinary run of bad luck": 0,
    "a reply is sent while the clock is wrong": 38,
    "a reply waits while the clock is put back": 37,
    "the clock jumps within a minute of sends": 45,
    "a download is put off while the clock is a year ahead": 88,
    "the same words go with a mention and without, and echo out of order": 148,
    "a send is cut off, and the same words go a little later": 748,
}


@pytest.mark.parametrize("seed", SEEDS.values(), ids=SEEDS)
def test_every_invariant_holds(seed):
    world = simulate(seed)

    assert world.breaches == []
    assert world.tally["parts_sent"]


def nothing(*_):
    return None


def unsent_again(self):
    with self._db.write():
        self._db.run("UPDATE outbox SET state = 'queued' WHERE state = 'sending'")


def crash(*_):
    raise KeyError


@pytest.mark.parametrize(
    ("breach", "seed", "owner", "name", "sabotage"),
    [
        ("stored_once: .* stored [2-9]", 1, Matcher, "_pick", nothing),
        ("stored_once: .* stored 0", 5, Rereads, "due", lambda *_: []),
        ("nothing_left_open", 9, Turns, "requeue_unfinished", nothing),
        ("answered_once: .* sent 2 times", 3, Outbox, "abandon_interrupted", unsent_again),
        ("answered_once: .* got no answer", 0, Outbox, "add", nothing),
        ("send_limits", 1, Courier, "_over_limit", nothing),
        ("budgets", 5, Usage, "charged_in", lambda *_: (0, 0)),
        ("index_agrees", 0, writer, "text_index", SimpleNamespace(add=nothing, remove=nothing)),
        ("choices_kept", 0, OptOut, "flip", nothing),
        ("no crash", 0, Find, "run_with", crash),
    ],
)
def test_a_broken_product_is_caught(monkeypatch, breach, seed, owner, name, sabotage):
    monkeypatch.setattr(owner, name, sabotage)

    assert any(re.match(breach, found) for found in simulate(seed).breaches)
