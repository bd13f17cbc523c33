"""Publishing a Moment of text, and reading one person's from the feed."""

import re
from collections.abc import Callable
from contextlib import suppress

from wechat_oracle.desktop.drivers.base import Element
from wechat_oracle.desktop.errors import DesktopError, GoneError, stage
from wechat_oracle.desktop.flows.opening import show_chats
from wechat_oracle.desktop.flows.scrolling import DOWN, UP, Row, Scroller
from wechat_oracle.desktop.hand import Hand, unspaced
from wechat_oracle.desktop.results import Moment
from wechat_oracle.desktop.view import MESSAGES, SIDEBAR, Tree

FEED = "sns_list"
HOLD_SECONDS, WINDOW_SECONDS, POST_SECONDS = 1.5, 5, 8
MAX_STEPS = 60

_AFTER_AUTHOR = re.compile(
    r"""\s+(?P<text>.*?)\s*
    (?P<media>包含\d+张图片|Contain\ \d+\ image\(s\)|(?<!\S)(?:视频|Video))?\s*
    (?<!\d)(?P<time>\d+(?:分钟|小时|天)前|昨天|刚刚|\d+\ (?:minute|hour|day)\(s\)\ ago|Yesterday|Just\ now)\s*""",
    re.VERBOSE | re.DOTALL,
)


def publish_moment(hand: Hand, content: str, commit: Callable[[], None] | None) -> None:
    """Without `commit` it is only filled in, and left open."""
    with stage("editor_root"):
        _open_composer(hand)
    with stage("text_area"):
        if unspaced(_text_area(hand).value()) not in ("", unspaced(content)):
            raise DesktopError("The Moments composer holds a draft. Post or cancel it.")
    with stage("set_text"):
        if not hand.fill(_text_area(hand), content):
            raise DesktopError("The Moments composer did not take the text. Try again.")
    if not commit:
        return
    with stage("post_button"):
        # The toolbar has a button of the same name.
        if not (composer := _composer(hand)) or not (button := composer.one("button", "post_button")):
            raise DesktopError("The Moments composer has no Post button. If its name is new, add it to labels.toml.")
        point = hand.aim(button)
        commit()
        hand.click_at(point)
    with stage("post_confirm"):
        if not hand.wait(lambda: not _composer(hand), POST_SECONDS):
            raise DesktopError("The composer stayed open. Look whether the Moment was posted before trying again.")
    _back_to_chats(hand)


def read_moments(hand: Hand, author: str, count: int) -> list[Moment]:
    def feed() -> Element:
        if not (found := hand.look().anywhere(FEED)):
            raise GoneError
        return found

    def posts() -> list[Moment]:
        return [moment for _, row in scroller.rows() if (moment := _parsed(row, author))]

    _open_moments(hand)
    scroller = Scroller(hand, feed, start=UP)
    for _ in range(MAX_STEPS):
        if len(posts()) >= count or not scroller.move(DOWN):
            break
    _back_to_chats(hand)
    return posts()[:count]


def _parsed(row: Row, author: str) -> Moment | None:
    """A post is one flat string. Comments have no time at their end."""
    is_post = "Comment" not in row.style and "AdCell" not in row.style and row.text.startswith(author)
    parts = _AFTER_AUTHOR.fullmatch(row.text, len(author)) if is_post else None
    return Moment(author, parts["text"], parts["media"] or "", parts["time"], row.text) if parts else None


def _open_moments(hand: Hand) -> Tree:
    """Its entry is pressed only if it is not showing: a second press can close it."""
    if not _moments(hand):
        main = hand.look().main
        if button := main.leftmost("button", "moments"):
            hand.click(button)
        elif not hand.driver.choose_from_menu(hand.labels["moments"]) and (
            tab := main.leftmost("button", "discover_tab")
        ):
            hand.click(tab)
            if entry := hand.wait(lambda: _named(hand, "moments")):
                hand.click(entry)
    if not (moments := hand.wait(lambda: _moments(hand), WINDOW_SECONDS)):
        raise DesktopError("WeChat did not show Moments in a form that can be read. Open Moments, then try again.")
    hand.bring_forward(moments.root)
    return moments


def _open_composer(hand: Hand) -> None:
    moments = _open_moments(hand)
    if _composer(hand):
        return
    if not (button := moments.one("button", "post_button")):
        raise DesktopError("Moments has no Post button. If its name is new, add it to labels.toml.")
    point = hand.aim(button)
    with hand.acting(point), hand.driver.other_click(point):  # a plain click asks for pictures
        any(_composer(hand) or _text_item(hand) for _ in hand.polls(HOLD_SECONDS))
    hand.wait(lambda: _composer(hand) or _text_item(hand))
    if item := _text_item(hand):
        hand.click(item)
    if not hand.wait(lambda: _composer(hand), WINDOW_SECONDS):
        raise DesktopError("The Moments composer did not open. Close any dialog that WeChat shows, and try again.")


def _moments(hand: Hand) -> Tree | None:
    def is_moments(tree: Tree) -> bool:
        return bool(tree.get(FEED) or (tree.all("button", "post_button") and tree.all("button", "refresh_button")))

    return next(filter(is_moments, hand.look().trees), None)


def _composer(hand: Hand) -> Tree | None:
    nodes = (node for tree in hand.look().trees for node in tree.nodes)
    # The file picker is a sheet too.
    roots = (
        node for node in nodes if node.id == "SnsPublishPanel" or (node.role == "sheet" and node.id != "open-panel")
    )
    return next((tree for tree in (Tree(root, hand.labels) for root in roots) if tree.all("edit")), None)


def _text_area(hand: Hand) -> Element:
    if not (composer := _composer(hand)) or not (area := composer.one("edit")):
        raise DesktopError("The Moments composer has no single field for text. Close it and try again.")
    return area


def _text_item(hand: Hand) -> Element | None:
    return next((item for tree in hand.look().trees for item in tree.all("menu_item", "text_post_item")), None)


def _named(hand: Hand, label: str) -> Element | None:
    main = hand.look().main
    rows = [row for listing in main.all("list") if listing.id not in (SIDEBAR, MESSAGES) for row in listing.children()]
    return next((node for node in main.all("button") + rows if node.name() in hand.labels[label]), None)


def _back_to_chats(hand: Hand) -> None:
    with suppress(DesktopError):
        hand.bring_forward(hand.look().main.root)
        show_chats(hand)
