from wechat_oracle.cli.output import JsonFlag, print_json


def status(as_json: JsonFlag = False) -> None:
    """Show what the archive holds."""
    from wechat_oracle.chat.wording import Wording, one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    with archive_for_reading(load_settings()) as archive:
        groups = archive.groups.all()
    total = sum(group.messages for group in groups)
    if as_json:
        listed = [
            {"group_id": g.id, "name": g.name, "messages": g.messages, "first_t": g.first_t, "last_t": g.last_t}
            for g in groups
        ]
        print_json({"path": str(archive.path), "messages": total, "groups": listed})
        return
    print(f"{archive.path}: {total:,} messages in {len(groups)} group(s)")
    minute = Wording(archive.zone).minute
    for group in groups:
        span = f"{minute(group.first_t)} to {minute(group.last_t)}" if group.first_t and group.last_t else ""
        print(f"{group.messages:>11,}  {span:36}  {one_line(group.name)} ({one_line(group.id)})")
