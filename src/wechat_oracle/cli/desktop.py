def check() -> None:
    """Not built yet."""
    raise NotImplementedError


def dump() -> None:
    """Not built yet."""
    raise NotImplementedError
