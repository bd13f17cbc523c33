"""The tree that WeChat's state shows as. The main window's nesting, roles and ids come from the sample trees."""

import json
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from standins.desktop.app import NOTICE
from standins.desktop.machine import WECHAT
from standins.desktop.words import WORDS

SAMPLES = Path(__file__).parents[2] / "samples" / "desktop"
# Frames are left, top, width and height, in points.
MAIN, SIDEBAR, MESSAGES = (100, 100, 1000, 700), (160, 160, 240, 400), (400, 160, 700, 480)
RESULTS, FEED = (160, 150, 368, 330), (1120, 150, 400, 500)
ROLES = {
    "window": ("WindowControl", "AXWindow"),
    "button": ("ButtonControl", "AXButton"),
    "edit": ("EditControl", "AXTextArea"),
    "text": ("TextControl", "AXStaticText"),
    "row": ("ListItemControl", "AXStaticText"),
    "list": ("ListControl", "AXList"),
    "checkbox": ("CheckBoxControl", "AXCheckBox"),
    "sheet": ("GroupControl", "AXSheet"),
    "menu_item": ("MenuItemControl", "AXMenuItem"),
}


@dataclass(slots=True)
class Node:
    key: str  # a handle holds this, and is stale once no node has it
    role: str
    frame: tuple | None = None
    title: str = ""
    id: str = ""
    cls: str = ""
    value: object = None
    field_name: str = ""
    selected: bool | None = None
    click: object = None
    scroll: object = None
    children: list = field(default_factory=list)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def holds(self, point):
        if not self.frame:
            return False
        left, top, width, height = self.frame
        return left <= point[0] < left + width and top <= point[1] < top + height


@cache
def sample(name):
    tree = json.loads((SAMPLES / f"{name}.json").read_text(encoding="utf-8"))
    return tree["children"][0] if name.startswith("macos") else tree


def message_rows(app):
    """(message, top, height) of those that are loaded."""
    chat = app.current
    loaded = chat.messages[len(chat.messages) - app.loaded :]
    top = MESSAGES[1] + min(0, MESSAGES[3] - sum(map(chat.height, loaded))) + app.scrolled
    for message in loaded:
        yield message, top, (height := chat.height(message))
        top += height


def in_view(frame, top, height):
    return top < frame[1] + frame[3] and top + height > frame[1]


class Layout:
    def __init__(self, app):
        self.app, self.mac = app, app.system == "macos"
        self.windows = {}
        if app.running and not app.logged_in:
            self.windows["login"] = self._window("login", MAIN, "app", "LoginWindow", [self._button("log_in", None)])
        elif app.running:
            self.windows = {name: getattr(self, f"_{name}")() for name in app.windows}
            if app.second_account:
                self.windows["second"] = self._grow(sample(self._main_sample), "second")
            if app.searching:
                self._add_search_popup()
        self.nodes = {node.key: node for window in self.windows.values() for node in window.walk()}

    def at(self, point, ability):
        """The window under a point, and the node there that can take a `click` or a `scroll`."""
        for name, window in reversed(self.windows.items()):
            if window.holds(point):
                able = [node for node in window.walk() if getattr(node, ability) and node.holds(point)]
                return name, able[-1] if able else None
        return None, None

    def _word(self, key):
        return WORDS[key][self.app.language == "zh"]

    def _node(self, key, role, frame=None, title="", **more):
        if self.mac:
            more.pop("cls", None)
        return Node(key, ROLES[role][self.mac], frame, title, **more)

    def _window(self, key, frame, word, cls, children):
        return self._node(key, "window", frame, self._word(word), cls=f"mmui::{cls}", children=children)

    def _button(self, word, frame, click=None, key="", **more):
        return self._node(key or f"button {word}", "button", frame, self._word(word), click=click, **more)

    def _set(self, name, value):
        return lambda *_: setattr(self.app, name, value)

    # The main window

    @property
    def _main_sample(self):
        return "macos-main-en" if self.mac else "windows-main-zh"

    def _main(self):
        app = self.app
        hidden = app.tree_hidden or (app.readable_only_in_front and app.front != WECHAT)
        window = self._grow(sample(f"{app.system}-hidden" if hidden else self._main_sample), "main")
        window.title, window.frame = self._word("app"), MAIN
        if not self.mac and app.mention_filter is not None and app.mention_choices():
            window.children.append(self._mention_popup())
        return window

    def _grow(self, spec, key):
        app, chat = self.app, self.app.current
        node = Node(key, spec["role"], id=spec.get("id", ""), cls=spec.get("class", spec.get("subrole", "")))
        name = node.id.rpartition(".")[2] or spec.get("title", "")
        if name == "MentionPopover" or (spec["role"].endswith(("Button", "ButtonControl")) and name in _TABS):
            return None
        if name in _CHAT_PARTS:
            if not chat or app.tab != "chats":
                return None
            node.key += f" {id(chat)}" * self.mac  # a Mac rebuilds these for each chat
        if name == "session_list":
            return self._sidebar(node) if app.tab == "chats" else None
        if name == "chat_message_list":
            return self._messages(node)
        if name in ("Search", "搜索"):
            node.title, node.frame, node.click = self._word("search"), (172, 120, 180, 26), self._set("focus", "search")
            node.value, node.field_name = app.query, "search"
        elif name == "chat_input_field":
            node.frame, node.click, node.title = (400, 676, 700, 80), self._set("focus", "box"), chat.name * self.mac
            node.value, node.field_name = chat.draft, "box"
        elif name in ("Send", "发送"):
            node.title, node.frame, node.click = self._word("send"), SEND_BUTTON, lambda *_: app.submit(chat)
            return node if app.has_send_button else None
        elif name in _TITLES:
            count = "" if chat.members is None else f"({len(chat.members) + 1})"
            words = (chat.name + count, chat.name, count)[_TITLES.index(name)]
            node.title, node.value = ("", words) if self.mac else (words, None)
            if not words or not (app.has_name_label or name == _TITLES[0]):
                return None
        children = (self._grow(child, f"{key}/{index}") for index, child in enumerate(spec.get("children", ())))
        node.children = [child for child in children if child]
        if name == ("main_window_main_splitter_view" if self.mac else "main_tabbar"):
            node.children += self._tabs(key)
        return node

    def _tabs(self, key):
        app = self.app
        tabs = {word: self._set("tab", tab) for word, tab in (("app", "chats"), ("contacts_tab", "contacts"))}
        tabs["discover"] = self._set("tab", "discover")
        if app.moments_entry == "button":
            tabs["moments"] = lambda *_: app.toggle_moments()
        buttons = [
            self._button(word, (110, 200 + 50 * index, 40, 40), click, f"{key} {word}")
            for index, (word, click) in enumerate(tabs.items())
        ]
        if app.tab == "discover":
            buttons.append(self._button("moments", (170, 170, 200, 40), lambda *_: app.toggle_moments()))
        return buttons

    def _sidebar(self, node):
        app, node.frame = self.app, SIDEBAR
        for index, chat in enumerate(app.sidebar[:8]):  # the sixth is cut off, and two more linger below it
            top, preview = SIDEBAR[1] + 68 * index, chat.messages[-1].text if chat.messages else ""
            row = self._node(f"{node.key} {index}", "row", (160, top, 240, 68), f"{chat.name}\n{preview}\n14:22\n")
            row.id, row.selected = f"session_item_{chat.name}", None if self.mac else chat is app.current
            row.click = (lambda _, point, chat=chat: app.click_chat(chat, point)) if index < 6 else None
            node.children.append(row)
        return node

    def _messages(self, node):
        node.frame, node.scroll = MESSAGES, self.app.scroll_messages
        for index, (message, top, height) in enumerate(message_rows(self.app)):
            if in_view(MESSAGES, top, height):
                key = f"{node.key} {index if self.mac else len(node.children)}"  # Windows recycles its cells
                row = self._node(key, "row", (400, top, 700, height), message.text)
                is_notice = message.sender == NOTICE
                if self.mac:
                    row.id = "" if is_notice else "chat_bubble_item_view"
                elif is_notice or message.picture:
                    row.cls = "mmui::ChatItemView" if is_notice else "mmui::ChatBubbleReferItemView"
                else:
                    row.cls, row.id = "mmui::ChatTextItemView", "list.qt_scrollarea_viewport.chat_bubble_item_view"
                node.children.append(row)
            elif self.mac:
                node.children.append(self._node(f"{node.key} {index}", "row", (400, 160, 0, 0), id="virtual_cell"))
        if not self.mac:
            lingering = self._node("stale", "row", (400, 20, 700, 76), "视口之外", cls="mmui::ChatTextItemView")
            node.children = [lingering, *reversed(node.children)]
        return node

    def _mention_popup(self):
        app = self.app
        items = [
            self._node(f"mention {index}", "row", (420, 470 + 34 * index, 200, 34), name, selected=index == 0)
            for index, name in enumerate(app.mention_choices()[:6])
        ]
        for item in items:
            item.click = lambda *_, name=item.title: app.pick(name)
        listing = self._node("mentions", "list", (420, 470, 200, 204), id="chat_mention_list", children=items)
        return self._node("mention popup", "window", id="MentionPopover", cls="mmui::XPopover", children=[listing])

    def _add_search_popup(self):
        app, rows = self.app, []  # each is (title, id, click)
        if app.shown_query is None:
            rows.append((self._word("recent"), "", None))
        else:
            for section, chats, folded in app.results():
                rows.append((self._word(section), "", None))
                rows += [(chat.name, f"search_item_{chat.name}", partial(self._open, chat)) for chat in chats]
                rows += [(self._word("view_all"), "", lambda *_, section=section: app.unfolded.add(section))] * folded
            rows.append((self._word("look_up") + app.shown_query, "", lambda *_: app.look_up()))
            rows.append((self._word("web"), "", None))
            rows.append((app.shown_query, "", lambda *_: app.strays.append("a web search")))
        heights = [56 if row_id else 30 for _, row_id, _ in rows]
        listing = self._list("results", RESULTS, "search_list", "results_scrolled", rows, heights)
        popup = self._node("search", "window", RESULTS, cls="mmui::SearchContentPopover", children=[listing])
        if self.mac:
            self.windows["search"] = popup
        else:
            self.windows["main"].children.append(popup)

    def _open(self, chat, _, point):
        self.app.click_chat(chat, point)

    def _list(self, key, frame, list_id, offset, rows, heights):
        def scroll(down):
            setattr(self.app, offset, max(0, min(sum(heights) - frame[3], getattr(self.app, offset) + down)))

        listing = self._node(key, "list", frame, id=list_id, scroll=scroll, click=lambda *_: None)
        top = frame[1] - getattr(self.app, offset)
        for (title, row_id, click), height in zip(rows, heights, strict=True):
            if in_view(frame, top, height):
                place = (frame[0], top, frame[2], height)
                row = self._node(f"{key} {len(listing.children)}", "row", place, title, id=row_id, click=click)
                listing.children.append(row)
            top += height
        return listing

    # Its other windows

    def _detached(self):
        chat = self.app.detached
        name = self._node("detached name", "text", None, chat.name, id="current_chat_name_label")
        box = self._node("detached box", "edit", (1200, 700, 300, 80), id="chat_input_field", value=chat.draft)
        frame = (1200, 100, 300, 700)
        return self._node("detached", "window", frame, chat.name, cls="mmui::ChatSingleWindow", children=[name, box])

    def _add(self):
        app, children = self.app, []
        if app.looked_up in app.strangers:
            button = self._button("add", (1200, 300, 160, 30), lambda *_: app.start_request(), id="add_friend_button")
            children = [self._node("card", "text", (1200, 200, 160, 30), app.looked_up), button]
        elif app.looked_up:
            children = [self._node("card", "text", (1200, 200, 160, 30), self._word("unknown"))]
        return self._window("add", (1150, 100, 300, 300), "add_window", "AddFriendWindow", children)

    def _request(self):
        app, form = self.app, self.app.form
        children = [
            self._node(name, "edit", (1200, top, 200, 40), self._word(name), value=form[name], field_name=name)
            for name, top in (("message", 130), ("remark", 180))
        ]
        for word, top in (("all", 240), ("chats_only", 270)):
            choose = partial(app.choose, "chats_only", word == "chats_only")
            children.append(
                self._node(f"radio {word}", "button", (1170, top + 2, 16, 16), click=lambda *_, c=choose: c())
            )
            children.append(self._node(word, "text", (1200, top, 200, 20), self._word(word)))
        for name, top in () if form["chats_only"] else (("hide_my_posts", 310), ("hide_their_posts", 350)):
            box = self._node(name, "checkbox", (1380, top, 40, 20), self._word(name), value=int(form[name]))
            box.click = lambda *_, name=name: app.choose(name, not form[name])
            children.append(box)
        children.append(self._button("ok", (1200, 420, 80, 30), lambda *_: app.confirm_request()))
        children.append(self._button("cancel", (1300, 420, 80, 30), lambda *_: app.close_window("request")))
        return self._window("request", (1150, 100, 300, 400), "request_window", "VerifyFriendWindow", children)

    def _moments(self):
        app = self.app
        rows, heights = [(text, "", None) for text in app.feed], [90 + len(text) % 40 for text in app.feed]
        children = [
            self._button("post", (1130, 110, 30, 30), lambda how, _: app.press_post(how)),
            self._button("refresh", (1170, 110, 30, 30)),
            self._list("feed", FEED, "sns_list", "feed_scrolled", rows, heights),
        ]
        if app.picker_open:
            children.append(self._node("picker", "sheet", id="open-panel", children=[self._node("file name", "edit")]))
        if app.post_menu_open:
            item = self._node("text post", "menu_item", (1130, 170, 120, 30), self._word("text_post"))
            item.click = lambda *_: app.press_post("hold")
            children.append(item)
        if app.composer is not None:
            area = self._node("composer", "edit", (1150, 200, 340, 200), value=app.composer, field_name="composer")
            post = self._button("post", (1400, 420, 80, 30), lambda *_: app.publish(), "publish")
            children.append(
                self._node("sheet", "sheet", id="" if self.mac else "SnsPublishPanel", children=[area, post])
            )
        return self._window("moments", (1120, 100, 400, 560), "moments", "SNSWindow", children)


SEND_BUTTON = (1020, 762, 64, 28)
_TABS = ("WeChat", "Contacts", "Discover", "微信", "通讯录")
_TITLES = ("big_title_line_h_view", "current_chat_name_label", "current_chat_count_label")
_CHAT_PARTS = (*_TITLES, "chat_message_list", "chat_input_field", "Send", "发送")
