"""The terminal UI in this process, with the real recorder and bot under it, read as a person reads the screen."""

import asyncio
import sys
import time
from contextlib import asynccontextmanager

from textual.events import Key

from wechat_oracle.service.runner import open_runner
from wechat_oracle.service.settings import load_settings
from wechat_oracle.tui.app import Terminal


class Screen:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self.archive = pilot.app.runner.archive

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert self.app.is_running, self.app.return_value
            assert time.monotonic() < deadline, f"Gave up waiting, at this screen:\n{self.text}"
            await asyncio.sleep(0.05)

    async def shows(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    def enter(self, text):
        """All at once, as an input method or a terminal's paste gives it."""
        for key in [*(Key(character, character) for character in text), Key("enter", None)]:
            self.app.post_message(key)

    async def fill(self, field, value):
        self.app.screen.query_one(f"#{field}").value = value
        await self.pilot.pause()


@asynccontextmanager
async def opened(size=(80, 24)):
    sys.__stdout__.reconfigure(encoding="utf-8")  # as the command does. Replies are printed there
    with open_runner(load_settings(), "run", record=True, answer=True) as runner:
        async with Terminal(runner).run_test(size=size, notifications=True) as pilot:
            yield Screen(pilot)
