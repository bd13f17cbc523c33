"""Loopback stand-ins for the servers that WeChat Oracle talks to."""
