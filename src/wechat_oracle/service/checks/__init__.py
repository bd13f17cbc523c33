"""Checks of each part against the real thing, for `doctor` and `setup`."""
