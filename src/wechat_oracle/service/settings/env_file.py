"""Changing settings in `.env`. Changes are given by variable name, as text; an empty one goes back to the default."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from dotenv import dotenv_values, set_key

from wechat_oracle.service.settings import ENV_FILE, Settings, load_settings

Changes = Mapping[str, str]


def names_in_file() -> list[str]:
    return list(dotenv_values(ENV_FILE, encoding="utf-8-sig"))


def overrides(changes: Changes) -> list[str]:
    """A sentence for each change that the environment makes void."""
    return [
        f"{name} is set in the environment, which outranks .env. Remove it there to use the new value."
        for name, value in changes.items()
        if os.environ.get(name, "") not in ("", value)
    ]


def settings_after(changes: Changes) -> Settings:
    """The settings as they would be once these were saved. A bad value raises."""
    _with(changes)
    return _with({name: value for name, value in changes.items() if not os.environ.get(name)})


def save(changes: Changes) -> Settings:
    """Write all of the changes or none, keep every other line, and give the settings that are now in force."""
    settings_after(changes)
    file, spellings = ENV_FILE.resolve(), names_in_file()
    with TemporaryDirectory(prefix=".env-", dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        draft.write_bytes(file.read_bytes() if file.exists() else b"")
        for name, value in changes.items():
            for spelling in [known for known in spellings if known.upper() == name] or [name]:
                # ${ opens a variable even between single quotes. ${:-$} is one that always reads as $.
                set_key(draft, spelling, value.replace("${", "${:-$}{"), quote_mode="auto")
        draft.replace(file)
    return load_settings()


def _with(changes: Changes) -> Settings:
    fields = {name.removeprefix("WO_").lower(): value for name, value in changes.items() if name.startswith("WO_")}
    return load_settings(**{field: value or Settings.model_fields[field].default for field, value in fields.items()})
