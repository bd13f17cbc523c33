"""The owner's persona file for a group. Whatever is wrong in it is passed over, so the bot always has a persona."""

from pathlib import Path
from typing import NamedTuple

from loguru import logger

from wechat_oracle.chat.ids import GroupId


class Persona(NamedTuple):
    identity: str = ""
    voice: str = ""
    knows_about: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    default_drift: str = ""


def read_persona(folder: Path, group: GroupId) -> Persona:
    file = folder / f"{group}.yaml"
    # A group's id may come from an export file, and is no path.
    if file.parent != folder or not file.is_file():
        return Persona()
    import yaml

    try:
        given = yaml.safe_load(file.read_bytes())
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        logger.warning("Using the default persona, as {} is not UTF-8 YAML: {}", file, " ".join(str(error).split()))
        return Persona()
    if not isinstance(given, dict):
        return Persona()
    return Persona(
        identity=_text(given.get("identity")),
        voice=_text(given.get("voice")),
        knows_about=_texts(given.get("knows_about")),
        avoid=_texts(given.get("avoid")),
        default_drift=_text(given.get("default_drift")),
    )


def _text(value: object) -> str:
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value))) if isinstance(value, list) else ()
