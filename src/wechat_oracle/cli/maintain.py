def init_db() -> None:
    """Create the archive, or bring an older one up to date."""
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_writing

    with archive_for_writing(load_settings()) as archive:
        print(f"The archive is ready at {archive.path}")


def reindex() -> None:
    """Build the search index again from the stored messages."""
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    with archive_for_reading(load_settings()) as archive:
        archive.reindex()
        print(f"Indexed {sum(group.messages for group in archive.groups.all()):,} messages")
