def setup() -> None:
    """Not built yet."""
    raise NotImplementedError
