"""The cost of one request to the gateway, which may call its model many times and reports only the sum, at the end."""

import asyncio
from collections.abc import Sequence
from typing import Self

from wechat_oracle.archive.usage import Tokens
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import MIN_OUTPUT_TOKENS, Meter, OverBudgetError, Reservation, Tab
from wechat_oracle.llm.sizes import worst_case

OVERHEAD = 6000  # tokens that OpenClaw adds to every call: its own prompt, and the schemas of all our tools


class Bill:
    """One usage row. It holds an estimate, raised with each tool call, which stays if no report ever comes."""

    def __init__(self, meter: Meter, tab: Tab, purpose: str, reservation: Reservation, prompt: int) -> None:
        self._meter, self._reservation = meter, reservation
        self.tab, self.purpose, self.max_output = tab, purpose, reservation.max_output
        self.prompt = prompt  # of the gateway's next call to its model
        self.estimate = Tokens(prompt)
        self.tool_calls = 0

    @classmethod
    async def open(
        cls, meter: Meter, tab: Tab, purpose: str, model: str, messages: Sequence[Json], max_output: int
    ) -> Self:
        most = OVERHEAD + worst_case(messages)
        reservation = await asyncio.to_thread(meter.reserve, tab, purpose, model, most, max_output)
        return cls(meter, tab, purpose, reservation, most)

    async def allowance(self) -> float:
        await self.settle(self.estimate)
        return await asyncio.to_thread(self._meter.allowance, self.tab)

    async def add_step(self, added: object) -> None:
        """After a tool call, the gateway sends its model everything again. Raises if the turn cannot pay for that."""
        self.tool_calls += 1
        self.prompt += worst_case(added)
        if self.prompt + MIN_OUTPUT_TOKENS > await self.allowance():
            raise OverBudgetError("OpenClaw's run was stopped at the turn's limit. Raise WO_BUDGET_DAILY_TOKENS.")
        self.estimate = Tokens(self.estimate.prompt + self.prompt)
        await self.settle(self.estimate)

    async def settle(self, tokens: Tokens) -> None:
        before, self._reservation = self._reservation, self._reservation._replace(tokens=tokens.charged)
        await asyncio.to_thread(self._meter.settle, self.tab, before, tokens)
