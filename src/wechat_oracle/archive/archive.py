"""An open archive: what `wechat_oracle.open_archive` returns, and what the rest of the program works through."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from wechat_oracle.archive import migrations
from wechat_oracle.archive.database import Database
from wechat_oracle.archive.downloads import Downloads
from wechat_oracle.archive.follow_ups import FollowUps
from wechat_oracle.archive.groups import Groups
from wechat_oracle.archive.index import version
from wechat_oracle.archive.members import Members
from wechat_oracle.archive.messages import Messages
from wechat_oracle.archive.outbox import Outbox
from wechat_oracle.archive.policies import Policies
from wechat_oracle.archive.progress import Progress
from wechat_oracle.archive.turns import Turns
from wechat_oracle.archive.usage import Usage
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey, MemberId
from wechat_oracle.chat.message import Audience, Hit
from wechat_oracle.chat.periods import Moment
from wechat_oracle.errors import UserError

if TYPE_CHECKING:  # these bring numpy, which `status` does without
    from wechat_oracle.archive.index.search import Search
    from wechat_oracle.archive.writing.writer import Writer


class Archive:
    def __init__(self, path: str | PathLike[str], zone: ZoneInfo, *, create: bool = False) -> None:
        """Open the archive. Only with `create` is a missing one made, or an older one brought up to date."""
        self.path = Path(path).absolute()
        self.zone = zone
        if create and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        if self.path.is_dir():
            raise UserError(f"{self.path} is a folder. Point WO_DB_PATH at a file.")
        if not self.path.is_file():
            raise UserError(
                f"There is no archive at {self.path}. Run `wechat-oracle ingest backfill`, or set WO_DB_PATH."
            )
        self.db = db = Database(self.path)
        self.groups, self.members, self.messages = Groups(db), Members(db), Messages(db)
        self.turns, self.outbox, self.usage = Turns(db), Outbox(db), Usage(db)
        self.progress, self.downloads = Progress(db), Downloads(db)
        self.policies = Policies(db)
        self.follow_ups = FollowUps(db)
        try:
            if create:
                migrations.migrate(db)
                if not version.is_current(db):
                    self.reindex()
            elif migrations.format_version(db) < len(migrations.STEPS):
                raise UserError(f"{self.path} is empty or in an older format. Run `wechat-oracle init-db`.")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def search(
        self,
        query: str = "",
        *,
        group: str | None = None,
        sender: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        type: str | Iterable[str] = (),  # noqa: A002
        exact: bool = False,
        limit: int = 20,
    ) -> list[Hit]:
        """Search one group (an id or a name) or all, as their owner. `query` is words only, never syntax."""
        if limit < 1:
            raise UserError("The limit must be at least 1.")
        filters = Filters.of(self.zone, sender, since, until, [type] if isinstance(type, str) else type)
        groups = self.groups.all() if group is None else [self.groups.find(group)]
        return self.index.find([group.key for group in groups], query, filters, Audience.OWNER, limit, exact=exact)

    @cached_property
    def index(self) -> Search:
        from wechat_oracle.archive.index.search import Search

        return Search(self.db)

    def writer(self, *, wake_since: float | None = None) -> Writer:
        from wechat_oracle.archive.writing.writer import Writer

        return Writer(self.db, wake_since=wake_since)

    def opt(self, group: GroupKey, member: MemberId, *, out: bool) -> None:
        """Hide a member's messages from every audience but the owner, or show them again."""
        from wechat_oracle.archive.writing.opt_outs import choose

        choose(self.db, group, [member], opted_out=out)

    def reindex(self) -> None:
        from wechat_oracle.archive.index.rebuild import rebuild

        rebuild(self.db)
