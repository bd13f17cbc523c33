"""The two calls of wx4py 0.2.1 that we use, as reckless as they are described. None of its code is here."""

from importlib.machinery import ModuleSpec
from types import SimpleNamespace


def modules(desktop, calls):
    """For `sys.modules`. Each call is added to `calls`."""

    class ChatWindow:
        def __init__(self, window):
            assert window._initialized
            assert window._uia == window._hwnd

        def open_chat(self, target, target_type="contact"):
            calls.append(("open_chat", target))
            desktop.owner_moves_the_mouse()  # its input looks like anybody's
            if desktop.ignores_focus:  # the keys that clear the search box reach the chat's
                desktop.write("box", "")
            found = [chat for chat in desktop.chats if target in chat.name and chat.members]
            desktop.open(max(found, key=lambda chat: len(chat.name)))
            return True

        def send_message(self, message):
            calls.append(("send_message", message))
            desktop.owner_moves_the_mouse()
            desktop.clipboard = {13: f"{message}\0".encode("utf-16-le")}
            desktop.write("box", message)
            desktop.enter()
            return True

    return {
        "wx4py": SimpleNamespace(__spec__=ModuleSpec("wx4py", None)),
        "wx4py.core.uia_wrapper": SimpleNamespace(UIAWrapper=lambda hwnd: hwnd),
        "wx4py.core.window": SimpleNamespace(WeChatWindow=SimpleNamespace),
        "wx4py.features.chat": SimpleNamespace(ChatWindow=ChatWindow),
    }
