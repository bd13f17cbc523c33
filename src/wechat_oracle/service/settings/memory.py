from pydantic import BaseModel, Field


class Memory(BaseModel):
    """Memory"""

    agent_reflection_enabled: bool = Field(True, description="Whether the agent updates its memory after replies.")
