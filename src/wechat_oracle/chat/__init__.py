"""The vocabulary of a chat, with no I/O."""
