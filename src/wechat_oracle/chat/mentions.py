"""How a mention reads as text."""


def with_mention(name: str, body: str) -> str:
    """WeChat puts a four-per-em space after the name."""
    return f"@{name}\u2005{body}" if name else body
