def summary() -> None:
    """Not built yet."""
    raise NotImplementedError
