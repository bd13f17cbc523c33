"""The table of groups, whose cursor is the selected group, and the picker."""

from datetime import datetime
from typing import ClassVar
from zoneinfo import ZoneInfo

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.coordinate import Coordinate
from textual.widgets import DataTable, Input, OptionList

from wechat_oracle.archive.decisions import Decision
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.policy import Policy
from wechat_oracle.chat.wording import one_line
from wechat_oracle.service.overview import Standing
from wechat_oracle.tui.colours import BAD, FAINT, GOOD, NOTE
from wechat_oracle.tui.dialog import Box, Dialog

_WIDTHS = {"Group": 16, "Mode": 6, "Messages": 9, "Tokens": 6}
_AROUND = 2 * (len(_WIDTHS) + 1) + 1  # padding and the scroll bar


class GroupTable(DataTable[Text]):
    def __init__(self, zone: ZoneInfo) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="renderable")
        self.standings: list[Standing] = []
        self._zone = zone
        self._cells: list[list[Text]] = []

    @property
    def selected(self) -> Standing | None:
        return self.standings[self.cursor_row] if self.standings else None

    def select(self, group: GroupKey | None) -> None:
        if group in (keys := self._keys()):
            self.move_cursor(row=keys.index(group))

    def show(self, standings: list[Standing]) -> None:
        """Rows keep their places. New ones go last, those where the bot speaks ahead of the rest."""
        selected, places = self.selected, {key: place for place, key in enumerate(self._keys())}
        self.standings = sorted(
            standings, key=lambda new: (places.get(new.group.key, len(places)), new.policy.mode == "record")
        )
        if self._keys() != list(places) or not self.columns:
            self._lay_out()
            self.select(selected.group.key if selected else None)
        for row, standing in enumerate(self.standings):
            for column, cell in enumerate(self._row(standing)):
                if cell != self._cells[row][column]:
                    self._cells[row][column] = cell
                    self.update_cell_at(Coordinate(row, column), cell)

    def on_resize(self) -> None:
        if self.columns and self.ordered_columns[-1].width != self._room():
            row = self.cursor_row
            self._lay_out()
            self.move_cursor(row=row)

    def _room(self) -> int:
        return max(13, self.size.width - sum(_WIDTHS.values()) - _AROUND)

    def _lay_out(self) -> None:
        self.clear(columns=True)
        for label, width in (_WIDTHS | {"Last decision": self._room()}).items():
            self.add_column(Text(label, justify="right" if label in ("Messages", "Tokens") else "left"), width=width)
        self._cells = [self._row(standing) for standing in self.standings]
        self.add_rows(self._cells)

    def _keys(self) -> list[GroupKey]:
        return [standing.group.key for standing in self.standings]

    def _row(self, standing: Standing) -> list[Text]:
        return [
            _fitted(Text(one_line(standing.group.name)), _WIDTHS["Group"]),
            Text.assemble(_mode(standing.policy)),
            Text(f"{standing.group.messages:,}", justify="right"),
            Text(_rounded(standing.tokens), justify="right"),
            _fitted(self._told(standing.decision) if standing.decision else Text(), self._room()),
        ]

    def _told(self, decision: Decision) -> Text:
        moment = datetime.fromtimestamp(decision.finished_at or decision.stored_at, self._zone)
        when = f"{moment:%H:%M}" if moment.date() == datetime.now(self._zone).date() else f"{moment:%m-%d}"
        colour = {"replied": GOOD, "failed": BAD, "gave_up": BAD, "over_budget": NOTE}.get(decision.outcome or "", "")
        reason = decision.reason[1]
        if decision.outcome and len(f"{when} {reason}") > self._room():
            reason = decision.outcome.replace("_", " ")
        return Text.assemble((f"{when} ", FAINT), (reason, colour))


class GroupPicker(Dialog[GroupKey]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", "Choose", key_display="↑↓", priority=True),
    ]

    def __init__(self, standings: list[Standing], selected: Standing) -> None:
        super().__init__("Select a group")
        self._all = self._listed = standings
        self._first = standings.index(selected)

    def body(self) -> ComposeResult:
        yield Box(placeholder="Part of a name")
        yield OptionList(*map(_option, self._all))

    def on_mount(self) -> None:
        self.query_one(OptionList).highlighted = self._first

    def on_input_changed(self, event: Input.Changed) -> None:
        wanted = event.value.strip().casefold()
        self._listed = [each for each in self._all if wanted in f"{each.group.name} {each.group.id}".casefold()]
        self.query_one(OptionList).set_options(map(_option, self._listed)).action_first()

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _pick(self) -> None:
        if (index := self.query_one(OptionList).highlighted) is not None:
            self.dismiss(self._listed[index].group.key)


def _option(standing: Standing) -> Text:
    name = _fitted(Text(one_line(standing.group.name)), 40)
    name.align("left", 42)
    return Text.assemble(name, _mode(standing.policy), (f"{standing.group.messages:>12,} kept", FAINT))


def _mode(policy: Policy) -> tuple[str, str]:
    if policy.mode == "record":
        return "record", FAINT
    return ("paused", NOTE) if policy.paused else (f"{policy.mode:6}", GOOD)


def _rounded(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1e3:.0f}k" if tokens >= 1000 else str(tokens or "")


def _fitted(text: Text, width: int) -> Text:
    text.truncate(width, overflow="ellipsis")
    return text
