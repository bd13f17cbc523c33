"""The application: it runs the recorder and the bot for as long as it is open."""

import asyncio
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.worker import Worker, WorkerState

from wechat_oracle.service.runner import Runner
from wechat_oracle.tui.home import Home


class Terminal(App[BaseException]):
    """Its result is the error that ended it, if any."""

    TITLE = "WeChat Oracle"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self.runner = runner
        self.theme = "nord"

    def get_default_screen(self) -> Home:
        return Home(self.runner)

    def on_ready(self) -> None:
        asyncio.get_running_loop().set_task_factory(None)  # Textual makes tasks eager, which the bot's never are
        self.run_worker(self.runner.run(), exit_on_error=False)

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR:
            self.exit(event.worker.error)


def run_with_ui(runner: Runner) -> None:
    if error := asyncio.run(Terminal(runner).run_async()):
        raise error
