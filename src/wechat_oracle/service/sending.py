"""The reply backend that the settings name."""

from wechat_oracle.archive.archive import Archive
from wechat_oracle.bot.courier import Courier, print_reply
from wechat_oracle.service.settings import Settings


def build_courier(settings: Settings, archive: Archive) -> Courier:
    return Courier(archive, print_reply if settings.reply else None, settings.reply_max_per_minute)
