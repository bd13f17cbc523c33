"""The window's tree for a bug report, with everything masked that could be a name or a message."""

import re
from collections.abc import Iterator
from contextlib import suppress

from wechat_oracle.desktop.drivers.base import Element
from wechat_oracle.desktop.errors import GoneError
from wechat_oracle.desktop.labels import Labels

MAX_DEPTH, MAX_CHILDREN = 40, 60

Node = dict[str, object]

_NAMED_ID = re.compile(r"(.*?item_)(?!view$)(.+)", re.DOTALL)
_PLAIN_ID = re.compile(r"(?!wxid_)[A-Za-z][A-Za-z_-]*|")


def masked_tree(element: Element, labels: Labels, depth: int = 0) -> Node:
    node: Node = {}
    with suppress(GoneError):
        for key, value in _facts(element, labels):
            if value:
                node[key] = value
        if depth < MAX_DEPTH and (children := element.children()[-MAX_CHILDREN:]):
            node["children"] = [masked_tree(child, labels, depth + 1) for child in children]
    return node


def _facts(element: Element, labels: Labels) -> Iterator[tuple[str, object]]:
    yield "role", element.native_role
    yield "class", element.style
    if named := _NAMED_ID.fullmatch(element.id):
        yield "id", named[1] + _mask(named[2])
    else:
        yield "id", element.id if _PLAIN_ID.fullmatch(element.id) else _mask(element.id)
    name = element.name()
    # A message or a name can be the same word as a label, but its element has an id.
    is_label = (element.role == "button" or not element.id) and any(name in words for words in labels.values())
    yield "title", name if is_label else _mask(name)
    frame = element.frame()
    yield "frame", not frame.empty and [frame.left, frame.top, frame.width, frame.height]
    if element.role == "edit":
        yield "focused", element.has_focus()
        with suppress(GoneError):
            yield "value", _mask(element.value())


def _mask(text: str) -> str:
    return f"<{len(text)}>" if text else ""
