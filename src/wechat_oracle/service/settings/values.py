"""The kinds of value that settings have, read as people write them."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, HttpUrl, SecretStr
from pydantic_settings import NoDecode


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
Names = Annotated[list[str], NoDecode, BeforeValidator(_names)]
MediaKinds = Annotated[list[MediaKind], NoDecode, BeforeValidator(_media_kinds)]
