from typing import Literal

from pydantic import BaseModel, Field

from wechat_oracle.service.settings.values import LogLevel, Place


class Sending(BaseModel):
    """Sending"""

    reply_backend: Literal["desktop", "wx4py", "stdout"] = Field(
        "desktop",
        description="Where replies go: `desktop` drives WeChat's window, `wx4py` does so with that library, "
        "and `stdout` prints them.",
    )
    desktop_idle_seconds: float = Field(
        5, ge=0, description="A reply waits until the keyboard and mouse have been still this long. 0: it never waits."
    )
    wx4py_log_level: LogLevel = Field("WARNING", description="How much goes to `wx4py.log` in the data folder.")
    state_dir: Place | None = Field(
        None,
        description="The per-user folder for the window lock, the send counts and `labels.toml`. Set it in the "
        "environment, so that `wechat-mcp` finds it too. Default: the system's place for such data.",
    )
