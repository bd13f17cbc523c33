from pydantic import BaseModel, Field


class Agent(BaseModel):
    """The agent"""

    agent_max_image_reads_per_run: int = Field(2, ge=0, description="Pictures that a turn may have read.")
    agent_max_voice_reads_per_run: int = Field(2, ge=0, description="Voice notes that a turn may have transcribed.")
    agent_recent_context_chat: int = Field(
        100, ge=0, le=10_000, description="Recent messages shown in each turn, at least."
    )
    agent_max_steps: int = Field(8, ge=1, description="Model calls in a turn. The last must answer.")
    agent_max_tool_calls_per_run: int = Field(20, ge=0, description="Tool calls in a turn.")
    agent_max_tool_calls_per_step: int = Field(4, ge=1, description="Tool calls in one step.")
