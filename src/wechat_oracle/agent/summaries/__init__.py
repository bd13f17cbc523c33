"""Summaries of any length of chat: read in parts that are kept, then put together."""
