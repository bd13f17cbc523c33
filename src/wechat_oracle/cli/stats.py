def stats() -> None:
    """Not built yet."""
    raise NotImplementedError
