"""The files around the archive, after `forget`: clearing those that are ours and naming those that are not."""

from pathlib import Path

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.erasing import traces
from wechat_oracle.errors import UserError
from wechat_oracle.service.backups import backups_folder, personas_folder
from wechat_oracle.service.settings import Settings

# By name, rotated copies included: the data folder may also hold files of the owner's.
LOGS = ("*.process*.log*", "dispatcher*.log*", "llm_debug*.log*", "mcp*.log*", "openclaw*.log*", "events*.jsonl*")


def clear_traces(settings: Settings, archive: Archive) -> None:
    try:
        traces.drop_unused_media(archive.db, lambda path: (settings.media_path / path).unlink(missing_ok=True))
        traces.rewrite_file(archive.db)
        # A log line may repeat any part of a message, so no filter is safe. Emptying also works on an open file.
        for log in {file for pattern in LOGS for file in settings.data_dir.glob(pattern) if file.is_file()}:
            log.write_bytes(b"")
    except (UserError, OSError) as error:
        cause = str(error).rstrip(".")
        raise UserError(f"The messages are erased, but traces remain. {cause}. Then run this command again.") from error


def unreached_copies(settings: Settings, archive: Archive) -> list[str]:
    """Where what was erased may still be."""
    data, media = settings.data_dir, settings.media_path
    backups = sorted(backups_folder(settings).glob("*"))
    copies = [f"the backup {path}" for path in backups]
    copies += [f"the other database {path}" for path in _other_databases(archive, data)]
    known = traces.media_paths(archive.db)
    if strays := sum(file.is_file() and file.relative_to(media).as_posix() not in known for file in media.rglob("*")):
        copies.append(f"{strays:,} file(s) in {media} that no message refers to, such as version 0.1's media")
    if personas_folder(settings).is_dir():
        copies.append(f"what you wrote in {personas_folder(settings)}")
    return [
        *copies,
        "backups kept elsewhere, export files, and a WeChat Oracle 0.1 folder that you imported",
        "WeChat and WeFlow, on this computer and on every member's phone",
        "the log of wechat-mcp, and whatever an MCP client or OpenClaw keeps",
        "the model provider, for whatever the bot was shown",
    ]


def _other_databases(archive: Archive, data: Path) -> list[Path]:
    kept = archive.path.resolve().parent.glob("*-0.1*")
    found = {file.resolve() for file in (*data.glob("*.db*"), *kept)}
    return sorted(
        file for file in found - {archive.path.resolve()} if not file.name.endswith(("-wal", "-shm", ".lock"))
    )
