"""HTTP clients, made one way."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx2


def http_client(url: str, timeout: float | None) -> httpx2.AsyncClient:
    """A client for the service at `url`. Traffic to this machine never goes through a proxy."""
    return httpx2.AsyncClient(base_url=url, timeout=httpx2.Timeout(timeout, connect=10), trust_env=not is_loopback(url))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
