"""Having a vision model read a picture."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from loguru import logger

from wechat_oracle.agent.prompts import prompt
from wechat_oracle.chat.content import MediaFile
from wechat_oracle.errors import UserError
from wechat_oracle.llm.client import Model, ModelError
from wechat_oracle.llm.completion import Json
from wechat_oracle.llm.meter import OverBudgetError, Tab
from wechat_oracle.llm.sizes import worst_case


@dataclass(frozen=True)
class Vision:
    model: Model
    media_folder: Path
    max_slices: int
    output_tokens: int

    async def read(self, tab: Tab, picture: MediaFile, question: str, allowance: float) -> str:
        """What the model sees, or nothing if it cannot be asked. The operator is told why."""
        try:
            if not self.model.profile.sees:
                raise ModelError("This model takes no pictures. Set another WO_VISION_MODEL.")
            asked = prompt("picture", question=question or "（没有具体问题）")
            content = [*await asyncio.to_thread(self._slices, picture), {"type": "text", "text": asked}]
            if worst_case(content) + self.output_tokens > allowance:
                raise OverBudgetError("It does not fit in this turn's budget. Raise WO_BUDGET_DAILY_TOKENS.")
            messages = [{"role": "user", "content": content}]
            return (await self.model.complete(tab, messages, self.output_tokens, purpose="vision")).text
        except UserError as error:
            logger.warning("A picture was not read. {}", error)
            return ""

    def _slices(self, picture: MediaFile) -> list[Json]:
        from wechat_oracle.llm.pictures import encode  # which loads Pillow

        return encode(self.media_folder / picture.path, self.max_slices)
