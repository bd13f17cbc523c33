"""When to speak, and what happens next."""
