"""Writing a group's messages out, in formats that other programs read."""
