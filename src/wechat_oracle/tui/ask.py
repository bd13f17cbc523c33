"""Asking the agent about the selected group. Nothing is sent to WeChat."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import RichLog

from wechat_oracle.agent.memory.documents import printable
from wechat_oracle.bot.reply import plain
from wechat_oracle.chat.message import Group
from wechat_oracle.chat.wording import Wording, one_line, shorten
from wechat_oracle.service.asking import ask_locally
from wechat_oracle.service.runner import Runner
from wechat_oracle.tui.colours import FAINT, NAME, NOTE
from wechat_oracle.tui.dialog import Box, Dialog, reporting
from wechat_oracle.tui.folding import fold


class AskDialog(Dialog[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "scroll_by(-3)", show=False, priority=True),
        Binding("down", "scroll_by(3)", "Scroll", key_display="↑↓", priority=True),
    ]

    def __init__(self, runner: Runner, group: Group, *, write: bool) -> None:
        super().__init__(f"Ask about {group.name} ({'may write memory' if write else 'read-only'})")
        self._runner, self._group, self._may_write = runner, group, write
        self._answers, self._question = RichLog(min_width=20), Box(placeholder="Your question")
        self._answers.can_focus = False
        self._asking = False

    def body(self) -> ComposeResult:
        yield from (self._answers, self._question)

    def on_mount(self) -> None:
        self.tell("Only you see the answer. Nothing is sent to the group.")

    def action_scroll_by(self, lines: int) -> None:
        self._answers.scroll_relative(y=lines, animate=False)

    def on_input_submitted(self) -> None:
        if (words := self._question.value.strip()) and not self._asking:
            self._asking = True
            self._ask(words)

    @work
    async def _ask(self, words: str) -> None:
        settings = self._runner.settings
        if self._answers.lines:
            self._answers.write("")
        self._show(Text(f"› {one_line(words)}", f"bold {NAME}"))
        self.tell("Thinking… Esc gives up.", NOTE)
        with reporting(self.report):
            answer = await ask_locally(
                *(settings, self._runner.archive, self._group.key, words),
                write=self._may_write,
                on_tool=lambda step: self._show(Text(shorten(one_line(f"· {step}"), 120), FAINT)),
            )
            self._question.clear()  # after a failure it stays, to be asked again
            self.tell("" if answer else "The model had nothing to say.")
            if answer:
                self._show(Text(f"\n{printable(plain(answer.text))}"), indent=0)
                if answer.sources:
                    self._show(Text("\nSources", f"bold {FAINT}"), indent=0)
                for source in answer.sources:
                    self._show(Text(Wording(settings.zone, settings.language).line(source, 160), FAINT))
        self._asking = False

    def _show(self, text: Text, indent: int = 2) -> None:
        self._answers.write(fold(text, self._answers.scrollable_content_region.width, indent))
