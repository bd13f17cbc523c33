"""HTTP clients and listening sockets, each made one way."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx2

from wechat_oracle.errors import UserError

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UserError(f"Port {port} is in use or reserved. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each reply waits 40 ms for an ACK
    return listener


def http_client(url: str, timeout: float | None) -> httpx2.AsyncClient:
    """A client for the service at `url`. Traffic to this machine never goes through a proxy."""
    return httpx2.AsyncClient(base_url=url, timeout=httpx2.Timeout(timeout, connect=10), trust_env=not is_loopback(url))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
