from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from wechat_oracle.chat.policy import Mode
from wechat_oracle.service.settings.values import Names


class Bot(BaseModel):
    """The bot"""

    bot_name: Annotated[str, AfterValidator(lambda name: name.lstrip("@＠"))] = Field(
        "", description="The name that wakes the bot after an `@`."
    )
    reply: bool = Field(True, description="`False` runs turns and logs the replies, but sends nothing.")
    reply_mention_policy: Literal["always", "explicit", "never"] = Field(
        "explicit",
        description="Which replies open with an `@`: `always`, `explicit` (those that were asked for) or `never`.",
    )
    reply_max_age_seconds: float = Field(600, gt=0, description="Nothing is sent for a message older than this.")
    reply_max_per_minute: int = Field(
        10, ge=0, description="Parts sent per group in any minute; half that per asker, twice that in all. 0: no limit."
    )
    dispatcher_poll_interval: float = Field(3.0, gt=0, description="Seconds between looks for work when nothing rings.")
    dispatcher_candidate_limit: int = Field(500, ge=1, description="The most messages that `/find` shows its model.")
    dispatcher_worker_threads: int = Field(4, ge=1, description="How many groups may wait on the model at once.")
    bot_wxid: str = Field("", description="The account's own id. Default: learned from its own messages.")
    reply_signed: bool = Field(
        False, description="Open each reply with the bot's name, for an account that you also use."
    )
    admins: Names = Field([], description="Ids of the members who, like the owner, may use the admins' commands.")
    default_group_mode: Mode | None = Field(
        None,
        description="`record`, `answer` or `join`, for groups with no mode of their own. "
        "Default: `join` if `WO_GROUPS` or `WO_AGENT_PROACTIVE_MODE` is set, else `answer`.",
    )
    agent_proactive_mode: Literal["off", "reactive", "proactive"] | None = Field(
        None,
        description="Uninvited replies in `join` groups: `off`; `reactive`, the default, which only adds to the topic; "
        "or `proactive`, which may also ask or bring something up.",
    )
    agent_base_probability: float = Field(0.25, ge=0, le=1, description="The chance that other talk wakes the bot.")
    agent_cooldown_seconds: float = Field(30, ge=0, description="No such wake-up for this long after one, or a reply.")
    agent_continuation_enabled: bool = Field(True, description="Whether the agent may schedule follow-ups.")
    agent_continuation_max_followups: int = Field(2, ge=0, description="Follow-ups after one reply.")
    agent_continuation_delay_seconds: float = Field(90, ge=0, description="The wait, unless the agent names another.")
    agent_continuation_ttl_seconds: float = Field(600, gt=0, description="A follow-up expires after this long.")
