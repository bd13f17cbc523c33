"""Calls to an OpenAI-compatible chat endpoint, each metered and under a deadline."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
from loguru import logger

from wechat_oracle.archive.usage import Tokens
from wechat_oracle.errors import UserError
from wechat_oracle.llm.completion import Choice, Completion, Json, Said
from wechat_oracle.llm.meter import Meter, Tab, estimate_tokens
from wechat_oracle.network import http_client

if TYPE_CHECKING:
    import openai

RETRY_PAUSES = (0.5, 2.0)
_FIXES = {
    401: "Check WO_LLM_API_KEY.",
    402: "Top up the account.",
    404: "Check WO_LLM_ENDPOINT and WO_LLM_MODEL.",
    429: "Try again later.",
}


class ModelError(UserError):
    def __init__(self, text: str, *, passing: bool = False) -> None:
        super().__init__(text)
        self.passing = passing


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    model: str
    deadline_seconds: float


class Model:
    def __init__(self, endpoint: Endpoint, meter: Meter) -> None:
        self.meter = meter
        self._endpoint = endpoint
        self._client: openai.AsyncOpenAI | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> openai.AsyncOpenAI:
        """Import the client library, which takes half a second, without stopping the event loop."""
        async with self._loading:
            self._client = self._client or await asyncio.to_thread(self._make_client)
            return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def complete(self, tab: Tab, messages: Sequence[Json], tools: Sequence[Json], max_tokens: int) -> Said:
        body: Json = {"model": self._endpoint.model, "messages": messages} | ({"tools": tools} if tools else {})
        try:
            # A queued request is fed blank lines, so a read timeout would never fire.
            async with asyncio.timeout(self._endpoint.deadline_seconds):
                choice = await self._with_retries(tab, body, max_tokens)
        except TimeoutError as error:
            raise ModelError(
                f"The model gave no answer in {self._endpoint.deadline_seconds:g} s. "
                "Try again, or raise WO_LLM_TIMEOUT_SECONDS."
            ) from error
        if choice.finish_reason == "content_filter":
            raise ModelError("The provider's moderation withheld the answer. Ask in other words.")
        if choice.finish_reason == "length" and not (choice.message.text or choice.message.tool_calls):
            raise ModelError("The model spent all its output on thinking. Raise WO_LLM_MAX_TOKENS.")
        return choice.message

    async def _with_retries(self, tab: Tab, body: Json, max_tokens: int) -> Choice:
        for pause in RETRY_PAUSES:
            try:
                return await self._metered(tab, body, max_tokens)
            except ModelError as error:
                if not error.passing:
                    raise
                logger.debug("Retrying: {}", error)
                await asyncio.sleep(pause)
        return await self._metered(tab, body, max_tokens)

    async def _metered(self, tab: Tab, body: Json, max_tokens: int) -> Choice:
        """A call that is cut short keeps its whole reservation: the provider may bill it."""
        prompt = estimate_tokens(json.dumps(body, ensure_ascii=False))
        reservation = await asyncio.to_thread(self.meter.reserve, tab, self._endpoint.model, prompt, max_tokens)
        try:
            completion = await self._post(body | {"max_tokens": reservation.max_output})
        except ModelError:
            await asyncio.to_thread(self.meter.settle, tab, reservation, Tokens())
            raise
        output = estimate_tokens(msgspec.json.encode(completion.choices).decode())
        await asyncio.to_thread(self.meter.settle, tab, reservation, completion.tokens or Tokens(prompt, 0, output))
        if not completion.choices or completion.choices[0].finish_reason in ("insufficient_system_resource", "aborted"):
            raise ModelError("The provider broke off its answer. Try again later.", passing=True)
        return completion.choices[0]

    async def _post(self, body: Json) -> Completion:
        client = await self.load()
        import openai

        try:
            reply = await client.post("/chat/completions", body=body, cast_to=bytes)
            return msgspec.json.decode(reply, type=Completion, strict=False)
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body) from error
        except openai.APIError as error:
            problem = f"Cannot reach the model at {self._endpoint.url}. Check the network and WO_LLM_ENDPOINT."
            raise ModelError(problem, passing=True) from error
        except ValueError as error:
            raise ModelError(
                "The model's reply was not a chat completion. Check WO_LLM_ENDPOINT.", passing=True
            ) from error

    def _refusal(self, status: int, body: object) -> ModelError:
        said = body.get("message", "") if isinstance(body, dict) else ""
        # A 401 repeats part of the key.
        cause = "the key was refused" if status == 401 else " ".join(str(said).replace(self._endpoint.key, "…").split())
        fix = _FIXES.get(status, "Try again later." if status >= 500 else "Check WO_LLM_MODEL and what was asked.")
        return ModelError(
            f"The model endpoint answered {status}: {cause[:200]}. {fix}", passing=status == 429 or status >= 500
        )

    def _make_client(self) -> openai.AsyncOpenAI:
        import openai

        url, key = self._endpoint.url, self._endpoint.key
        return openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, http_client=http_client(url, None))
