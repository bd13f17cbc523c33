def why() -> None:
    """Not built yet."""
    raise NotImplementedError
