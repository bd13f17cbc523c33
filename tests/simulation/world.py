"""The real product, set among the simulated clock, machine, servers and WeChat window."""

import os
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import httpx2
from loguru import logger

from standins.weflow import ACCOUNT
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.database import ArchiveError
from wechat_oracle.bot.backends import Backend, Receipt
from wechat_oracle.bot.digests import Digester
from wechat_oracle.desktop.errors import InUseError
from wechat_oracle.service.recording import server_from
from wechat_oracle.service.runner import Runner
from wechat_oracle.service.settings import Settings

from .clock import Clock
from .machine import Machine
from .wire import Model, WeFlow

BOT = "小助手"


class Sent(NamedTuple):
    time: float
    group: str
    part: object
    row: dict  # in WeFlow


class Window(Backend):
    def __init__(self, world):
        self.in_use = False
        self.sent = []
        self._world = world

    def send(self, group, part, begin):
        if self.in_use:
            raise InUseError("The owner is typing.")
        begin()
        world = self._world
        self.sent.append(Sent(world.clock.now, group.id, part, world.say(group.id, ACCOUNT, part.text)))
        world.clock.stirred_at = world.clock.now
        world.machine.step()
        return Receipt("sent")


class World(ExitStack):
    def __init__(self, seed, folder):
        super().__init__()
        self.chance = chance = Random(seed)
        self.clock = Clock()
        self.machine = Machine(self.clock, Random(chance.random()))
        self.weflow, self.model = WeFlow(Random(chance.random())), Model(self.clock, Random(chance.random()))
        self.window = Window(self)
        self.said = []  # (group, row)
        self.log, self.breaches, self.tally = [], [], Counter()
        self.off_seconds = 0  # before the process is started again
        self._folder = folder

    def __enter__(self):
        chance, clock = self.chance, self.clock
        self.enter_context(patch.dict(os.environ, {name: "" for name in os.environ if name.startswith("WO_")}))
        self.settings = settings = Settings(
            _env_file=None,
            data_dir=self._folder,
            timezone="Asia/Shanghai",
            bot_name=BOT,
            reply_backend="stdout",
            weflow_base_url=self.weflow.url,
            weflow_token=self.weflow.token,
            llm_endpoint=self.model.url,
            llm_api_key=self.model.key,
            media_spare_mb=0,
            default_group_mode=chance.choice(["answer", "join"]),
            reply_max_per_minute=chance.choice([2, 4, 10]),
            budget_daily_tokens=chance.choice([12_000, 2_000_000]),
            budget_total_daily_tokens=chance.choice([13_000, 5_000_000, 5_000_000]),
        )
        self.archive = self.enter_context(Archive(settings.archive_path, settings.zone, create=True))
        self.archive.db.value("SELECT 1")  # the checks' own connection, which no fault touches
        self.other_program = self.enter_context(closing(sqlite3.connect(settings.archive_path, isolation_level=None)))
        stand_ins = {
            "time.time": clock.time,
            "time.monotonic": clock.monotonic,
            "time.sleep": lambda seconds: clock.block(max(seconds, 10)),
            "sqlite3.connect": self.machine.connect,
            "wechat_oracle.chat.periods.datetime": clock.datetime(),
            "wechat_oracle.service.backups.back_up_today": lambda *_: None,
            "wechat_oracle.service.digests.Digester": partial(Digester, clock=clock.time),
            "wechat_oracle.service.sending.TextBackend": lambda _: self.window,
            "wechat_oracle.sources.server.http_client": partial(self._client, self.weflow),
            "wechat_oracle.sources.weflow.client.PAGE_SIZE": chance.choice([12, 1000, 1000]),
            "wechat_oracle.llm.client.http_client": partial(self._client, self.model),
            "wechat_oracle.bot.triage.Random": lambda: Random(chance.random()),
            "wechat_oracle.media.needs.Needs.missing": lambda _: "No engine is simulated.",
        }
        for name, stand_in in stand_ins.items():
            self.enter_context(patch(name, stand_in))
        logger.remove()
        self.callback(logger.remove, logger.add(self._note, level="INFO", format="{message}", diagnose=False))
        return self

    def say(self, group, sender, text, **options):
        row = self.weflow.say(group, sender, text, **{"t": self.clock.now} | options)
        self.said.append((group, row))
        return row

    def run(self, is_over):
        """Start the program again whenever it has died."""
        while not is_over():
            self.machine.run(self._main)
            self.clock.block(self.off_seconds)

    def note(self, text):
        self.log.append(f"{time.strftime('%d %H:%M:%S', time.gmtime(self.clock.now))} {text}")

    async def _main(self):
        settings = self.settings
        with Archive(settings.archive_path, settings.zone) as archive:
            await Runner(settings, archive, server_from(settings), record=True, answer=True).run()

    def _client(self, server, url, _timeout):
        async def serve(request):
            self.machine.step()
            return await server.serve(request)

        return httpx2.AsyncClient(base_url=url, transport=httpx2.MockTransport(serve), trust_env=False)

    def _note(self, line):
        if self.machine.alive:
            self.note(line.strip())
            if (failure := line.record["exception"]) and not isinstance(failure.value, ArchiveError):
                self.breaches.append(f"no crash: {line}")
