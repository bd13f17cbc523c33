"""Seeded sends through the real outbox, courier, flows and drivers, with something going wrong at a random call."""

import asyncio
import random
import time
from collections import Counter
from contextlib import suppress
from zoneinfo import ZoneInfo

from standins.desktop import Crash, Desktop
from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.backends import WindowBackend
from wechat_oracle.bot.courier import Courier
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.desktop.wechat import WeChat

MEMBERS = ["林小满", "林小满妈妈", "Mira Oduya", "周野🌲", "🌲"]
GROUPS = ["山野徒步", "山野徒步老友会", "山野徒步(2)", "J.周远的群", "Trail Club", "Trail Club Alumni", "{Enter}群😀"]
GROUPS += [f"山野徒步{number}队" for number in range(1, 6)]
CONTACTS = ["山野徒步", "山野徒步领队", "Mira Oduya"]  # one is a group's namesake
INTERFERENCE = [
    *("owner switches chat", "owner switches app", "owner types", "rows reorder", "popup vanishes"),
    *("WeChat freezes", "we crash", "another app takes the front", "unannounced switch", "switch at Enter"),
]
GAP_CALLS = 6  # from the last read of the title to the act: the checks of the front window, the pointer and idleness
FAULTS = [
    *("wrong chat", "doubled", "draft lost", "undisturbed send failed", "wrong result", "never delivered"),
    *("clipboard lost", "input to another app", "gap at Enter not unconfirmed"),
]


def run_trials(seed, system, language, sends, folder):
    """Counts, among them one for each of FAULTS that happened."""
    with (
        Desktop(system, language).installed() as desktop,
        Archive(folder / "trials.db", ZoneInfo("UTC"), create=True) as archive,
        asyncio.Runner() as runner,
    ):
        trials = Trials(random.Random(seed), desktop, archive, folder, runner)
        for number in range(sends):
            trials.send(f"第{number}条😀\nreply {number}")
        return trials.tally


class Trials:
    def __init__(self, chance, desktop, archive, folder, runner):
        self.chance, self.desktop, self.archive, self.folder, self.runner = chance, desktop, archive, folder, runner
        self.tally, self.drafts, self.usual_calls = Counter(), {}, 1000
        for name, members in [(name, MEMBERS) for name in GROUPS] + [(name, None) for name in CONTACTS]:
            desktop.add_chat(name, members)
        chance.shuffle(desktop.sidebar)
        for index, name in enumerate(GROUPS):
            archive.writer().store(Batch(Chat(f"{index}@chatroom", name), [Post(t=1_778_810_400, body="hi")]))
        self.keys = {group.name: group.key for group in archive.groups.all()}
        self.restart()

    def restart(self):
        self.desktop.dead = False
        self.archive.outbox.abandon_interrupted()
        self.backend = WindowBackend(self.archive, WeChat(self.folder, per_minute=0, idle_seconds=5))

    def send(self, body):
        desktop, tally = self.desktop, self.tally
        target = self.chance.choice([chat for chat in desktop.chats if chat.members])
        turn = self.archive.turns.start(key := self.keys[target.name], "mention")
        self.archive.outbox.add(turn, key, None, self.chance.choice(["", "", *MEMBERS]), [body], time.time() + 3600)
        self.set_the_scene(target)
        clipboard, self.struck = desktop.clipboard, None
        self.arrange_interference(target)

        began = desktop.calls
        state = self.deliver(turn)
        desktop.stand_down()
        kind, struck_at = self.struck or ("undisturbed", 0)
        if kind == "undisturbed" and target not in self.drafts:
            self.usual_calls = desktop.calls - began
            tally["undisturbed send failed"] += state != "sent"
        elif kind == "undisturbed":
            kind = "draft in the way"
        sudden = kind in ("unannounced switch", "switch at Enter", "another app takes the front")
        gap = next((act for call, act in desktop.reached if sudden and 0 <= call - struck_at <= GAP_CALLS), None)
        state = self.try_again(turn, target, state)
        tally.update(["sends", f"with {kind}", f"ended {state}"])

        copies = [chat for chat in desktop.chats for message in chat.messages if body in message.text]
        harm = {
            "wrong chat": any(chat is not target for chat in desktop.touched + copies)
            or len(desktop.sent) > len(copies),
            "draft lost": any(chat.draft != draft for chat, draft in self.drafts.items()),
            "input to another app": bool(desktop.strays),
        }
        if gap:
            where = "at Enter" if gap == "enter" else "before a write or key"
            tally.update([f"gap {where}", *(f"gap {where}: {what}" for what, done in harm.items() if done)])
            tally["gap at Enter not unconfirmed"] += gap == "enter" and state != "unconfirmed"
        else:
            tally.update(what for what, done in harm.items() if done)
        tally["doubled"] += len(copies) > 1
        tally["wrong result"] += (state == "sent" and target not in copies) or (state == "failed" and bool(copies))
        tally["never delivered"] += state in ("queued", "failed")
        tally["clipboard lost in a crash" if kind == "we crash" else "clipboard lost"] += desktop.clipboard != clipboard

    def set_the_scene(self, target):
        desktop, chance = self.desktop, self.chance
        for chat in desktop.chats:
            chat.messages.clear()
            if chat in self.drafts or (chat in desktop.touched and chat.draft and "reply" not in chat.draft):
                chat.draft, chat.tokens = "", []
        owners = [chat for chat in desktop.chats if chance.random() < (0.03 if chat is target else 0.4)]
        self.drafts = {chat: f"给{chat.name}的草稿" for chat in owners}
        for chat, draft in self.drafts.items():
            chat.draft, chat.tokens = draft, []
        if chance.random() < 0.5:
            desktop.message_arrives(target)
        desktop.open(target if chance.random() < 0.2 else chance.choice(desktop.chats))
        desktop.activate("main") if chance.random() < 0.3 else desktop.another_app_comes_up()
        desktop.sent, desktop.touched, desktop.strays, desktop.reached, desktop.inputs = [], [], [], [], []
        desktop.lag = chance.choice([0.001, 0.03, 0.12])
        desktop.sleep(10)

    def arrange_interference(self, target):
        desktop, chance = self.desktop, self.chance
        if chance.random() < 0.3:
            return
        kind, other = chance.choice(INTERFERENCE), chance.choice([chat for chat in desktop.chats if chat is not target])
        freeze, hold = chance.choice([1, 4, 30]), chance.uniform(0.03, 0.3)

        def strike():
            self.struck = kind, desktop.calls
            if kind == "owner switches chat":
                desktop.owner_clicks(other, hold)
            elif kind == "owner switches app":
                desktop.owner_types()
                desktop.later(hold, lambda: (desktop.owner_types(), desktop.another_app_comes_up()))
            elif kind == "owner types":
                desktop.owner_types()
            elif kind == "rows reorder":
                desktop.message_arrives(other)
            elif kind == "popup vanishes":
                desktop.popups_vanish()
            elif kind == "WeChat freezes":
                desktop.freeze(freeze)
            elif kind == "we crash":
                desktop.crash()
            elif kind == "another app takes the front":
                desktop.another_app_comes_up()
            else:
                desktop.switch_unannounced(other)

        if kind == "switch at Enter":
            desktop.before("enter", strike)
        else:
            desktop.after_calls(chance.randrange(1, self.usual_calls), strike)

    def deliver(self, turn):
        with suppress(Crash):
            self.runner.run(Courier(self.archive, self.backend, per_minute=0).deliver())
        if self.desktop.dead:
            self.restart()
        return self.archive.db.value("SELECT state FROM outbox WHERE turn_id = ?", turn)

    def try_again(self, turn, target, state):
        """Once things have calmed down, and the owner has dealt with their draft."""
        desktop = self.desktop
        desktop.sleep(40)
        desktop.in_tray = False
        if target in self.drafts and target.draft == self.drafts[target]:
            target.draft = ""
            del self.drafts[target]
        desktop.sleep(10)
        return self.deliver(turn) if state == "queued" else state
