"""WeChat's state and behaviour, the same on both systems."""

from dataclasses import dataclass, field
from typing import NamedTuple

from standins.desktop.machine import WECHAT, Machine

ME, NOTICE = "<me>", "<notice>"
TOKEN = "\ufffc"
PAGE = 30  # older messages load this many at a time
FOLDED = 3  # results that a section shows at first


class Message(NamedTuple):
    sender: str
    text: str
    picture: bool = False


class Outgoing(NamedTuple):
    chat: str
    text: str
    mentioned: tuple = ()


@dataclass(eq=False)
class Chat:
    name: str
    members: list | None = None  # None: a contact
    section: str = ""  # where the search lists it, if not under its kind
    messages: list = field(default_factory=list)
    draft: str = ""
    tokens: list = field(default_factory=list)
    app: object = field(default=None, repr=False)

    def say(self, sender, text, picture=False):
        self.messages.append(message := Message(sender, text, picture))
        if self.app.current is self:
            self.app.loaded += 1
            self.app.scrolled += self.height(message) if self.app.scrolled else 0
        self.app.changed()
        return self

    def height(self, message):
        if message.sender == NOTICE:
            return 40
        named = self.members is not None and message.sender != ME
        return 20 * named + (136 if message.picture else 56 + 20 * (len(message.text) // 60 + message.text.count("\n")))


class App(Machine):
    """Attributes that a test may set are the ways in which installs are known to differ or fail."""

    def __init__(self, system, language):
        super().__init__(system)
        self.language = language
        self.chats, self.sidebar, self.strangers, self.feed = [], [], set(), []
        self.sent, self.friend_requests, self.published = [], [], []
        self.touched = []  # the chats into whose box we put something

        self.running = self.logged_in = True
        self.tree_hidden = self.in_tray = self.minimised = self.second_account = False
        self.readable_only_in_front = self.in_another_space = self.ignores_activation = False
        self.ignores_focus = self.sends_with_ctrl_enter = self.input_method_eats_paste = False
        self.freezes_after_sending = False
        self.has_send_button = self.has_mention_popup = self.has_name_label = True
        self.stuck = set()  # controls that take no change
        self.moments_entry = "button"  # or "menu", or "discover"
        self.dark, self.scale, self.notch = False, 1.5 if system == "windows" else 2, 60
        self.blank_captures = False

        self.tab, self.current, self.detached = "chats", None, None
        self.windows = ["main"]  # the last has the keyboard
        self.focus, self.mention_filter = None, None
        self.scrolled = self.loaded = self.results_scrolled = self.feed_scrolled = 0
        self.query, self.shown_query, self.searching, self.unfolded = "", None, False, set()
        self.looked_up = self.form = self.composer = None
        self.picker_open = self.post_menu_open = False
        self._clicked = None, 0

    def add_chat(self, name, members=None, *, in_sidebar=True, section=""):
        self.chats.append(chat := Chat(name, members, section, app=self))
        self.sidebar += [chat] * in_sidebar
        self.changed()
        return chat

    def open(self, chat):
        self.current, self.tab, self.searching, self.query = chat, "chats", False, ""
        self.scrolled, self.loaded, self.mention_filter = 0, min(PAGE, len(chat.messages)), None
        self.focus = None if self.ignores_focus else "box"
        self.changed()

    def raise_window(self, window):
        self.windows = [*(other for other in self.windows if other != window), window]
        self.changed()

    def close_window(self, window):
        self.windows.remove(window)

    def activate(self, window=None, *, insisting=False):
        if insisting or not self.ignores_activation:
            self.front, self.in_another_space = WECHAT, False
            self.raise_window(window or self.windows[-1])

    # Interference

    def owner_clicks(self, chat, seconds=0.08):
        """The button goes down now, and WeChat acts when it comes up."""

        def release():
            self.owner_types()
            self.activate("main", insisting=True)
            self.open(chat)

        self.owner_moves_the_mouse()
        self.later(max(seconds, self.lag), release)  # input is queued, so what we have posted comes first

    def switch_unannounced(self, chat):
        """As if our process had stalled while the owner clicked."""
        self.sleep(self.lag)  # what we had already posted comes first
        self.raise_window("main")
        self.open(chat)

    def message_arrives(self, chat, text="新消息"):
        self.sidebar = [chat, *(other for other in self.sidebar if other is not chat)]
        chat.say(chat.members[0] if chat.members else chat.name, text)

    def popups_vanish(self):
        self.searching, self.mention_filter = False, None
        self.changed()

    # What input does

    def click_chat(self, chat, point):
        if self._clicked[0] == point and self.now - self._clicked[1] < 0.5:
            self.detached = chat
        self._clicked = point, self.now
        if chat is self.detached:
            self.searching = False
            self.raise_window("detached")
        else:
            self.open(chat)

    def write(self, field_name, text):
        self.changed()
        if field_name in self.stuck:
            return
        if field_name == "box":
            self.touched.append(self.current)
            self.current.draft, self.current.tokens, self.mention_filter = text.replace("\xa0", " "), [], None
        elif field_name == "search":
            self.query, self.searching, self.unfolded, self.results_scrolled = text, True, set(), 0
            self.later(0.4, lambda: setattr(self, "shown_query", text))  # until then the last results stay
        elif field_name == "composer":
            self.composer = text
        else:
            self.form[field_name] = text

    def type(self, text, *, pasted=False):
        if self.windows[-1] != "main" or self.focus != "box":
            self.strays.append(text)
            return
        self.touched.append(self.current)
        self.current.draft += text
        if self.mention_filter is not None:
            self.mention_filter += text
        elif text == "@" and not pasted and self.current.members is not None and self.has_mention_popup:
            self.mention_filter = ""

    def paste(self):
        text = self.clipboard.get(13, b"").decode("utf-16-le").partition("\0")[0]
        self.type("v" if self.input_method_eats_paste else text, pasted=True)

    def mention_choices(self):
        """The longest name comes first and is highlighted."""
        names = ["所有人", *self.current.members]
        broken = not self.mention_filter.isprintable() or " " in self.mention_filter
        return sorted((name for name in names if self.mention_filter in name and not broken), key=len, reverse=True)

    def pick(self, member):
        self.current.draft = self.current.draft.removesuffix("@" + self.mention_filter) + TOKEN
        self.current.tokens.append(member)
        self.mention_filter = None

    def enter(self):
        if self.windows[-1] == "detached":
            self.submit(self.detached)
        elif self.focus != "box" or self.windows[-1] != "main":
            self.strays.append("enter")
        elif self.mention_filter is not None and self.mention_choices():
            self.pick(self.mention_choices()[0])
        elif self.sends_with_ctrl_enter:
            self.current.draft += "\n"
        else:
            self.submit(self.current)

    def submit(self, chat):
        text = chat.draft
        for member in chat.tokens:
            text = text.replace(TOKEN, f"@{member}\u2005", 1)
        if text.strip():
            text = text.encode("utf-16-le")[:4000].decode("utf-16-le", "ignore")
            self.sent.append(Outgoing(chat.name, text, tuple(chat.tokens)))
            self.sidebar = [chat, *(other for other in self.sidebar if other is not chat)]
            chat.draft, chat.tokens = "", []
            chat.say(ME, text)
            if self.freezes_after_sending:
                self.freeze()

    def escape(self):
        if self.searching or self.mention_filter is not None:
            self.popups_vanish()
            self.query = ""
        elif self.system == "windows":
            self.in_tray = True
            self.another_app_comes_up()

    def scroll_messages(self, down):
        chat = self.current
        most = max(0, sum(map(chat.height, chat.messages[len(chat.messages) - self.loaded :])) - 480)
        self.scrolled = min(most, max(0, self.scrolled - down))
        if self.scrolled == most and down < 0:
            wanted = min(len(chat.messages), self.loaded + PAGE)
            self.later(0.7, lambda: self.current is chat and setattr(self, "loaded", max(self.loaded, wanted)))

    def results(self):
        """(section, its chats, whether more are folded away). A chat that is used most is listed twice."""
        found = [chat for chat in self.chats if self.shown_query.casefold() in chat.name.casefold()]
        found.sort(key=lambda chat: -len(chat.name))
        sections = {
            "most_used": [chat for chat in found if chat.section == "most_used" or chat is self.sidebar[0]],
            "contacts": [chat for chat in found if not chat.section and chat.members is None],
            "groups": [chat for chat in found if not chat.section and chat.members is not None],
            "official": [chat for chat in found if chat.section == "official"],
        }
        for section, chats in sections.items():
            if chats:
                folded = len(chats) > FOLDED and section not in self.unfolded
                yield section, chats[:FOLDED] if folded else chats, folded

    def look_up(self):
        wanted, self.searching = self.shown_query, False
        self.raise_window("add")
        self.later(1, lambda: setattr(self, "looked_up", wanted))

    def start_request(self):
        self.form = {"id": self.looked_up, "message": "我是阿远", "remark": "", "chats_only": False}
        self.form |= {"hide_my_posts": False, "hide_their_posts": True}  # as they were left last time
        self.raise_window("request")

    def choose(self, setting, value):
        if setting not in self.stuck:
            self.form[setting] = value

    def confirm_request(self):
        self.friend_requests.append(self.form)
        self.close_window("request")

    def toggle_moments(self):
        (self.close_window if "moments" in self.windows else self.raise_window)("moments")

    def press_post(self, how):
        if how == "click":
            self.picker_open = True
        elif how == "right":
            self.post_menu_open = True
        else:
            self.post_menu_open, self.composer = False, ""

    def publish(self):
        self.published.append(self.composer)
        self.later(1, lambda: setattr(self, "composer", None))
