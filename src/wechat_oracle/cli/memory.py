def show() -> None:
    """Not built yet."""
    raise NotImplementedError


def history() -> None:
    """Not built yet."""
    raise NotImplementedError


def revert() -> None:
    """Not built yet."""
    raise NotImplementedError


def wipe() -> None:
    """Not built yet."""
    raise NotImplementedError


def lurk() -> None:
    """Not built yet."""
    raise NotImplementedError
