def roundtrip() -> None:
    """Not built yet."""
    raise NotImplementedError
