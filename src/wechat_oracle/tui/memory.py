"""Editing a group's two documents. An edit never replaces a version that the editor has not shown."""

import asyncio
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from wechat_oracle.agent.memory.documents import printable
from wechat_oracle.archive.memory import Document
from wechat_oracle.chat.message import Group
from wechat_oracle.errors import UserError
from wechat_oracle.service.minds import build_mind
from wechat_oracle.service.runner import Runner
from wechat_oracle.tui.colours import NOTE
from wechat_oracle.tui.dialog import Dialog, reporting

_ABOUT: dict[Document, str] = {
    "group_memory": "what the bot knows, a fact to a line",
    "persona_drift": "how it behaves here",
}


class Editor(TextArea):
    def __init__(self, document: Document) -> None:
        super().__init__(id=document, read_only=True, highlight_cursor_line=False)
        self.name_of_document = document
        self.stored = ""
        self.border_title = f"{document}: {_ABOUT[document]}"

    @property
    def edited(self) -> bool:
        return self.text != printable(self.stored)

    def open(self, stored: str) -> None:
        self.stored, self.text, self.read_only = stored, printable(stored), False


class MemoryDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", "Save"),
        Binding("escape", "close", "Close", priority=True),
        Binding("tab", "app.focus_next", "Next box"),
    ]

    def __init__(self, runner: Runner, group: Group) -> None:
        super().__init__(f"Memory of {group.name}")
        self._documents, self._group = build_mind(runner.settings, runner.archive).documents, group.key
        self._editors = [Editor(document) for document in _ABOUT]
        self._unsaved = TextArea(id="unsaved", read_only=True, highlight_cursor_line=False)
        self._unsaved.border_title = "Your edit, not saved: copy from here"
        self._warned = False

    def body(self) -> ComposeResult:
        yield from (*self._editors, self._unsaved)

    @work
    async def on_mount(self) -> None:
        with reporting(self.report):
            for editor in self._editors:
                editor.open(await self._current(editor))

    def on_text_area_changed(self) -> None:
        self._warned = False

    def action_close(self) -> None:
        if any(editor.edited for editor in self._editors) and not self._warned:
            self._warned = True
            self.tell("Not saved. Ctrl+S saves; Esc again throws the edit away.", NOTE)
        else:
            self.dismiss()

    async def action_save(self) -> None:
        with reporting(self.report):
            edited = [editor for editor in self._editors if editor.edited]
            if all([await self._save(editor) for editor in edited]) and (edited or not self._unsaved.display):
                if edited:
                    self.notify("Memory saved.")
                self.dismiss()

    async def _save(self, editor: Editor) -> bool:
        document, text = editor.name_of_document, editor.text
        try:
            await asyncio.to_thread(self._documents.edit, self._group, document, text, was=editor.stored)
        except UserError:
            if (newer := await self._current(editor)) == editor.stored:
                raise
            self._unsaved.text = "\n\n".join(filter(None, [self._unsaved.text, text]))
            self._unsaved.display = True
            editor.open(newer)
            self.tell(f"Not saved: {document} changed meanwhile. It now shows the newer version.", NOTE)
            return False
        editor.open(await self._current(editor))
        return True

    async def _current(self, editor: Editor) -> str:
        return await asyncio.to_thread(self._documents.versions.current, self._group, editor.name_of_document)
