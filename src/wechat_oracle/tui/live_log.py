"""Log lines, arriving messages and printed replies, written a few at a time so that keys are never kept waiting."""

import asyncio
import re
import time
from collections import deque
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from rich.text import Text
from textual import events
from textual.widgets import RichLog

from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import Wording, one_line, shorten
from wechat_oracle.tui.colours import BAD, FAINT, GOOD, NAME, NOTE
from wechat_oracle.tui.folding import fold

if TYPE_CHECKING:
    import loguru

KEPT_LINES, WAITING_ENTRIES = 1000, 300
ENTRIES_AT_ONCE, PAUSE_SECONDS = 30, 0.1
_LEVEL_COLOURS = {"WARNING": NOTE, "ERROR": BAD, "CRITICAL": BAD}
_INDENT = len("00:00:00 ")


class LiveLog(RichLog):
    def __init__(self, zone: ZoneInfo) -> None:
        super().__init__(max_lines=KEPT_LINES, min_width=20)
        self.border_title = "Live"
        self.names: dict[str, str] = {}  # of the groups, by id
        self._zone = zone
        self._waiting: deque[tuple[float, Text]] = deque(maxlen=WAITING_ENTRIES)
        self._overflowed = False
        self._bell, self._loop = asyncio.Event(), asyncio.get_running_loop()
        self._printed = ""

    def sink(self, line: loguru.Message) -> None:
        """For loguru, from any thread. A traceback goes to the log file alone."""
        record = line.record
        told = re.sub(r"[\w-]+@chatroom", lambda found: self.names.get(found[0], found[0]), record["message"])
        text = one_line(told) + " (see run.process.log)" * bool(record["exception"])
        self._add(Text(shorten(text, 1000), _LEVEL_COLOURS.get(record["level"].name, FAINT)))

    def chat(self, message: Message, wording: Wording) -> None:
        where, who = shorten(one_line(self.names.get(message.group_id, "")), 12), shorten(wording.sender(message), 16)
        self._add(Text.assemble((where, NAME), " ", (f"{who}: ", "bold"), wording.says(message, 100)), message.t)

    def on_print(self, event: events.Print) -> None:
        """What the `stdout` backend prints."""
        self._printed += event.text
        if self._printed.endswith("\n"):
            lines, self._printed = map(one_line, self._printed.splitlines()), ""
            self._add(Text("→ " + "\n".join(lines), GOOD))

    def on_mount(self) -> None:
        self.begin_capture_print(stderr=False)
        self.run_worker(self._write_waiting())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """Whoever scrolls back to read is left in peace until they return to the end."""
        super().watch_scroll_y(old_value, new_value)
        self.auto_scroll = new_value >= self.max_scroll_y - 1 or (self.auto_scroll and new_value >= old_value)

    def _add(self, entry: Text, t: float | None = None) -> None:
        t = t or time.time()
        self._overflowed |= len(self._waiting) == WAITING_ENTRIES
        self._waiting.append((t, Text.assemble((f"{datetime.fromtimestamp(t, self._zone):%H:%M:%S} ", FAINT), entry)))
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._bell.set)

    async def _write_waiting(self) -> None:
        while await self._bell.wait():
            await asyncio.sleep(PAUSE_SECONDS)
            self._bell.clear()
            due = [self._waiting.popleft() for _ in range(min(len(self._waiting), ENTRIES_AT_ONCE))]
            entries = [entry for _, entry in sorted(due, key=lambda timed: timed[0])]  # a question before its answer
            if self._overflowed:
                self._overflowed = False
                entries.insert(0, Text(f"{'':{_INDENT}}Some lines are only in run.process.log.", NOTE))
            if entries:
                width = self.scrollable_content_region.width
                self.write(Text("\n").join(fold(entry, width, _INDENT) for entry in entries))
            if self._waiting:
                self._bell.set()
