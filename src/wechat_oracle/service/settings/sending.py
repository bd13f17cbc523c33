from typing import Literal

from pydantic import BaseModel, Field


class Sending(BaseModel):
    """Sending"""

    reply_backend: Literal["stdout"] = Field("stdout", description="Where replies go. `stdout` prints them.")
