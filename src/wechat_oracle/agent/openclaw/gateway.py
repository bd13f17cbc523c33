"""OpenClaw's chat endpoint. It stands in for the model when there is no key for one."""

import asyncio
import time
from collections.abc import Sequence

import httpx2
import msgspec

from wechat_oracle import journal
from wechat_oracle.agent.openclaw.bill import OVERHEAD, Bill
from wechat_oracle.agent.openclaw.guard import APPLY_CONFIG, Guard
from wechat_oracle.agent.openclaw.text import SILENT, as_data, models_words, reports_failure
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.chat.wording import one_line
from wechat_oracle.llm.client import Endpoint, Model, ModelError, RefusedError
from wechat_oracle.llm.completion import Completion, Json, Said
from wechat_oracle.llm.meter import Meter, Tab
from wechat_oracle.llm.sizes import likely
from wechat_oracle.network import http_client

_FIXES = {
    400: "Check WO_OPENCLAW_AGENT_ID and that agent's model.",
    401: "Set WO_OPENCLAW_TOKEN to the gateway's token.",
    402: "Top up the account of the agent's model.",
    404: f"Its chat endpoint may be off. {APPLY_CONFIG}",
}


class _UnspentError(ModelError):
    """The request ended before any model was paid."""


class Gateway(Model):
    def __init__(self, endpoint: Endpoint, meter: Meter, guard: Guard) -> None:
        super().__init__(endpoint, meter)
        self.guard = guard

    def room(self, tab: Tab) -> float:
        return super().room(tab) - OVERHEAD

    async def complete(
        self,
        tab: Tab,
        messages: Sequence[Json],
        max_tokens: int,
        *,
        tools: Sequence[Json] = (),
        think: bool = False,
        as_json: bool = False,
        purpose: str = "",
    ) -> Said:
        """A single call, with no token and so no tools. OpenClaw decides about thinking."""
        messages = with_note(messages, prompt("openclaw/no_tools"))
        said = await self.send(await self.open_bill(tab, messages, max_tokens, purpose), messages)
        return Said("") if said.text == SILENT else said

    async def open_bill(self, tab: Tab, messages: Sequence[Json], max_tokens: int, purpose: str = "") -> Bill:
        """Nothing is sent without a bill, and none is opened for an agent that is not restricted."""
        await asyncio.to_thread(self.guard.check)
        return await Bill.open(self.meter, tab, purpose or tab.purpose, self.endpoint.model, messages, max_tokens)

    async def send(self, bill: Bill, messages: Sequence[Json], token: str = "") -> Said:
        """It is sent once: the gateway retries by itself, and a tool may have written something already."""
        sent = [message | {"content": as_data(message["content"])} for message in messages]
        body = {"model": self.endpoint.model, "messages": sent, "max_tokens": bill.max_output}
        began, tokens = time.monotonic(), None
        outcome: Completion | str = "hung up"
        try:
            outcome = await self._exchange(body, token)
            choice = outcome.choices[0]
            tokens = outcome.tokens or bill.estimate._replace(output=likely(choice.message.content))
            if choice.finish_reason == "content_filter":
                raise ModelError("The provider's moderation withheld the answer. Ask in other words.")
            text, cut_short = choice.message.content or "", choice.finish_reason == "length"
            if not (words := models_words(text)) and reports_failure(text):
                raise ModelError(f"OpenClaw's run failed: {one_line(text)[:200].rstrip('.')}. Look at `openclaw logs`.")
            return Said(words, cut_short=cut_short)
        except ModelError as error:
            outcome = str(error)
            if isinstance(error, _UnspentError | RefusedError) and not bill.tool_calls:
                tokens = Tokens()
            raise
        finally:
            tokens = tokens or bill.estimate
            _record(bill, self.endpoint.model, time.monotonic() - began, tokens, outcome)
            await bill.settle(tokens)
            await self.log(bill.tab, bill.purpose, body, outcome)

    async def agents(self) -> list[str]:
        """As `model` names them. No model is called."""
        listed = await self._request("GET", "/v1/models")
        try:
            return [each["id"] for each in msgspec.json.decode(listed)["data"]]
        except ValueError, LookupError, TypeError:
            raise self._strange() from None

    async def _exchange(self, body: Json, token: str) -> Completion:
        """The token joins the request last and leaves the reply first, so that no log holds it."""
        if token:
            body = body | {"messages": with_note(body["messages"], prompt("openclaw/token", token=token))}
        reply = await self._request("POST", "/v1/chat/completions", body, token)
        try:
            if (completion := msgspec.json.decode(reply, type=Completion, strict=False)).choices:
                return completion
        except ValueError:
            pass
        raise self._strange()

    async def _request(self, method: str, path: str, body: Json | None = None, token: str = "") -> str:
        url, key, seconds = self.endpoint.url, self.endpoint.key, self.endpoint.deadline_seconds
        if not key:
            raise _UnspentError(f"There is no token for OpenClaw's gateway. {_FIXES[401]}")
        try:
            # Hanging up is what makes the gateway stop.
            async with asyncio.timeout(seconds), await asyncio.to_thread(http_client, url, None) as client:
                reply = await client.request(method, path, json=body, headers={"Authorization": f"Bearer {key}"})
        except TimeoutError:
            fix = "Look at `openclaw logs`, or raise WO_OPENCLAW_TIMEOUT_SECONDS."
            raise ModelError(f"OpenClaw gave no answer in {seconds:g} s. {fix}") from None
        except httpx2.ConnectError:
            fix = "Start it with `openclaw gateway`, or correct WO_OPENCLAW_GATEWAY_URL."
            raise _UnspentError(f"Cannot reach OpenClaw's gateway at {url}. {fix}") from None
        except httpx2.HTTPError:
            raise ModelError("OpenClaw's gateway broke off its answer. Look at `openclaw logs`.") from None
        text = reply.text.replace(token, "") if token else reply.text
        if reply.status_code != 200:
            usual = self._refusal(reply.status_code, text)
            raise usual if isinstance(usual, RefusedError) else _explained(reply.status_code, text.replace(key, "…"))
        return text

    def _strange(self) -> ModelError:
        return ModelError(f"{self.endpoint.url} does not answer as a gateway does. Correct WO_OPENCLAW_GATEWAY_URL.")


def with_note(messages: Sequence[Json], note: str) -> list[Json]:
    """The note goes at the end of the system text."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    return [{"role": "system", "content": "\n\n".join([*system, note])}, *rest]


def _explained(status: int, text: str) -> ModelError:
    try:
        cause = one_line(msgspec.json.decode(text)["error"]["message"])[:200]
    except ValueError, LookupError, TypeError:
        cause = one_line(text)[:80]
    fix = _FIXES.get(status, "Look at `openclaw logs`, and try `wechat-oracle openclaw mcp-test`.")
    if "authentication_error" in text:  # the provider's words may repeat its key
        cause, fix = "the model's provider refused its key", "Sign in to it again in OpenClaw."
    kind = _UnspentError if status < 500 else ModelError
    return kind(f"OpenClaw's gateway answered {status}: {cause.rstrip('.') or 'no reason given'}. {fix}")


def _record(bill: Bill, agent: str, seconds: float, tokens: Tokens, outcome: Completion | str) -> None:
    error = outcome if isinstance(outcome, str) else None
    facts = {"group": bill.tab.group, "purpose": bill.purpose, "agent": agent, "tool_calls": bill.tool_calls}
    journal.record(
        "openclaw.log",
        "request",
        **facts,
        seconds=round(seconds, 3),
        tokens=tokens._asdict(),
        ok=not error,
        error=error,
    )
