def main() -> None:
    """Not built yet."""
    raise NotImplementedError
