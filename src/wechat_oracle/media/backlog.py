"""What waits to be read, and why. It loads no engine, so `status` can afford it."""

from dataclasses import dataclass
from pathlib import Path

from wechat_oracle.archive.transcripts import Medium, Transcripts
from wechat_oracle.media.needs import HOW_TO_GET_A_MODEL, Needs

PLURALS: dict[Medium, str] = {"picture": "pictures", "voice": "voice notes"}


@dataclass(frozen=True)
class Backlog:
    pictures: int  # messages that wait, stickers included
    voice_notes: int
    failed: int  # files that were given up on
    problems: list[str]  # a line each: the cause, then the fix


def survey(transcripts: Transcripts, folder: Path, needs: dict[Medium, Needs]) -> Backlog:
    waiting = {medium: transcripts.waiting(medium) for medium in needs}
    obstacles = {medium: _obstacle(transcripts, folder, needs[medium]) for medium in needs if waiting[medium]}
    problems = [held_up(medium, obstacle) for medium, obstacle in obstacles.items() if obstacle]
    if failed := transcripts.failed():
        problems.append(given_up(failed))
    return Backlog(waiting["picture"], waiting["voice"], failed, problems)


def held_up(medium: Medium, obstacle: str) -> str:
    return f"Some {PLURALS[medium]} wait to be read. {obstacle}"


def given_up(files: int) -> str:
    return f"{files:,} media file(s) could not be read. `wechat-oracle worker mm --once --retry` tries them again."


def missing_folder(folder: Path) -> str:
    """No file is to blame for an unplugged disk or a wrong setting."""
    if folder.is_dir() and any(folder.iterdir()):
        return ""
    return f"The media folder {folder} is missing or empty. Connect its disk, or correct WO_MEDIA_DIR."


def _obstacle(transcripts: Transcripts, folder: Path, needs: Needs) -> str:
    problem = needs.missing() or missing_folder(folder) or transcripts.last_start(needs.name)
    if problem is None and needs.model and not needs.model_is_folder:
        return f"`wechat-oracle worker mm` has yet to fetch the speech model {needs.model}. {HOW_TO_GET_A_MODEL}"
    return problem or ""
