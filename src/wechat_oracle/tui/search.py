"""Searching the archive, with the chosen hit shown among its neighbours."""

import asyncio
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, RichLog

from wechat_oracle.chat.filters import split_filters
from wechat_oracle.chat.ids import GroupId
from wechat_oracle.chat.matching import matching_part, matching_spans
from wechat_oracle.chat.message import Audience, Group, Hit, Message
from wechat_oracle.chat.wording import Wording, one_line, shorten
from wechat_oracle.service.runner import Runner
from wechat_oracle.tui.colours import FAINT, MATCH, NAME, NOTE
from wechat_oracle.tui.dialog import Box, Dialog, reporting
from wechat_oracle.tui.folding import fold

LIMIT, NEIGHBOURS = 50, 10


class SearchDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", "Choose", key_display="↑↓", priority=True),
        Binding("ctrl+g", "toggle_scope", "Every group / the selected one"),
    ]

    def __init__(self, runner: Runner, group: Group) -> None:
        super().__init__("Search")
        self._archive, self._group = runner.archive, group
        self._wording = Wording(runner.settings.zone, runner.settings.language)
        self._box = Box(placeholder="Words, and filters such as from:林岚 since:上周 type:link")
        self._list, self._around = OptionList(), RichLog(min_width=20, auto_scroll=False)
        self._around.border_title = "Around it"
        self._everywhere = True
        self._words = ""
        self._hits: list[Hit] = []
        self._groups: dict[GroupId, Group] = {}

    @property
    def _scope(self) -> str:
        return "every group" if self._everywhere else self._group.name

    def body(self) -> ComposeResult:
        yield from (self._box, self._list, self._around)

    def action_toggle_scope(self) -> None:
        self._everywhere = not self._everywhere
        self._search()

    def on_mount(self) -> None:
        self._search()

    def on_input_submitted(self) -> None:
        self._search()

    @work(exclusive=True, group="search")
    async def _search(self) -> None:
        self.tell(f"Searching {self._scope}.")
        if not self._box.value.strip():
            return
        with reporting(self.report):
            words, filters = split_filters(self._box.value, self._archive.zone)
            groups = await asyncio.to_thread(self._archive.groups.all) if self._everywhere else [self._group]
            keys = [group.key for group in groups]
            hits = await asyncio.to_thread(self._archive.index.find, keys, words, filters, Audience.OWNER, LIMIT)
            self._words, self._hits, self._groups = words, hits, {group.id: group for group in groups}
            self._around.clear()
            self._list.set_options(self._option(hit.message) for hit in hits).action_first()
            found = f"The best {LIMIT}" if len(hits) == LIMIT else f"{len(hits) or 'Nothing'} found"
            self.tell(f"{found} in {self._scope}.")

    @work(exclusive=True, group="context")
    async def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        with reporting(self.report):
            hit = self._hits[event.option_index].message
            group = self._groups[hit.group_id]
            messages = await asyncio.to_thread(
                self._archive.messages.around, group.key, hit.msg_id, NEIGHBOURS, NEIGHBOURS, Audience.OWNER
            )
            log = self._around.clear()
            log.border_title = Text(f"{one_line(group.name)}, {self._wording.minute(hit.t)}")
            for message in messages:
                chosen = message.msg_id == hit.msg_id
                if chosen:
                    self.call_after_refresh(log.scroll_to, y=max(0, len(log.lines) - 2), animate=False)
                lead = f"{'›' if chosen else ' '} {self._wording.moment(message.t):%m-%d %H:%M} "
                line = Text.assemble((lead, NOTE if chosen else FAINT), self._said(message, 2000, marked=chosen))
                log.write(fold(line, log.scrollable_content_region.width, len(lead)))

    def _option(self, message: Message) -> Text:
        where = f"{shorten(one_line(self._groups[message.group_id].name), 6)} " * (len(self._groups) > 1)
        day = f"{self._wording.moment(message.t):%Y-%m-%d} "
        return Text.assemble((day, FAINT), (where, NAME), self._said(message, self.size.width // 2, marked=True))

    def _said(self, message: Message, width: int, *, marked: bool) -> Text:
        said = Text(self._wording.says(message, width, matching_part(message.text, self._words)))
        for start, end in matching_spans(said.plain, self._words) if marked else ():
            said.stylize(MATCH, start, end)
        return Text.assemble((f"{self._wording.sender(message)}: ", "bold"), ("(hidden) " * message.hidden, NOTE), said)
