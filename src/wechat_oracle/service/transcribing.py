"""OCR and speech recognition, built from the settings."""

import os
from typing import TYPE_CHECKING

from dotenv import dotenv_values

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.transcripts import Medium, Transcripts
from wechat_oracle.media.backlog import Backlog, survey
from wechat_oracle.media.needs import Needs
from wechat_oracle.service.settings import ENV_FILE, Settings

if TYPE_CHECKING:  # `status` does without what these bring
    from wechat_oracle.media.engine import Engine
    from wechat_oracle.media.transcriber import Transcriber


def build_transcriber(settings: Settings, archive: Archive) -> Transcriber:
    from wechat_oracle.media.transcriber import Transcriber

    return Transcriber(archive, settings.media_path, build_engines(settings))


def build_engines(settings: Settings) -> dict[Medium, Engine]:
    from wechat_oracle.media.engine import Engine

    # The download library reads only the environment, and users keep their settings in .env.
    in_file = dotenv_values(ENV_FILE, encoding="utf-8-sig")
    hub = {name: value for name, value in in_file.items() if name.startswith("HF_") and value}
    return {medium: Engine(needs, hub) for medium, needs in media_needs(settings).items()}


def media_backlog(settings: Settings, archive: Archive) -> Backlog:
    return survey(Transcripts(archive.db), settings.media_path, media_needs(settings))


def media_needs(settings: Settings) -> dict[Medium, Needs]:
    model = os.path.expanduser(settings.whisper_model)  # noqa: PTH111  (on Windows a Path would bend a name's slash)
    return {"picture": Needs("ocr"), "voice": Needs("speech", model)}
