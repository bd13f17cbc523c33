"""The way by which replies reach WeChat. Nothing is sent."""

from wechat_oracle.errors import UserError
from wechat_oracle.service.checks.check import Check
from wechat_oracle.service.sending import backend_problem, open_wechat
from wechat_oracle.service.settings import Settings


def check_replies(settings: Settings) -> Check:
    if not settings.reply:
        return Check("reply", "warn", "Replies are logged and not sent.", "Set WO_REPLY=True to send them.")
    if settings.reply_backend == "stdout":
        return Check("reply", "ok", "Replies are printed, and do not go to WeChat.")
    if settings.source == "none":
        return Check("reply", "ok", "With no live source there is nothing to reply to.")
    if problem := backend_problem(settings):
        return Check.of("reply", "fail", problem)
    try:
        state = open_wechat(settings).check(prompt=True)
    except UserError as error:
        return Check.of("reply", "fail", error)
    return Check("reply", "ok" if state.usable else "fail", state.detail, state.fix)
