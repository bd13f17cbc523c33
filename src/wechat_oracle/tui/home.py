"""The main screen: status and groups fixed on top, the live log below, and the keys."""

import asyncio
import time
from functools import partial
from typing import ClassVar

from loguru import logger
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from wechat_oracle.archive.activity import Activity
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording, one_line
from wechat_oracle.service.jobs import keep_running
from wechat_oracle.service.logs import start_logging
from wechat_oracle.service.overview import Overview, Standing, overview_of
from wechat_oracle.service.runner import Runner, ring_on_commits
from wechat_oracle.tui.ask import AskDialog
from wechat_oracle.tui.dialog import reporting
from wechat_oracle.tui.groups import GroupPicker, GroupTable
from wechat_oracle.tui.live_log import LiveLog
from wechat_oracle.tui.memory import MemoryDialog
from wechat_oracle.tui.search import SearchDialog
from wechat_oracle.tui.settings import SettingsDialog
from wechat_oracle.tui.status import Status
from wechat_oracle.waiting import doze

LOOK_SECONDS = 2
REST_SECONDS = 0.25  # between redraws in a burst
STALE_SECONDS = 60  # midnight passes without a commit
MESSAGES_AT_ONCE = 20
FRESH_SECONDS = 86_400  # an older message came by import


class Home(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("g", "pick", "Group"),
        Binding("a", "ask", "Ask"),
        Binding("w", "toggle_write", "Write"),
        Binding("m", "memory", "Memory"),
        Binding("slash", "search", "Search", key_display="/"),
        Binding("p", "pause", "Pause"),
        Binding("P", "pause_all", show=False),
        Binding("c", "settings", "Settings"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._status, self._table = Status(runner), GroupTable(runner.settings.zone)
        self._live_log = LiveLog(runner.settings.zone)
        self._changed = asyncio.Event()
        self._last_shown = MsgId(0)

    def compose(self) -> ComposeResult:
        yield from (self._status, self._table, self._live_log, Footer())

    def on_mount(self) -> None:
        settings = self._runner.settings
        start_logging(settings.log_level, settings.data_dir, "run", self._live_log.sink)
        self.run_worker(keep_running(partial(ring_on_commits, self._runner.archive, self._changed.set, LOOK_SECONDS)))
        self.run_worker(keep_running(self._follow))
        self._runner.listeners.append(self._changed.set)
        self.set_interval(LOOK_SECONDS, self._status.redraw)

    async def _follow(self) -> None:
        while True:
            self._changed.clear()
            overview, arrived = await asyncio.to_thread(self._read)
            self._table.show(overview.groups)
            self._status.overview = overview
            self._show_selection()
            self._live_log.names = {standing.group.id: standing.group.name for standing in overview.groups}
            wording = Wording(self._runner.settings.zone, self._runner.settings.language)
            for message in arrived:
                self._live_log.chat(message, wording)
            await asyncio.sleep(REST_SECONDS)
            await doze(self._changed, STALE_SECONDS)

    def _read(self) -> tuple[Overview, list[Message]]:
        archive = self._runner.archive
        overview = overview_of(self._runner.settings, archive)
        ids = Activity(archive.db).newest(self._last_shown, MESSAGES_AT_ONCE)
        arrived = archive.messages.load(ids, Audience.OWNER)
        self._last_shown = max(ids, default=self._last_shown)
        return overview, [message for message in arrived if message.t > time.time() - FRESH_SECONDS]

    def on_data_table_row_highlighted(self) -> None:
        self._show_selection()

    def _show_selection(self) -> None:
        self._status.selected = self._table.selected
        self._status.redraw()

    def _selected(self) -> Standing | None:
        if not self._table.selected:
            self.notify("There are no groups yet.", severity="warning")
        return self._table.selected

    def action_pick(self) -> None:
        if selected := self._selected():
            self.app.push_screen(GroupPicker(self._table.standings, selected), self._table.select)

    def action_ask(self) -> None:
        if selected := self._selected():
            self.app.push_screen(AskDialog(self._runner, selected.group, write=self._status.may_write))

    def action_toggle_write(self) -> None:
        self._status.may_write = not self._status.may_write
        self._status.redraw()

    def action_memory(self) -> None:
        if selected := self._selected():
            self.app.push_screen(MemoryDialog(self._runner, selected.group))

    def action_search(self) -> None:
        if selected := self._selected():
            self.app.push_screen(SearchDialog(self._runner, selected.group))

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog(self._runner, self._table.selected), lambda _: self._changed.set())

    def action_pause(self) -> None:
        if selected := self._selected():
            self._toggle_pause([selected], one_line(selected.group.name))

    def action_pause_all(self) -> None:
        if self._selected():
            self._toggle_pause(self._table.standings, "every group")

    @work
    async def _toggle_pause(self, standings: list[Standing], where: str) -> None:
        archive, groups = self._runner.archive, [each.group.key for each in standings]
        speaking = [each.group.key for each in standings if each.policy.mode != "record"]

        def toggle() -> bool:
            with archive.db.write():
                paused = not all(archive.policies.decided(group).get("paused") for group in speaking or groups)
                for group in groups:
                    archive.policies.change(group, paused=paused or None)
            return paused

        with reporting(self.report):
            paused = await asyncio.to_thread(toggle)
            told = "Paused in {}; recording goes on. p switches one group, Shift+P all." if paused else "Resumed in {}."
            logger.info(told, where)
            self._changed.set()

    def report(self, problem: str) -> None:
        self.notify(problem, severity="error", markup=False)
