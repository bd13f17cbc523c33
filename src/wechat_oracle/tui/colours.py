"""Colours of the theme, for Rich text."""

GOOD, NOTE, BAD = "#a3be8c", "#ebcb8b", "#e5848d"
NAME, FAINT = "#88c0d0", "#8f9bb3"
MATCH = f"bold #2e3440 on {NOTE}"
