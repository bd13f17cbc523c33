"""What makes search fast, all of it derived from the messages, and the search itself."""
