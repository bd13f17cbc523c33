from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from wechat_oracle.service.settings.values import MediaKinds, Names, Secret, Url


class Recording(BaseModel):
    """Recording"""

    source: Literal["weflow", "chatlab", "none"] = Field(
        "weflow", description="The live source: `weflow`, `chatlab` or `none`."
    )
    weflow_base_url: Url = Field("http://127.0.0.1:5031", description="WeFlow's HTTP API.")
    weflow_token: Secret = Field(SecretStr(""), description="The access token in WeFlow's API settings.")
    chatlab_url: Url | None = Field(None, description="A ChatLab Pull server's base URL.")
    chatlab_token: Secret = Field(SecretStr(""), description="Its token, if it needs one.")
    media_kinds: MediaKinds = Field(
        ["image", "voice", "sticker"], description="Which files to fetch from WeFlow: also `video`, or `none`."
    )
    media_spare_mb: int = Field(500, ge=0, description="Fetching files stops when the disk has less free than this.")
    groups: Names = Field(
        [], description="Group ids, names or remarks to record, with commas between or as a JSON list. Default: all."
    )
    whisper_model: str = Field("small", description="The speech model: a faster-whisper name, or a folder.")
