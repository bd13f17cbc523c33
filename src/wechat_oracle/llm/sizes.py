"""How many tokens a request will take, without the provider's tokenizer."""

import json
from collections.abc import Mapping, Sequence

PICTURE_TOKENS = 2200  # one picture as `pictures.encode` makes it, at 28 by 28 pixels a token


def worst_case(part: object) -> int:
    """The most that part of a request can be expected to take: a token for each character."""
    match part:
        case str():
            return len(part) + 1
        case {"type": "image_url"}:
            return PICTURE_TOKENS
        case {"function": {"parameters": _}}:  # a model is shown a tool's schema as JSON
            return len(json.dumps(part, ensure_ascii=False))
        case Mapping():
            return sum(len(key) + worst_case(value) for key, value in part.items())
        case Sequence():
            return sum(map(worst_case, part))
        case _:
            return 1


def likely(part: object) -> int:
    """A Chinese character is about 0.6 of a token."""
    return worst_case(part) * 3 // 5
