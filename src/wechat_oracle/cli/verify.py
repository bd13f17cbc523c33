from wechat_oracle.errors import UserError

WEEK = 7 * 86_400
ECHO_PATIENCE_SECONDS = 30


def roundtrip() -> None:
    """Check that what the bot sends comes back into the archive, as a quote of it needs. Nothing is sent."""
    import time

    from wechat_oracle.archive.decisions import Decisions
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings, now = load_settings(), time.time()
    with archive_for_reading(settings) as archive:
        account = settings.bot_wxid or archive.members.account()
        sent, echoed = Decisions(archive.db).echoes(now - WEEK, now)
        overdue, _ = Decisions(archive.db).echoes(now - WEEK, now - ECHO_PATIENCE_SECONDS)
    print(f"The account's id: {account or 'not known yet'}")
    print(f"In the last week: {sent} message(s) sent, {echoed} seen again in the archive")
    if echoed:
        print("The round trip works, so a quote of the bot wakes it.")
    elif settings.reply_backend == "stdout":
        raise UserError("Replies are only printed, so none can come back. Set WO_REPLY_BACKEND=desktop.")
    elif overdue:
        raise UserError("No reply has come back. Check that WeFlow reads the account that WeChat is logged in to.")
    else:
        raise UserError("There is nothing to judge by yet. With `run` going, send /help in a group, then try again.")
