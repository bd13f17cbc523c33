"""The one door out to web pages. A link that someone posts must not reach the owner's own network."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network

import httpx2

from wechat_oracle.agent.toolset import ToolError

PATIENCE_SECONDS = 20
MAX_REDIRECTS = 5
MAX_BYTES = 4 * 2**20
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; WeChatOracle)", "Accept-Language": "zh-CN,zh,en"}
_UNICAST = ip_network("2000::/3")
# Python calls these global, but they lead to whatever host or IPv4 address is near.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2002::/16", "2001::/23")]
_FURNITURE = ("script", "style", "noscript", "template", "svg", "nav", "footer")


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


@dataclass(frozen=True)
class Pages:
    resolve: Callable[[str], Awaitable[list[str]]] = _resolve
    transport: httpx2.AsyncBaseTransport | None = None

    async def read(self, link: str) -> str:
        """The page's words."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                url = httpx2.URL(link)
                for _ in range(MAX_REDIRECTS + 1):
                    if isinstance(outcome := await self._get(url), str):
                        return outcome
                    url = outcome
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            raise ToolError("打不开这个网页") from error
        raise ToolError("这个网页跳转的次数太多")

    async def _get(self, url: httpx2.URL) -> str | httpx2.URL:
        """The words, or where to go next. The address that was checked is the one connected to."""
        host = url.raw_host.decode()
        addresses = await self.resolve(host) if url.scheme in ("http", "https") and host else []
        # IPv4 first, as many homes have no route for the other.
        if not (public := sorted(filter(is_public, addresses), key=lambda address: ":" in address)):
            raise ToolError("只能打开公网上的 http(s) 网页")
        # A client for each hop, as connections are pooled by address and certificates are checked by name.
        async with (
            httpx2.AsyncClient(transport=self.transport, trust_env=False, timeout=None) as client,
            client.stream(
                "GET",
                url.copy_with(host=public[0], userinfo=b""),
                headers=_HEADERS | {"Host": url.netloc.decode()},
                extensions={"sni_hostname": host},
            ) as response,
        ):
            if response.has_redirect_location:
                return url.join(response.headers["location"])
            if not response.is_success:
                raise ToolError(f"网页返回了 {response.status_code}")
            kind = response.headers.get("content-type", "text/html").lower()
            if not any(word in kind for word in ("text/", "json", "xhtml")):
                raise ToolError("这个链接不是文字网页")
            data = bytearray()
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_BYTES:
                    break
        text = _decoded(bytes(data), response.charset_encoding)
        return await asyncio.to_thread(_words_of, text) if "html" in kind else text


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address) and address not in _UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)


def _decoded(data: bytes, declared: str | None) -> str:
    if declared and not declared.startswith("gb"):  # pages that say GB2312 use more than it has
        with suppress(LookupError):
            return data.decode(declared, errors="replace")
    return min((data.decode(name, errors="replace") for name in ("utf-8", "gb18030")), key=_damage)


def _damage(text: str) -> bool:
    return text.count("\ufffd") > 1  # one may come of cutting the page short


def _words_of(html: str) -> str:
    from lxml import etree

    page = etree.fromstring(html.encode(errors="replace") or b" ", etree.HTMLParser(encoding="utf-8"))
    if page is None:
        return ""
    etree.strip_elements(page, etree.Comment, *_FURNITURE, with_tail=False)
    return " ".join(map(str, page.itertext()))
