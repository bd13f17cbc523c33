import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from wechat_oracle.service.settings.values import Secret, Url


def _agent_id(value: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", value := value.lower()):
        raise ValueError("an agent's id has only letters, digits, - and _")
    if value == "default":
        raise ValueError("`default` stands for your main agent, and the bot needs one of its own")
    return value


class OpenClaw(BaseModel):
    """OpenClaw"""

    agent_backend: Literal["native", "openclaw"] = Field(
        "native", description="What runs the agent: `native` or `openclaw`."
    )
    openclaw_gateway_url: Url = Field("http://127.0.0.1:18789", description="The gateway, on this machine.")
    openclaw_token: Secret = Field(SecretStr(""), description="The gateway's token.")
    openclaw_agent_id: Annotated[str, AfterValidator(_agent_id)] = Field(
        "wechat-bot", description="The agent to use. `openclaw config` prints its entry."
    )
    openclaw_timeout_seconds: float = Field(300, gt=0, description="The deadline for one turn.")
    openclaw_command: str = Field(
        "openclaw", description="The name or path of OpenClaw's own command, which is asked for the agent's tools."
    )
