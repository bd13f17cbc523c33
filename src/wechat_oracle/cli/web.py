def web() -> None:
    """Not built yet."""
    raise NotImplementedError
