"""Opening a chat by its exact name."""

from wechat_oracle.desktop.errors import NoSuchChatError, NotNowError
from wechat_oracle.desktop.flows.searching import Result, Section, close_search, search
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.results import Chat, Kind
from wechat_oracle.desktop.view import SEARCH_RESULTS, SIDEBAR, SIDEBAR_ROW, View

MAX_CANDIDATES = 15

_SECTIONS: dict[Kind | None, tuple[Section, ...]] = {  # best first
    None: ("contacts_section", "groups_section", "mixed_section"),
    "contact": ("contacts_section", "mixed_section"),
    "group": ("groups_section", "mixed_section"),
}


def open_chat(hand: Hand, name: str, kind: Kind | None) -> Chat:
    view = show_chats(hand)
    rows = [row for row in view.sidebar_rows() if row.id == SIDEBAR_ROW + name]
    if len(rows) < 2:  # only the search says what kind each namesake is
        if chat := _showing(view, name, kind):
            return chat
        if rows and (sidebar := view.main.get(SIDEBAR)) and sidebar.frame().shows_whole(rows[0].frame()):
            hand.click(rows[0])
            if chat := hand.wait(lambda: _showing(hand.look(), name, kind)):
                return chat
    return _open_by_search(hand, name, kind)


def show_chats(hand: Hand) -> View:
    if (view := hand.look()).anywhere(SEARCH_RESULTS):
        close_search(hand)
        view = hand.look()
    if view.main.get(SIDEBAR):
        return view
    if tab := view.main.leftmost("button", "chats_tab"):
        hand.click(tab)
        if hand.wait(lambda: hand.look().main.get(SIDEBAR)):
            return hand.look()
    raise NotNowError("WeChat did not show its list of chats. Open the Chats tab.")


def require_chat(view: View, chat: Chat) -> None:
    if view.chat() != chat:
        raise NotNowError("WeChat turned to another chat.")


def _open_by_search(hand: Hand, name: str, kind: Kind | None) -> Chat:
    with search(hand, name, lambda text: text == name) as results:
        found = results.chats()
        by_section = ([hit for hit in found if hit.section == key and hit.name == name] for key in _SECTIONS[kind])
        hits = next(filter(None, by_section), [])
        if not hits and not results.all_seen:
            raise NotNowError("WeChat's search results changed while they were being read. Try again.")
        if not hits:
            raise _no_such_chat(f"No {kind or 'chat'} is named exactly '{name}'. Give its whole name.", found)
        if len(hits) > 1:
            raise _no_such_chat(f"Several chats are named '{name}'. Rename one, or give it a remark.", found)
        results.click(hits[0].place)
        expected = next((each for each, keys in _SECTIONS.items() if each and keys[0] == hits[0].section), kind)
        if chat := hand.wait(lambda: _showing(hand.look(), name, expected)):
            return chat
        if hits[0].section == "mixed_section" and _showing(hand.look(), name, None):
            raise _no_such_chat(f"'{name}' is not a {kind}. Give the {kind}'s whole name.", found)
        raise NotNowError("The chat did not open in WeChat's main window. If it has a window of its own, close that.")


def _showing(view: View, name: str, kind: Kind | None) -> Chat | None:
    chat = view.chat()
    return (
        chat if chat and chat.name == name and kind in (None, chat.kind) and not view.anywhere(SEARCH_RESULTS) else None
    )


def _no_such_chat(text: str, found: list[Result]) -> NoSuchChatError:
    groups = [hit.name for hit in found if hit.section == "groups_section"]
    contacts = [hit.name for hit in found if hit.section == "contacts_section"]
    # The most-used section does not say which kind a chat is.
    contacts += [hit.name for hit in found if hit.section == "mixed_section" and hit.name not in groups + contacts]
    return NoSuchChatError(text, contacts[:MAX_CANDIDATES], groups[:MAX_CANDIDATES])
