"""Where messages come from: export files and live feeds."""
