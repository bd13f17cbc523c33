def list_() -> None:
    """Not built yet."""
    raise NotImplementedError


def set_() -> None:
    """Not built yet."""
    raise NotImplementedError
