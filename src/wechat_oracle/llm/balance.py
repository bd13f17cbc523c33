"""What is left in the provider's account, as DeepSeek and its look-alikes report it."""

import asyncio
from decimal import Decimal
from urllib.parse import urljoin

import httpx2
import msgspec

from wechat_oracle.errors import RequestError
from wechat_oracle.llm.client import Endpoint, ModelError
from wechat_oracle.network import http_client

DEADLINE_SECONDS = 10
_NONE_TO_SHOW = (
    "This provider does not report a balance. See its own site.",
    "这家模型服务不提供余额查询，请到它的网站上看",
)


class Funds(msgspec.Struct):
    currency: str
    total_balance: Decimal
    granted_balance: Decimal = Decimal()
    topped_up_balance: Decimal = Decimal()


class Balance(msgspec.Struct):
    is_available: bool
    balance_infos: list[Funds]


async def read_balance(endpoint: Endpoint) -> Balance:
    if endpoint.model.startswith("openclaw/"):  # a gateway keeps no account
        raise RequestError(*_NONE_TO_SHOW)
    url, headers = urljoin(endpoint.url, "/user/balance"), {"Authorization": f"Bearer {endpoint.key}"}
    try:
        async with asyncio.timeout(DEADLINE_SECONDS), await asyncio.to_thread(http_client, url, None) as client:
            reply = await client.get(url, headers=headers)
    except (httpx2.HTTPError, TimeoutError) as error:
        raise ModelError(f"Cannot reach {url}. Check the network and {endpoint.prefix}_ENDPOINT.") from error
    if reply.status_code in (401, 403):
        raise ModelError(f"{url} refused the key. Check {endpoint.prefix}_API_KEY.")
    if reply.status_code == 429 or reply.is_server_error:
        raise ModelError(f"{url} answered {reply.status_code}. Try again later.")
    try:
        return msgspec.json.decode(reply.content, type=Balance)
    except ValueError as error:
        raise RequestError(*_NONE_TO_SHOW) from error
