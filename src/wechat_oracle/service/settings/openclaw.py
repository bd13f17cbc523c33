from typing import Literal

from pydantic import BaseModel, Field


class OpenClaw(BaseModel):
    """OpenClaw"""

    agent_backend: Literal["native", "openclaw"] = Field(
        "native", description="What runs the agent: `native` or `openclaw`."
    )
