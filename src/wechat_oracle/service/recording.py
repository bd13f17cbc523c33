"""The live source and what reads it, built from the settings."""

from wechat_oracle.archive.archive import Archive
from wechat_oracle.errors import UserError
from wechat_oracle.media.store import MediaStore
from wechat_oracle.service.settings import Settings
from wechat_oracle.sources.chatlab.pull import ChatLab
from wechat_oracle.sources.live.downloader import Downloader
from wechat_oracle.sources.server import Server
from wechat_oracle.sources.weflow.client import WeFlow


def weflow_from(settings: Settings) -> WeFlow:
    if not settings.weflow_token:
        raise UserError("WO_WEFLOW_TOKEN is not set. Copy it from WeFlow's API settings into .env, or try `demo`.")
    return WeFlow(settings.weflow_base_url, settings.weflow_token.get_secret_value(), settings.zone)


def server_from(settings: Settings) -> Server:
    if settings.source == "weflow":
        return weflow_from(settings)
    if settings.source == "none":
        raise UserError("WO_SOURCE is `none`, so there is nothing to read from. Set it to `weflow` or `chatlab`.")
    if not settings.chatlab_url:
        raise UserError("WO_CHATLAB_URL is not set. Put the Pull server's base URL in .env.")
    return ChatLab(settings.chatlab_url, settings.chatlab_token.get_secret_value(), settings.zone)


def downloader_from(settings: Settings, server: Server, archive: Archive) -> Downloader | None:
    """Only WeFlow serves files."""
    if not (isinstance(server, WeFlow) and settings.media_kinds):
        return None
    store = MediaStore(settings.media_path)
    return Downloader(server, archive, store, settings.media_kinds, settings.media_spare_mb * 2**20)
