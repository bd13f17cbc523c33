def serve() -> None:
    """Not built yet."""
    raise NotImplementedError


def config() -> None:
    """Not built yet."""
    raise NotImplementedError
