"""WeFlow's export files and HTTP API."""
