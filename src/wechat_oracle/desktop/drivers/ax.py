"""An element of the macOS Accessibility API."""

from collections import deque
from functools import cached_property
from typing import Any

import ApplicationServices as Services

from wechat_oracle.desktop.drivers.base import Element, Rect, Role
from wechat_oracle.desktop.errors import GoneError, NotReadyError
from wechat_oracle.desktop.states import State

MAX_DEPTH, MAX_NODES = 25, 6000

_ROLES: dict[str, Role] = {
    "AXButton": "button",
    "AXRadioButton": "button",
    "AXCheckBox": "checkbox",
    "AXTextArea": "edit",
    "AXTextField": "edit",
    "AXList": "list",
    "AXMenuItem": "menu_item",
    "AXSheet": "sheet",
    "AXStaticText": "text",
}
_ABSENT = (-25205, -25208, -25212)  # no such attribute, not implemented, no value
_STALE = -25202
_STATES = {-25204: State.FROZEN, -25211: State.NOT_TRUSTED}


class AxElement:
    def __init__(self, ref: Any, app: Any) -> None:
        self.ref, self.app = ref, app

    @cached_property
    def id(self) -> str:
        return str(self.optional("AXIdentifier") or "")

    @property
    def role(self) -> Role:
        return _ROLES.get(self.native_role, "other")

    @cached_property
    def native_role(self) -> str:
        return str(self.optional("AXRole") or "")

    @cached_property
    def style(self) -> str:
        return str(self.optional("AXSubrole") or "")

    def name(self) -> str:
        return str(self.optional("AXTitle") or (self.role != "edit" and self.optional("AXValue")) or "")

    def value(self) -> str:
        return str(self._required("AXValue"))

    def frame(self) -> Rect:
        position, size = self.optional("AXPosition"), self.optional("AXSize")
        if position is None or size is None:
            return Rect(0, 0, 0, 0)
        _, at = Services.AXValueGetValue(position, Services.kAXValueCGPointType, None)
        _, extent = Services.AXValueGetValue(size, Services.kAXValueCGSizeType, None)
        return Rect(at.x, at.y, at.x + extent.width, at.y + extent.height)

    def has_focus(self) -> bool:
        return self.is_the_apps("AXFocusedUIElement")

    def is_selected(self) -> bool:
        return bool(self.optional("AXSelected"))

    def is_checked(self) -> bool:
        return self.optional("AXValue") in (1, "1")

    def children(self) -> list[Element]:
        return [AxElement(child, self.app) for child in self.optional("AXChildren") or ()]

    def descendants(self) -> list[Element]:
        found: list[Element] = []
        waiting = deque((child, 1) for child in self.children())
        while waiting and len(found) < MAX_NODES:
            element, depth = waiting.popleft()
            found.append(element)
            if depth < MAX_DEPTH and element.role != "list":  # a list keeps a node for each row that it ever showed
                waiting.extend((child, depth + 1) for child in element.children())
        return found

    def set_value(self, text: str) -> None:
        self.set("AXValue", text)

    def focus(self) -> None:
        self.set("AXFocused", True)

    def is_the_apps(self, attribute: str) -> bool:
        return bool(AxElement(self.app, self.app).optional(attribute) == self.ref)

    def optional(self, attribute: str) -> Any:
        return self._required(attribute, _ABSENT)

    def set(self, attribute: str, value: object) -> None:
        """A write can take effect though it is refused, so the caller reads back."""
        error = Services.AXUIElementSetAttributeValue(self.ref, attribute, value)
        if error == _STALE or error in _STATES:
            raise _failure(error)

    def perform(self, action: str) -> bool:
        return not Services.AXUIElementPerformAction(self.ref, action)

    def _required(self, attribute: str, unless: tuple[int, ...] = ()) -> Any:
        error, value = Services.AXUIElementCopyAttributeValue(self.ref, attribute, None)
        if error and error not in unless:
            raise _failure(error)
        return value


def _failure(error: int) -> Exception:
    return NotReadyError(_STATES[error]) if error in _STATES else GoneError()
