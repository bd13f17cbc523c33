"""The one way in for every source."""
