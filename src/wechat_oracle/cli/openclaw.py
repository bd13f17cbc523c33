def ping() -> None:
    """Not built yet."""
    raise NotImplementedError


def mcp_test() -> None:
    """Not built yet."""
    raise NotImplementedError


def mcp_serve() -> None:
    """Not built yet."""
    raise NotImplementedError


def config() -> None:
    """Not built yet."""
    raise NotImplementedError
