"""One look at WeChat's windows: where things are, and which state they show."""

import re
from functools import cached_property

from wechat_oracle.desktop.drivers.base import Element, Role
from wechat_oracle.desktop.errors import NotReadyError
from wechat_oracle.desktop.labels import Labels
from wechat_oracle.desktop.results import Chat
from wechat_oracle.desktop.states import State

SIDEBAR, SIDEBAR_ROW = "session_list", "session_item_"
SEARCH_RESULTS, SEARCH_ROW = "search_list", "search_item_"
MESSAGES, INPUT_BOX, MENTIONS = "chat_message_list", "chat_input_field", "chat_mention_list"
_MAIN_WINDOW_PARTS = ("main_window_main_splitter_view", SIDEBAR)


class Tree:
    """A window, or a part of one."""

    def __init__(self, root: Element, labels: Labels) -> None:
        self.root, self._labels = root, labels
        self.nodes = [root, *root.descendants()]
        self._by_id = {node.id: node for node in reversed(self.nodes)}

    def get(self, element_id: str) -> Element | None:
        return self._by_id.get(element_id)

    def all(self, role: Role, label: str = "") -> list[Element]:
        """Those with this role, and if a key of the labels is given, with one of its names."""
        return [node for node in self.nodes if node.role == role and (not label or node.name() in self._labels[label])]

    def one(self, role: Role, label: str = "") -> Element | None:
        found = self.all(role, label)
        return found[0] if len(found) == 1 else None

    def leftmost(self, role: Role, label: str) -> Element | None:
        """Tabs and the search box have namesakes further right."""
        showing = [(frame.left, node) for node in self.all(role, label) if not (frame := node.frame()).empty]
        return min(showing, key=lambda pair: pair[0])[1] if showing else None


class View:
    def __init__(self, windows: list[Element], labels: Labels) -> None:
        self.trees, self._labels = [Tree(window, labels) for window in windows], labels

    @cached_property
    def main(self) -> Tree:
        mains = [
            tree
            for tree in self.trees
            if tree.root.style == "mmui::MainWindow" or any(map(tree.get, _MAIN_WINDOW_PARTS))
        ]
        if len(mains) > 1:
            raise NotReadyError(State.SEVERAL)
        if mains:
            return mains[0]
        if any(map(_is_login, self.trees)):
            raise NotReadyError(State.LOGGED_OUT)
        # A detached chat or Moments can be all that is open.
        readable = any(node.id for tree in self.trees for node in tree.nodes[1:])
        raise NotReadyError(State.TREE_HIDDEN if self.trees and not readable else State.NO_WINDOW)

    def state(self) -> State:
        if not self.main.get(SIDEBAR):
            return State.OTHER_TAB if self.main.all("button", "chats_tab") else State.TREE_HIDDEN
        return State.READY if self.chat() else State.NO_CHAT_OPEN

    def anywhere(self, element_id: str) -> Element | None:
        return next(filter(None, (tree.get(element_id) for tree in self.trees)), None)

    def window(self, label: str, style: str) -> Tree | None:
        return next(
            (tree for tree in self.trees if tree.root.style == style or tree.root.name() in self._labels[label]), None
        )

    def chat(self) -> Chat | None:
        """The chat that the main window shows. The title is read anew at each call."""
        if label := self.main.get("current_chat_name_label"):
            count = self.main.get("current_chat_count_label")
            is_group = bool(count and count.name())
            return Chat(name, "group" if is_group else "contact") if (name := label.name()) else None
        if (line := self.main.get("big_title_line_h_view")) and (title := line.name()):
            name = re.sub(r"\s*[(（]\d+[)）]$", "", title)
            return Chat(name, "contact" if name == title else "group")
        return None

    def sidebar_rows(self) -> list[Element]:
        """Those in view: rows that have scrolled away linger in the tree."""
        if not (sidebar := self.main.get(SIDEBAR)):
            return []
        frame = sidebar.frame()
        return [row for row in sidebar.children() if row.id.startswith(SIDEBAR_ROW) and frame.shows(row.frame())]


def _is_login(tree: Tree) -> bool:
    return bool(
        tree.root.style == "mmui::LoginWindow"
        or tree.get("current_login_nick_name")
        or tree.all("button", "login_button")
    )
