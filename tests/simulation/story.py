"""What happens: a few scenes of talk and trouble, each followed by hours of calm and then by the checks."""

import itertools

from standins.weflow import ACCOUNT

from . import faults, invariants
from .world import BOT

HOUR, DAY = 3600, 86_400
SCENES = 3
MEMBERS = {"wxid_lin": "林岚", "wxid_zhou": "周野", "wxid_gao": "高远"}
SHY = "wxid_shy"  # opts out and in, and says nothing else


class Story:
    def __init__(self, world):
        self._world, self._clock, self._chance = world, world.clock, world.chance
        self._groups = []
        self._numbers = itertools.count()
        self._truth = invariants.Truth()
        self._scenes_left = SCENES
        self._over = False

    def play(self):
        self._found_group()
        self._found_group()
        self._clock.after(5, self._scene)
        self._world.run(lambda: self._over)

    def _scene(self):
        chance, clock = self._chance, self._clock
        self._scenes_left -= 1
        spread = chance.choice([5, 30, 200])
        acts = {
            self._chat: 4,
            self._ask: 5,
            self._command: 2,
            self._owner: 1,
            self._twins: 1,
            self._late: 1,
            self._misdated: 0.1,
            self._recall: 1,
            self._picture: 1,
            self._change_of_mind: 1,
            self._flood: 0.7,
            self._found_group: 0.2,
        }
        for act in chance.choices([*acts], [*acts.values()], k=chance.randint(3, 8)):
            clock.after(chance.uniform(0, spread), act)
        ends = [spread]
        for fault in chance.sample(faults.ALL, chance.randint(1, 3)):
            start, seconds = chance.uniform(0, spread), chance.choice([2, 20, 20, 150, 900, 5 * HOUR])
            clock.after(start, self._trouble, fault, seconds)
            ends.append(start + seconds)
        clock.after(max(ends) + chance.uniform(4, 14) * HOUR, self._calm)

    def _trouble(self, fault, seconds):
        world = self._world
        world.note(f"*** {fault.__name__} for {seconds} s")
        world.tally[fault.__name__] += 1
        self._truth.troubles.append(invariants.Trouble(fault, self._clock.now, self._clock.now + seconds))
        course = fault(world, seconds)
        next(course)
        self._clock.after(seconds, next, course, None)

    def _calm(self):
        invariants.check_scene(self._world, self._truth)
        if self._scenes_left:
            self._scene()
        else:
            self._clock.after(2 * DAY + HOUR, self._end)

    def _end(self):
        self._truth.stragglers.clear()
        invariants.check_all(self._world, self._truth)
        self._over = True
        self._world.machine.kill()

    def _found_group(self):
        self._groups.append(group := f"{len(self._groups)}@chatroom")
        self._world.weflow.add_group(group, f"群{len(self._groups)}")
        for member, name in MEMBERS.items():
            self._world.weflow.add_member(group, member, name)

    def _say(self, text, sender=None, group=None, **options):
        """Each message has a word of its own, which also names its group."""
        chance = self._chance
        group, sender = group or chance.choice(self._groups), sender or chance.choice([*MEMBERS])
        text = text.format(f"g{self._groups.index(group)}m{next(self._numbers)}")
        self._world.note(f"> {group} {sender}: {text} {options or ''}")
        return group, self._world.say(group, sender, text, **{"push": chance.random() < 0.9} | options)

    def _chat(self):
        self._say("地暖怎么样 {}")

    def _owner(self):
        self._say("我在 {}", ACCOUNT)

    def _ask(self, text=f"@{BOT} 地暖谁修过 {{}}", **options):
        self._truth.questions.append(self._say(text, **options))

    def _command(self):
        self._ask(self._chance.choice(["/help", "/recent 3", "/find 地暖", "/sum"]))

    def _flood(self):
        group, text = self._chance.choice([None, *self._groups]), self._chance.choice(["/help help", f"@{BOT} {{}}"])
        for _ in range(self._chance.choice([6, 14])):
            self._clock.after(self._chance.uniform(0, 3), lambda: self._ask(text, group=group))

    def _twins(self):
        group = self._chance.choice(self._groups)
        for _ in range(2):
            self._say("+1", "wxid_lin", group, serverId="0")

    def _late(self):
        age = self._chance.choice([30, HOUR, 20 * HOUR])
        self._truth.stragglers.append(self._say("迟到的 {}", t=self._clock.now - age, push=False)[1])

    def _misdated(self):
        self._say("来自未来 {}", t=self._clock.now + 400 * DAY)

    def _recall(self):
        group, row = self._say(self._chance.choice(["说错了 {}", f"@{BOT} 问错了 {{}}"]))
        self._clock.after(self._chance.uniform(0, 110), self._world.weflow.recall, group, row)

    def _picture(self):
        group, weflow = self._chance.choice(self._groups), self._world.weflow
        row = weflow.picture(group, "wxid_gao", self._chance.randbytes(9), t=self._clock.now, ready=False)
        self._world.said.append((group, row))
        self._clock.after(self._chance.uniform(0, 30), weflow.finish_download, row)

    def _change_of_mind(self):
        def choose(group, command):
            self._truth.opted_out[group] = command == "/optout"
            self._say(command, SHY, group)

        group = self._chance.choice(self._groups)
        for seconds, command in enumerate(self._chance.sample(["/optout", "/optin"], 2)):
            self._clock.after(2 * seconds, choose, group, command)
