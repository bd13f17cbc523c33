"""Recording groups as they talk."""
