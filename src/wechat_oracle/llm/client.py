"""Calls to an OpenAI-compatible chat endpoint, each metered and under a deadline."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec
from loguru import logger

from wechat_oracle.archive.erasing.latest import erased_since
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import UserError
from wechat_oracle.llm.completion import Choice, Completion, Json, Said
from wechat_oracle.llm.debug import log_call
from wechat_oracle.llm.meter import MIN_OUTPUT_TOKENS, Meter, Tab
from wechat_oracle.llm.profiles import profile_of
from wechat_oracle.llm.sizes import likely, worst_case
from wechat_oracle.network import http_client

if TYPE_CHECKING:
    import openai

RETRY_PAUSES = (0.5, 2.0)
_INTERRUPTED = ("insufficient_system_resource", "aborted")
_MODERATED = re.compile("Content Exists Risk|data_inspection_failed|content_filter|contentFilter")
_FIXES = {
    401: "Check {0}_API_KEY.",
    402: "Top up the account.",
    404: "Check {0}_ENDPOINT and {0}_MODEL.",
    429: "Try again later.",
}
_FIXES_BY_SIGN = {
    "Arrearage": _FIXES[402],
    "context[_ ](?:size|length)": "Set WO_LLM_CONTEXT_TOKENS to what the model can take in.",
}


class ModelError(UserError):
    def __init__(self, text: str, *, passing: bool = False) -> None:
        super().__init__(text)
        self.passing = passing


class RefusedError(ModelError):
    """The provider's moderation refused the prompt. Without the offending words it would pass."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    model: str
    deadline_seconds: float
    prefix: str = "WO_LLM"  # of its settings, which errors name
    has_json_mode: bool = True
    context_tokens: float = math.inf


class Model:
    def __init__(self, endpoint: Endpoint, meter: Meter) -> None:
        self.meter = meter
        self.profile = profile_of(endpoint.url, endpoint.model)
        self.endpoint = endpoint
        self._client: openai.AsyncOpenAI | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> openai.AsyncOpenAI:
        """Import the client library, which takes half a second, without stopping the event loop."""
        async with self._loading:
            self._client = self._client or await asyncio.to_thread(self._make_client)
            return self._client

    async def aclose(self) -> None:
        if self._client:
            await self._client.close()

    def room(self, tab: Tab) -> float:
        """Tokens for the next call's prompt and reply together, by the budget and by the model's context."""
        return min(self.meter.allowance(tab), self.endpoint.context_tokens)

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
        """What the model said, which may be nothing. The usage row takes the tab's purpose unless one is given."""
        endpoint = self.endpoint
        # Some hosts refuse a request whose prompt and longest reply would not fit together.
        max_tokens = int(
            min(max_tokens, max(MIN_OUTPUT_TOKENS, endpoint.context_tokens - worst_case([messages, tools])))
        )
        body: Json = {"model": endpoint.model, "messages": messages, "max_tokens": max_tokens}
        if tools:
            body["tools"] = tools
        if not think:
            body |= self.profile.no_thinking
        if as_json and endpoint.has_json_mode:
            body["response_format"] = {"type": "json_object"}
        await self.load()
        try:
            # A queued request is fed blank lines, so a read timeout would never fire.
            async with asyncio.timeout(endpoint.deadline_seconds):
                choice = await self._with_retries(tab, purpose or tab.purpose, body)
        except TimeoutError as error:
            raise ModelError(
                f"The model gave no answer in {endpoint.deadline_seconds:g} s. "
                "Try again, or raise WO_LLM_TIMEOUT_SECONDS."
            ) from error
        if choice.finish_reason == "content_filter":
            raise ModelError("The provider's moderation withheld the answer. Ask in other words.")
        choice.message.cut_short = choice.finish_reason == "length"
        return choice.message

    async def log(self, tab: Tab, purpose: str, body: Json, outcome: Completion | str) -> None:
        """A call that a `forget` overtook would write the erased words down again."""
        if not await asyncio.to_thread(erased_since, self.meter.archive.db, tab.opened_at):
            log_call(purpose, body, outcome)

    async def _with_retries(self, tab: Tab, purpose: str, body: Json) -> Choice:
        for pause in RETRY_PAUSES:
            try:
                return await self._metered(tab, purpose, body)
            except ModelError as error:
                if not error.passing:
                    raise
                logger.debug("Retrying: {}", error)
                await asyncio.sleep(pause)
        return await self._metered(tab, purpose, body)

    async def _metered(self, tab: Tab, purpose: str, body: Json) -> Choice:
        """A call that runs past its deadline keeps its whole reservation: the provider may bill it."""
        prompt = [body["messages"], body.get("tools", ())]
        reservation = await asyncio.to_thread(
            self.meter.reserve, tab, purpose, body["model"], worst_case(prompt), body["max_tokens"]
        )
        body = body | {"max_tokens": reservation.max_output}
        try:
            completion = await self._post(body)
        except ModelError as error:
            await self.log(tab, purpose, body, str(error))
            await asyncio.to_thread(self.meter.settle, tab, reservation, Tokens())
            raise
        await self.log(tab, purpose, body, completion)
        tokens = completion.tokens or Tokens(likely(prompt), 0, likely(msgspec.to_builtins(completion.choices)))
        await asyncio.to_thread(self.meter.settle, tab, reservation, tokens)
        if 1000 < tokens.prompt < worst_case(prompt) // 6:  # no tokenizer packs text so tightly
            logger.warning(
                "The model took in only {} tokens of a far longer prompt. "
                "Raise its context length (OLLAMA_CONTEXT_LENGTH), or lower WO_LLM_CONTEXT_TOKENS.",
                tokens.prompt,
            )
        if not completion.choices or completion.choices[0].finish_reason in _INTERRUPTED:
            raise ModelError("The provider broke off its answer. Try again later.", passing=True)
        return completion.choices[0]

    async def _post(self, body: Json) -> Completion:
        client, endpoint = await self.load(), self.endpoint
        import openai

        try:
            reply = await client.post("/chat/completions", body=body, cast_to=bytes)
            return msgspec.json.decode(reply, type=Completion, strict=False)
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body) from None  # its text may hold the key
        except openai.APIError as error:
            problem = f"Cannot reach the model at {endpoint.url}. Check the network and {endpoint.prefix}_ENDPOINT."
            raise ModelError(problem, passing=True) from error
        except ValueError as error:
            problem = f"The model's reply was not a chat completion. Check {endpoint.prefix}_ENDPOINT."
            raise ModelError(problem, passing=True) from error

    def _refusal(self, status: int, body: object) -> ModelError:
        key, passing = self.endpoint.key, status == 429 or status >= 500
        said = str(body.get("message", "") if isinstance(body, dict) else body or "")
        # Providers repeat the key, whole or with its middle starred out.
        cause = one_line(re.sub(r"[!-~]*\*\*\*[!-~]*", "…", said[:2000].replace(key, "…")))[:200]
        if status == 401:
            cause = "the key was refused"
        fix = _FIXES.get(status, "Try again later." if passing else "Check {0}_MODEL and what was asked.")
        fix = next((better for sign, better in _FIXES_BY_SIGN.items() if re.search(sign, str(body))), fix)
        if status == 400 and _MODERATED.search(str(body)):
            return RefusedError(f"The provider's moderation refused the prompt: {cause}. Ask in other words.")
        return ModelError(
            f"The model endpoint answered {status}: {cause or 'no reason given'}. {fix.format(self.endpoint.prefix)}",
            passing=passing,
        )

    def _make_client(self) -> openai.AsyncOpenAI:
        import openai

        url, key = self.endpoint.url, self.endpoint.key
        return openai.AsyncOpenAI(base_url=url, api_key=key, max_retries=0, http_client=http_client(url, None))
