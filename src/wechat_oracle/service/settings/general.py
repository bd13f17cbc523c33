from functools import cached_property
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from wechat_oracle.chat.periods import zone_named
from wechat_oracle.service.settings.values import LogLevel, Place


class General(BaseModel):
    """General"""

    data_dir: Place = Field(Path("data"), description="The folder for the archive, media and logs.")
    db_path: Place | None = Field(None, description="The archive. Default: `wechat-oracle.db` in the data folder.")
    media_dir: Place | None = Field(None, description="The media folder. Default: `media` in the data folder.")
    log_level: LogLevel = Field("INFO", description="`DEBUG`, `INFO`, `WARNING` or `ERROR`.")
    timezone: str | None = Field(
        None, description="The zone of every date, such as `Asia/Shanghai`. Default: the machine's."
    )
    language: Literal["zh", "en"] = Field("zh", description="The language of built-in replies: `zh` or `en`.")

    @property
    def archive_path(self) -> Path:
        return self.db_path or self.data_dir / "wechat-oracle.db"

    @property
    def media_path(self) -> Path:
        return self.media_dir or self.data_dir / "media"

    @cached_property
    def zone(self) -> ZoneInfo:
        return zone_named(self.timezone)
