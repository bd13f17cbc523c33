"""The terminal UI of `run`."""
