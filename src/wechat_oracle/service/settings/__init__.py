"""Settings, from the environment and then from `.env` in the working folder. Each module is one topic."""

import re
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from wechat_oracle.chat.policy import Policy
from wechat_oracle.errors import UserError
from wechat_oracle.service.settings.agent import Agent
from wechat_oracle.service.settings.bot import Bot
from wechat_oracle.service.settings.general import General
from wechat_oracle.service.settings.memory import Memory
from wechat_oracle.service.settings.models import Models
from wechat_oracle.service.settings.openclaw import OpenClaw
from wechat_oracle.service.settings.recording import Recording
from wechat_oracle.service.settings.sending import Sending

ENV_FILE = Path(".env")


class Settings(General, Recording, Bot, Sending, Models, Agent, Memory, OpenClaw, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WO_",
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )

    @property
    def default_policy(self) -> Policy:
        """For whatever `groups set` has not decided."""
        return Policy(
            mode=self.default_group_mode or ("join" if self.groups or self.agent_proactive_mode else "answer"),
            probability=self.agent_base_probability,
            budget=self.budget_daily_tokens,
            nickname=self.bot_name,
        )


def _check_env_file(file: Path) -> None:
    """A line that is passed over could be the one that keeps the bot quiet."""
    if file.is_file():
        with file.open(encoding="utf-8-sig") as stream:
            for line in parse_stream(stream):
                name = re.search(r"\bWO_[A-Z_]+", line.original.string.upper())
                if name and (line.error or (line.key and line.value is None)):
                    raise UserError(f"Cannot read {name[0]} in .env. Write {name[0]}=value, with a half-width =.")


def load_settings(**overriding: Any) -> Settings:
    try:
        _check_env_file(ENV_FILE)
        return Settings(**overriding)
    except UnicodeError as error:
        raise UserError("The file .env is not UTF-8 text. Save it again as UTF-8.") from error
    except ValidationError as error:
        faults = (
            f"WO_{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise UserError(f"Bad setting {'; '.join(faults)}. Correct it in .env or the environment.") from None
