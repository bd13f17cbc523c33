def show_runs() -> None:
    """Not built yet."""
    raise NotImplementedError
