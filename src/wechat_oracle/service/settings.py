"""Settings, from the environment and then from `.env` in the working folder."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wechat_oracle.chat.periods import zone_named
from wechat_oracle.errors import UserError


def _names(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A group's own name may open with a bracket.
    is_json = re.fullmatch(r'\s*\[\s*(".*)?\]\s*', value, re.DOTALL)
    return [name.strip() for name in (json.loads(value) if is_json else re.split("[,，]", value)) if str(name).strip()]


def _media_kinds(value: object) -> object:
    return [] if value == "none" else _names(value)


def _url(value: str) -> str:
    if (url := HttpUrl(value)).username or url.password:
        raise ValueError("it must not hold a user name or password")
    return value


def _header_safe(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not re.fullmatch("[ -~]*", text):
        raise ValueError("it has characters that no key has, so copy it again")
    return SecretStr(text)


def _place(path: Path) -> Path:
    if not str(path).replace("\u3000", " ").isprintable():  # between double quotes, the \n of D:\new is a line break
        raise ValueError("write the path without double quotes")
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("its ~ is nobody's home folder") from None


MediaKind = Literal["image", "voice", "sticker", "video"]
Url = Annotated[str, AfterValidator(_url)]
Secret = Annotated[SecretStr, AfterValidator(_header_safe)]
Place = Annotated[Path, AfterValidator(_place)]
LogLevel = Annotated[
    Literal["TRACE", "DEBUG", "INFO", "SUCCESS", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WO_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )

    data_dir: Place = Field(Path("data"), description="The folder for the archive, media and logs.")
    db_path: Place | None = Field(None, description="The archive. Default: `wechat-oracle.db` in the data folder.")
    media_dir: Place | None = Field(None, description="The media folder. Default: `media` in the data folder.")
    log_level: LogLevel = Field("INFO", description="`DEBUG`, `INFO`, `WARNING` or `ERROR`.")
    timezone: str | None = Field(
        None, description="The zone of every date, such as `Asia/Shanghai`. Default: the machine's."
    )
    language: Literal["zh", "en"] = Field("zh", description="The language of built-in replies: `zh` or `en`.")

    source: Literal["weflow", "chatlab", "none"] = Field(
        "weflow", description="The live source: `weflow`, `chatlab` or `none`."
    )
    weflow_base_url: Url = Field("http://127.0.0.1:5031", description="WeFlow's HTTP API.")
    weflow_token: Secret = Field(SecretStr(""), description="The access token in WeFlow's API settings.")
    chatlab_url: Url | None = Field(None, description="A ChatLab Pull server's base URL.")
    chatlab_token: Secret = Field(SecretStr(""), description="Its token, if it needs one.")
    media_kinds: Annotated[list[MediaKind], NoDecode, BeforeValidator(_media_kinds)] = Field(
        ["image", "voice", "sticker"], description="Which files to fetch from WeFlow: also `video`, or `none`."
    )
    media_spare_mb: int = Field(500, ge=0, description="Fetching files stops when the disk has less free than this.")
    groups: Annotated[list[str], NoDecode, BeforeValidator(_names)] = Field(
        [], description="Group ids, names or remarks to record, with commas between or as a JSON list. Default: all."
    )

    bot_name: Annotated[str, AfterValidator(lambda name: name.lstrip("@＠"))] = Field(
        "", description="The name that wakes the bot after an `@`."
    )
    reply: bool = Field(True, description="`False` runs turns and logs the replies, but sends nothing.")
    reply_backend: Literal["stdout"] = Field("stdout", description="Where replies go. `stdout` prints them.")
    reply_mention_policy: Literal["always", "explicit", "never"] = Field(
        "explicit", description="`explicit` and `always` open a reply with an `@` to the asker; `never` does not."
    )
    reply_max_age_seconds: float = Field(600, gt=0, description="Nothing is sent for a message older than this.")
    reply_max_per_minute: int = Field(
        10, ge=0, description="Parts sent per group in any minute; half that per asker, twice that in all. 0: no limit."
    )
    dispatcher_poll_interval: float = Field(3.0, gt=0, description="Seconds between looks for work when nothing rings.")
    dispatcher_candidate_limit: int = Field(500, ge=1, description="The most messages that `/find` shows its model.")
    dispatcher_worker_threads: int = Field(4, ge=1, description="How many groups may wait on the model at once.")

    llm_provider: Literal["openai-compatible"] = Field("openai-compatible", description="The kind of model endpoint.")
    llm_api_key: Secret = Field(
        SecretStr(""), description="The model's key. Without one, a mention gets search results."
    )
    llm_endpoint: Url = Field("https://api.deepseek.com", description="The model's base URL.")
    llm_model: str = Field("deepseek-flash", description="The model's name.")
    llm_json_mode: Literal["native", "prompt"] = Field(
        "native", description="`prompt` asks for JSON in words alone, for endpoints without `response_format`."
    )
    llm_max_tokens: int = Field(5000, ge=1, description="The most that one call may write, thinking included.")
    llm_chat_max_tokens: int | None = Field(None, ge=1, description="The same for the agent alone.")
    llm_timeout_seconds: float = Field(120, gt=0, description="The deadline for one call, retries included.")
    budget_daily_tokens: int = Field(
        2_000_000, ge=0, description="Tokens per group per day; a cached one counts a tenth. 0: no limit."
    )
    budget_total_daily_tokens: int = Field(5_000_000, ge=0, description="The same for all groups together.")

    vision_provider: Literal["openai-compatible"] = Field("openai-compatible", description="The kind of endpoint.")
    vision_api_key: Secret = Field(SecretStr(""), description="Pictures leave the machine only when this is set.")
    vision_endpoint: Url = Field(
        "https://dashscope.aliyuncs.com/compatible-mode/v1", description="The vision model's base URL."
    )
    vision_model: str = Field("qwen3.7-flash", description="The vision model's name.")
    vision_max_images: int = Field(3, ge=1, description="Pictures, or slices of a tall one, in one request.")
    vision_max_tokens: int = Field(800, ge=1, description="The most that the vision model may write.")
    whisper_model: str = Field("small", description="The speech model: a faster-whisper name, or a folder.")

    agent_max_image_reads_per_run: int = Field(2, ge=0, description="Pictures that a turn may have read.")
    agent_recent_context_chat: int = Field(100, ge=0, le=10_000, description="Recent messages shown in each turn.")
    agent_max_steps: int = Field(8, ge=1, description="Model calls in a turn. The last must answer.")
    agent_max_tool_calls_per_run: int = Field(20, ge=0, description="Tool calls in a turn.")
    agent_max_tool_calls_per_step: int = Field(4, ge=1, description="Tool calls in one step.")

    @property
    def archive_path(self) -> Path:
        return self.db_path or self.data_dir / "wechat-oracle.db"

    @property
    def media_path(self) -> Path:
        return self.media_dir or self.data_dir / "media"

    @cached_property
    def zone(self) -> ZoneInfo:
        return zone_named(self.timezone)


def _check_env_file(file: Path) -> None:
    """A line that is passed over could be the one that keeps the bot quiet."""
    if file.is_file():
        with file.open(encoding="utf-8-sig") as stream:
            for line in parse_stream(stream):
                name = re.search(r"\bWO_[A-Z_]+", line.original.string.upper())
                if name and (line.error or (line.key and line.value is None)):
                    raise UserError(f"Cannot read {name[0]} in .env. Write {name[0]}=value, with a half-width =.")


def load_settings() -> Settings:
    try:
        _check_env_file(Path(".env"))
        return Settings()
    except UnicodeError as error:
        raise UserError("The file .env is not UTF-8 text. Save it again as UTF-8.") from error
    except ValidationError as error:
        faults = (
            f"WO_{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise UserError(f"Bad setting {'; '.join(faults)}. Correct it in .env or the environment.") from None
