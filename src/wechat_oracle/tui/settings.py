"""The settings that are changed while running. Saving writes `.env` and restarts the bot alone."""

import asyncio
from typing import ClassVar, NamedTuple, get_args

from loguru import logger
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.widgets import Input, Label, Select

from wechat_oracle.chat.policy import Mode
from wechat_oracle.chat.wording import one_line, shorten
from wechat_oracle.service.overview import Standing
from wechat_oracle.service.runner import Runner
from wechat_oracle.service.settings import env_file
from wechat_oracle.tui.dialog import Dialog, reporting


class Field(NamedTuple):
    label: str
    hint: str
    choices: tuple[str, ...] = ()


_FIELDS = {
    "bot_name": Field("Bot's name", "wakes it after an @"),
    "agent_backend": Field("Agent backend", "", ("native", "openclaw")),
    "llm_model": Field("Model", "for native"),
    "openclaw_agent_id": Field("OpenClaw agent", "for openclaw"),
    "agent_proactive_mode": Field("Uninvited replies", "in join groups", ("off", "reactive", "proactive")),
    "agent_base_probability": Field("Wake-up chance", "from 0 to 1, per message"),
    "reply_mention_policy": Field("@ the asker", "explicit: when asked", ("explicit", "always", "never")),
}


class SettingsDialog(Dialog[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", "Save"),
        Binding("tab", "app.focus_next", "Next"),
    ]

    def __init__(self, runner: Runner, selected: Standing | None) -> None:
        super().__init__("Settings")
        self._runner, self._selected = runner, selected
        self._fields = dict(_FIELDS)
        self._before = {name: str(getattr(runner.settings, name)) for name in _FIELDS}
        self._before["agent_proactive_mode"] = runner.settings.agent_proactive_mode or "reactive"
        if selected:
            where = f"in {shorten(one_line(selected.group.name), 10)}"
            self._fields["mode"], self._before["mode"] = Field("Mode", where, get_args(Mode)), selected.policy.mode

    def body(self) -> ComposeResult:
        with Grid():
            for name, (label, hint, choices) in self._fields.items():
                yield Label(label)
                if choices:
                    options = [(choice, choice) for choice in choices]
                    yield Select(options, value=self._before[name], allow_blank=False, compact=True, id=name)
                else:
                    yield Input(self._before[name], compact=True, id=name)
                yield Label(Text(hint), classes="hint")

    async def on_input_submitted(self) -> None:
        await self.action_save()

    async def action_save(self) -> None:
        values = {name: self._value(name) for name in self._fields}
        changed = {name: value for name, value in values.items() if value != self._before[name]}
        if not values["bot_name"].lstrip("@＠"):
            self.report("The bot needs a name.")
            return
        with reporting(self.report):
            mode = changed.pop("mode", None)
            if changed:
                await self._apply({f"WO_{name.upper()}": value for name, value in changed.items()})
            if mode and self._selected:
                await asyncio.to_thread(self._runner.archive.policies.change, self._selected.group.key, mode=mode)
            self.dismiss()

    def _value(self, name: str) -> str:
        box = self.query_one(f"#{name}")
        assert isinstance(box, Input | Select)
        return str(box.value).strip()

    async def _apply(self, changes: dict[str, str]) -> None:
        settings = self._runner.settings
        if "WO_AGENT_PROACTIVE_MODE" in changes and not settings.default_group_mode:
            # Once it is set, the bot would otherwise join in everywhere.
            changes["WO_DEFAULT_GROUP_MODE"] = settings.default_policy.mode
        self._runner.apply(await asyncio.to_thread(env_file.save, changes))
        logger.info("Saved {} in .env", ", ".join(changes))
        for sentence in (overrides := env_file.overrides(changes)):
            logger.warning("{}", sentence)
            self.notify(sentence, severity="warning", timeout=15, markup=False)
        if not overrides:
            self.notify("Saved, and in force.")
