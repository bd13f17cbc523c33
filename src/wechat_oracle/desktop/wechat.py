"""Desktop WeChat, for any thread of any of our programs. One operation at a time has the window."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from wechat_oracle.desktop.allowance import DAY, MINUTE, Allowance
from wechat_oracle.desktop.drivers import attach
from wechat_oracle.desktop.dump import Node, masked_tree
from wechat_oracle.desktop.errors import DesktopError, NotNowError, NotReadyError, stage
from wechat_oracle.desktop.flows import contacts, moments
from wechat_oracle.desktop.flows.input_box import InputBox
from wechat_oracle.desktop.flows.opening import open_chat
from wechat_oracle.desktop.flows.sending import Letter, Sender
from wechat_oracle.desktop.folder import state_folder
from wechat_oracle.desktop.hand import Hand, Trail, now
from wechat_oracle.desktop.labels import load_labels
from wechat_oracle.desktop.leftovers import Leftovers
from wechat_oracle.desktop.names import Archived, ReadName, with_names
from wechat_oracle.desktop.results import Chat, FriendRequest, History, Kind, Moment, Sent
from wechat_oracle.desktop.states import State
from wechat_oracle.desktop.visit import visit

MAX_UNITS, MAX_NAME_UNITS = 2000, 200  # of UTF-16. WeChat drops the rest of a longer message
MAX_MESSAGES, MAX_MOMENTS = 1000, 100
FRIEND_REQUESTS_A_DAY, MOMENTS_A_DAY = 10, 5
LOCK_SECONDS, FLOW_SECONDS, READING_SECONDS, GRACE_SECONDS = 30, 120, 900, 30


# UI Automation belongs to the thread that first used it.
_window_thread = ThreadPoolExecutor(1, "wechat-window")


class WeChat:
    def __init__(
        self,
        folder: Path | None = None,
        *,
        per_minute: int = 10,
        idle_seconds: float = 0,
        read_name: ReadName | None = None,
        sender: Sender | None = None,
    ) -> None:
        """The account may send twice `per_minute`. With `idle_seconds`, work gives way to the keyboard and mouse."""
        self._folder, self._per_minute, self._idle_seconds = folder, per_minute, idle_seconds
        self._read_name, self._sender, self._trail = read_name, sender or Sender(), Trail()

    def check(self, *, prompt: bool = False) -> State:
        """Clicks and types nothing. With `prompt`, a Mac asks for the permissions that are missing."""

        def examine(hand: Hand) -> State:
            if not hand.driver.hides_when_behind:
                return hand.look().state()
            with visit(hand):
                return hand.look().state()

        try:
            if prompt:
                _window_thread.submit(lambda: attach().ask_for_permissions()).result()
            return self._run(examine, asked=True)
        except NotReadyError as error:
            return error.state

    def dump(self) -> list[Node]:
        return self._run(
            lambda hand: [masked_tree(window, hand.labels) for window in hand.driver.windows()], asked=True
        )

    def open_chat(self, name: str, kind: Kind | None = None) -> Chat:
        _require_name(name, "chat's name")
        return self._visit(lambda hand: open_chat(hand, name, kind))

    def fetch_messages(
        self, name: str, last_n: int = 50, kind: Kind | None = None, archived: Archived | None = None
    ) -> History:
        from wechat_oracle.desktop.flows.history import read_history  # brings numpy

        _require_name(name, "chat's name")
        _require_count(last_n, MAX_MESSAGES)
        history, strips = self._visit(
            lambda hand: read_history(hand, open_chat(hand, name, kind), last_n), READING_SECONDS
        )
        if history.chat.kind == "contact":
            return history
        kept = archived(history.chat, 2 * last_n + 20) if archived else ()
        return history._replace(lines=with_names(history.lines, kept, strips, self._read_name))

    def send(
        self,
        name: str,
        text: str,
        kind: Kind | None = None,
        *,
        mention: str = "",
        ours: Iterable[str] = (),
        before_enter: Callable[[], None] = lambda: None,
    ) -> Sent:
        """A DesktopError means that nothing was sent. Text that is `ours` is cleared from the box; a draft is not."""
        letter, committed = Letter(text, mention), Event()
        _require_name(name, "chat's name")
        _require_text(letter.plain if text.strip() else "", "message")
        allowance = self._allowance("messages", 2 * self._per_minute, MINUTE)

        def commit() -> None:
            committed.set()
            before_enter()
            allowance.spend()

        def send(hand: Hand) -> Sent:
            chat = self._sender.open(hand, name, kind)
            box = InputBox(hand, chat, Leftovers(state_folder(self._folder), chat, ours))
            return self._sender.send(hand, box, letter, commit)

        try:
            return self._visit(send, allowance=allowance)
        except _HungError as error:
            if committed.is_set():
                return Sent("unconfirmed", str(error))
            raise

    def add_contact(self, request: FriendRequest) -> None:
        allowance = self._allowance("friend requests", FRIEND_REQUESTS_A_DAY, DAY)
        request = request._replace(wechat_id=request.wechat_id.strip())
        with stage("search_wechat_id"):
            _require_name(request.wechat_id, "WeChat ID")
            for what, text in (("request's message", request.message), ("remark", request.remark)):
                if text and text.strip():
                    _require_text(text, what, MAX_NAME_UNITS)
            self._visit(lambda hand: contacts.add_contact(hand, request, allowance.spend), allowance=allowance)

    def publish_moment(self, content: str, publish: bool = True) -> None:
        """Without `publish`, the composer is filled in and left open."""
        with stage("validate_input"):
            _require_text(content, "Moment")
        allowance = self._allowance("Moments", MOMENTS_A_DAY, DAY) if publish else None
        commit = allowance.spend if allowance else None
        with stage("editor_root"):
            self._visit(lambda hand: moments.publish_moment(hand, content, commit), allowance=allowance)

    def read_moments(self, name: str, last_n: int = 10) -> list[Moment]:
        """Experimental: this person's posts among the feed's latest, newest first."""
        _require_name(name, "name")
        _require_count(last_n, MAX_MOMENTS)
        return self._visit(lambda hand: moments.read_moments(hand, name, last_n), READING_SECONDS)

    def _allowance(self, what: str, limit: int, seconds: int) -> Allowance:
        return Allowance(state_folder(self._folder), what, limit, seconds)

    def _visit[T](
        self, flow: Callable[[Hand], T], seconds: float = FLOW_SECONDS, allowance: Allowance | None = None
    ) -> T:
        def in_front(hand: Hand) -> T:
            if allowance:
                allowance.require()
            with visit(hand, unasked=self._idle_seconds > 0):
                return flow(hand)

        return self._run(in_front, seconds)

    def _run[T](self, work: Callable[[Hand], T], seconds: float = FLOW_SECONDS, *, asked: bool = False) -> T:
        # Past the deadline the hand makes no input, so work that the caller gave up on cannot act later.
        deadline = now() + seconds

        def with_the_window() -> T:
            driver, folder = attach(), state_folder(self._folder)
            try:
                with FileLock(folder / "window.lock", timeout=LOCK_SECONDS):
                    if obstacle := driver.obstacle():
                        raise NotReadyError(obstacle)
                    idle_seconds = 0 if asked else self._idle_seconds
                    return work(Hand(driver, load_labels(folder), self._trail, idle_seconds, deadline))
            except Timeout:
                raise NotNowError("Another of our programs is using WeChat's window. Try again.") from None

        try:
            return _window_thread.submit(with_the_window).result(seconds + GRACE_SECONDS)
        except TimeoutError:
            raise _HungError(State.FROZEN) from None


class _HungError(NotReadyError):
    """A call into the system has not come back."""


def _require_name(name: str, what: str) -> None:
    _require_text(name, what, MAX_NAME_UNITS)
    if "\n" in name or "\r" in name:
        raise DesktopError(f"The {what} has a line break. Give it on one line.")


def _require_text(text: str, what: str, limit: int = MAX_UNITS) -> None:
    if not text.strip():
        raise DesktopError(f"The {what} is blank. Give some text.")
    if re.search(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]", text):
        raise DesktopError(f"The {what} has control characters. Remove them.")
    if len(text.encode("utf-16-le")) > 2 * limit:
        raise DesktopError(f"The {what} is longer than {limit:,} characters (an emoji counts as two). Shorten it.")


def _require_count(count: int, limit: int) -> None:
    if not 1 <= count <= limit:
        raise DesktopError(f"last_n is {count}. It must be from 1 to {limit:,}.")
