def usage() -> None:
    """Not built yet."""
    raise NotImplementedError
