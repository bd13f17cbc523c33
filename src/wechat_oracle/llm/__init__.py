"""The one door out to models."""
