"""How much a job may still take on, by the turn's budget and by the model's context. A character counts as a token."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from wechat_oracle.agent.prompts import prompt
from wechat_oracle.agent.runtime import Job
from wechat_oracle.llm.client import Model
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import MIN_OUTPUT_TOKENS
from wechat_oracle.llm.sizes import worst_case

SMALLEST_LOOK = 800  # for a step's tool calls and their results
THINKING_NEEDS = 30_000  # with less, thinking would leave no room for the answer


class Room(NamedTuple):
    """A job that must answer keeps back enough for one more call, which offers no tools."""

    job: Job
    allowance: float
    context: float

    @classmethod
    def of(cls, model: Model, job: Job) -> Self:
        """It reads the archive."""
        return cls(job, model.meter.allowance(job.tab), model.endpoint.context_tokens)

    @property
    def allows_thinking(self) -> bool:
        return min(self.allowance, self.context) >= THINKING_NEEDS

    @property
    def for_schemas(self) -> float:
        return min(self.allowance / 6, self.context / 3)

    def for_opening(self) -> float:
        """What may be added to the opening. It is paid for again in every call, and searching is worth more."""
        conversation = opened(self.job)
        unspent, unfilled = (room - SMALLEST_LOOK for room in self._after_step(conversation))
        if min(unspent, unfilled) > 0:
            return min(unspent / 4, unfilled / 2)
        return max(0, self.for_results(conversation) / 2)

    def for_step(self, conversation: Sequence[Json]) -> float:
        """For what the model writes in the next step, and the results."""
        return min(self._after_step(conversation))

    def for_results(self, conversation: Sequence[Json]) -> float:
        # What only the last call would hold: a step that has no more room is not taken.
        last = closing(conversation) if self.job.must_answer else [conversation, self.job.tools.schemas]
        answer = min(self.job.output_tokens, max(MIN_OUTPUT_TOKENS, self.context / 8))
        return min(self.unspent(conversation), self.context - worst_case(last) - answer)

    def unspent(self, conversation: Sequence[Json]) -> float:
        kept_back = worst_case(closing(conversation)) + MIN_OUTPUT_TOKENS if self.job.must_answer else 0
        return self.allowance - kept_back

    def _after_step(self, conversation: Sequence[Json]) -> tuple[float, float]:
        cost = worst_case([conversation, self.job.tools.schemas])
        return self.unspent(conversation) - cost, self.context - cost


def opened(job: Job) -> list[Json]:
    return [{"role": "system", "content": job.system}, {"role": "user", "content": job.opening}]


def closing(conversation: Sequence[Json]) -> list[Json]:
    """The last call offers no tools, so the reasoning need not be paid for again."""
    said = (each | {"reasoning_content": ""} if "reasoning_content" in each else each for each in conversation)
    return [*said, {"role": "user", "content": prompt("wrap_up")}]
