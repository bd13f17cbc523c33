def rehearse() -> None:
    """Not built yet."""
    raise NotImplementedError
