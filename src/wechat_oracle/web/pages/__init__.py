"""One module for each of the viewer's screens."""
