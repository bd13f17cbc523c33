"""What goes wrong. Each fault sets in, yields for as long as it lasts, and clears up."""

import math


def killed(world, seconds):
    """At one of the next steps, and again and again for a while."""

    def doom():
        world.machine.steps_left = world.chance.randint(1, 400)

    for _ in range(world.chance.randint(1, 4)):
        world.clock.after(world.chance.uniform(0, min(seconds, 20)), doom)
    world.off_seconds = 0
    yield
    world.machine.steps_left = math.inf


def switched_off(world, seconds):
    world.off_seconds = seconds
    world.machine.kill()
    yield
    world.off_seconds = 0


def asleep(world, seconds):
    world.clock.after(0, world.clock.suspend, seconds)
    yield
    world.weflow.drop_streams()


def weflow_restarts(world, seconds):
    """It listens again before it can read the chats."""
    world.weflow.stop()
    world.weflow.database_ready = False
    world.clock.after(seconds * 0.9, world.weflow.start)
    yield
    world.weflow.database_ready = True


def pages_cut_short(world, seconds):
    yield from _set(world.weflow, "cuts_pages", True)


def rows_repeated_and_reordered(world, seconds):
    yield from _set(world.weflow, "jumbles", True)


def model_hangs(world, seconds):
    yield from _set(world.model, "hangs", True)


def model_raves(world, seconds):
    yield from _set(world.model, "raves", True)


def window_in_use(world, seconds):
    yield from _set(world.window, "in_use", True)


def clock_jumps(world, seconds):
    error = world.chance.choice([-1, 1]) * world.chance.choice([90, 3600, 8 * 3600, 400 * 86_400])
    world.note(f"*** by {error} s")
    yield from _set(world.clock, "error", error)


def disk_full(world, seconds):
    yield from _set(world.machine, "refused_writes", world.chance.choice([0.1, 0.4, 1]))


def database_locked(world, seconds):
    world.other_program.execute("BEGIN IMMEDIATE")
    yield
    world.other_program.execute("ROLLBACK")


def _set(thing, name, value):
    before = getattr(thing, name)
    setattr(thing, name, value)
    yield
    setattr(thing, name, before)


ALL = (
    killed,
    switched_off,
    asleep,
    weflow_restarts,
    pages_cut_short,
    rows_repeated_and_reordered,
    model_hangs,
    model_raves,
    window_in_use,
    clock_jumps,
    disk_full,
    database_locked,
)
