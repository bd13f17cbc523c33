from pydantic import BaseModel, Field

from wechat_oracle.service.settings.values import Place


class Memory(BaseModel):
    """Memory"""

    agent_personas_dir: Place | None = Field(
        None, description="The folder of persona files. Default: `personas` in the data folder."
    )
    agent_memory_max_chars: int = Field(
        100_000, ge=1, description="The most that a group's memory holds, not counting dates and sources."
    )
    agent_reflection_enabled: bool = Field(True, description="Whether the agent updates its memory after replies.")
    agent_reflect_max_steps: int = Field(3, ge=1, description="Model calls in one reflection.")
    llm_write_max_tokens: int = Field(
        10_000, ge=1, description="The most that a call may write when it can update memory."
    )
    agent_lurk_enabled: bool = Field(
        False, description="Whether the bot also learns from chat that it takes no part in."
    )
    agent_lurk_interval_seconds: float = Field(1800, gt=0, description="How often it looks for such chat.")
    agent_lurk_min_new_messages: int = Field(20, ge=1, description="The fewest new messages that it stops for.")
    agent_lurk_recent_msgs: int = Field(100, ge=1, le=10_000, description="The most messages that one lurk run reads.")
    agent_lurk_max_steps: int = Field(4, ge=1, description="Model calls in one lurk run.")
