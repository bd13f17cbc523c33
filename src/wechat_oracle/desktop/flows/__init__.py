"""What is done in the window, written once for both systems and every language."""
