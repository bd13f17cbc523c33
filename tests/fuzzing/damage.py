"""Ways to spoil text, JSON and files that were good."""

import re

NUMBERS = (0, -1, 1, 3, 49, 10000, 2**31, 2**32, 2**53 + 1, 2**63, -(2**63) - 1, 10**30, 0.5, 1e308, float("nan"))
SCRAPS = (
    *"\0\r\n\t \u2005\u202e\ufeff\ud83d😀²٣①Ⅷİß<>&\"'\\/[]{}()“”「」@:：$%*.-",
    *("", "..", "../../x", "C:\\x", "9" * 30, "9" * 5000, "&#0;", "&#xd800;", "&x;", "<![CDATA[", "]]>", "<!--", "<?"),
    *('<!DOCTYPE a [<!ENTITY x "&x;&x;">]>', "<a>", "</root>", "<a:b>", "[引用 ", "[链接] ", "wxid_a:\n", "1@chatroom"),
)
_PIECE = re.compile(r"<[^<>]*>|&\w+;|\d+|\w+|.", re.DOTALL)


def spoil_text(chance, text, longest=200_000):
    pieces = _PIECE.findall(text)
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(pieces))
        span = slice(start, start + chance.choice([0, 1, 1, 2, 5, 40]))
        scrap = chance.choice([chance.choice(SCRAPS), str(chance.choice(NUMBERS)), "".join(pieces[span])])
        times = chance.choices([1, 2, 150, longest], [20, 2, 2, 1])[0]
        pieces[span] = [scrap * min(times, longest // (len(scrap) or 1))]
    return "".join(pieces)[: chance.choices([longest, chance.randint(0, len(text))], [9, 1])[0]]


def spoil_json(chance, document):
    """Change or remove one value somewhere inside it."""
    if places := [*_places(document)]:
        holder, key = chance.choice(places)
        if isinstance(holder[key], str) and chance.random() < 0.6:
            holder[key] = spoil_text(chance, holder[key])
        elif chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = chance.choice(chance.choice([NUMBERS, NUMBERS, SCRAPS, (None, True, [], {}, [[None]])]))


def spoil_bytes(chance, data):
    start = chance.randrange(len(data) + 1)
    end = chance.choice([start, start + 1, start + 50, len(data)])
    return data[:start] + chance.choice([b"", chance.randbytes(3), b"[" * 5000, data[start:end] * 2]) + data[end:]


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
