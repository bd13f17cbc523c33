from wechat_oracle.cli.output import JsonFlag, print_json


def status(as_json: JsonFlag = False) -> None:
    """Show what the archive holds, and what is waiting."""
    import msgspec

    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.status import status_of

    settings = load_settings()
    found = status_of(settings)
    if as_json:
        print_json(msgspec.to_builtins(found))
        return
    minute = Wording(settings.zone).minute
    print(f"{found.path}: {found.messages:,} messages in {len(found.groups)} group(s), {_size(found.disk_bytes)}")
    for group in found.groups:
        span = f" from {minute(group.first_t)} to {minute(group.last_t)}" if group.first_t and group.last_t else ""
        sync = f"last synced {minute(group.synced_at)}" if group.synced_at else "never synced live"
        print(f"\n{one_line(group.name)} ({one_line(group.group_id)})")
        print(f"  {group.messages:,} messages{span}")
        print(f"  {sync}; {group.media_waiting:,} file(s) to fetch; about {_size(group.disk_bytes)}")
    unread = found.unread
    if unread.pictures or unread.voice_notes:
        print(f"\nTo read: {unread.pictures:,} picture(s), {unread.voice_notes:,} voice note(s)")
    for problem in unread.problems:
        print(problem)
    if found.replies:
        print("\nReplies that wait, or did not surely go in the last day:")
    for replies in found.replies:
        reason = one_line(replies.reason) or "Next in line. They go while `run` or `dispatcher` is running."
        print(f"  {replies.parts:,} {replies.state}: {reason}")


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
