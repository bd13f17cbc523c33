"""Members, and the names they have had."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing import standing
from wechat_oracle.chat.facts import labels_of
from wechat_oracle.chat.ids import GroupKey, MemberId, MemberKey
from wechat_oracle.chat.incoming import Name, NameKind
from wechat_oracle.chat.message import Audience
from wechat_oracle.chat.spelling import fold, is_symbol, is_word, runs
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import RequestError

_PUBLIC = "kind IN ('group_nickname', 'nickname')"
_CURRENT = """coalesce((SELECT name FROM member_names n WHERE n.member_key = members.member_key AND {}
                        ORDER BY last_seen DESC, kind = 'group_nickname' DESC, name LIMIT 1), '')"""


def name_column(table: str, audience: Audience) -> str:
    """SQL for the name that this audience knows a member by."""
    if audience is Audience.GROUP:
        return f"{table}.public_name"
    return f"coalesce(nullif({table}.public_name, ''), nullif({table}.private_name, ''), {table}.member_id)"


class Members:
    def __init__(self, db: Database) -> None:
        self._db = db

    def ensure(self, group: GroupKey, member_ids: Collection[MemberId]) -> dict[MemberId, MemberKey]:
        keys: dict[MemberId, MemberKey] = dict(
            self._db.rows(
                """SELECT member_id, member_key FROM json_each(?) CROSS JOIN members
                   ON group_key = ? AND member_id = value""",
                *(as_json(member_ids), group),
            )
        )
        for member_id in sorted(set(member_ids) - keys.keys()):
            keys[member_id] = self._db.value(
                "INSERT INTO members (group_key, member_id) VALUES (?, ?) RETURNING member_key", group, member_id
            )
            standing.restore_opt_out(self._db, group, member_id)
        return keys

    def record(self, group: GroupKey, names: Sequence[Name]) -> None:
        keys = self.ensure(group, {name.member for name in names})
        self._db.run_each(
            """INSERT INTO member_names VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET first_seen = min(first_seen, excluded.first_seen), last_seen = max(last_seen, excluded.last_seen)""",
            ((keys[name.member], name.kind, name.text, name.seen_at, name.seen_at) for name in names),
        )
        self._db.run(
            f"""UPDATE members SET public_name = {_CURRENT.format(_PUBLIC)},
                                   private_name = {_CURRENT.format(f"NOT {_PUBLIC}")}
                WHERE member_key IN (SELECT value FROM json_each(?))""",
            as_json(keys.values()),
        )

    def public_names(self, group: GroupKey) -> list[str]:
        return self._db.column("SELECT public_name FROM members WHERE group_key = ? AND public_name != ''", group)

    def opted_out_names(self, group: GroupKey) -> list[str]:
        """All that the members who opted out have been called."""
        rows = self._db.rows(
            """SELECT member_key, member_id, name FROM members LEFT JOIN member_names USING (member_key)
               WHERE group_key = ? AND opted_out""",
            group,
        )
        return sorted({name for key, *names in rows for name in (*names, *labels_of(key)) if name})

    def account(self) -> MemberId | None:
        """The logged-in account, as its own messages have shown."""
        account: MemberId | None = self._db.value("SELECT value FROM facts WHERE name = 'account'")
        return account

    def learn_account(self, account: MemberId, *, surely: bool) -> None:
        """An export may be somebody else's, so it does not overrule what is known."""
        self._db.run(f"INSERT OR {'REPLACE' if surely else 'IGNORE'} INTO facts VALUES ('account', ?)", account)

    def account_names(self, group: GroupKey) -> dict[NameKind, str]:
        """The account's latest name of each kind in this group."""
        return dict(
            self._db.rows(
                """SELECT kind, name FROM members JOIN member_names USING (member_key)
                   WHERE group_key = ? AND member_id = ? ORDER BY last_seen""",
                *(group, self.account()),
            )
        )

    def named_in(self, group: GroupKey, text: str, audience: Audience) -> dict[MemberKey, str]:
        """The members whom the text seems to name, and the words that do."""
        said = runs(text)
        names = self._db.rows(
            f"""SELECT member_key, name FROM members JOIN member_names USING (member_key)
                WHERE group_key = ? AND (? OR {_PUBLIC}) ORDER BY name""",
            *(group, audience is not Audience.GROUP),
        )
        return {
            key: called
            for key, name in names
            if (called := _called(name))
            and said != [called]  # by itself, a name is a word to look for
            and any(called == run if is_word(called) else called in run for run in said)
        }

    def find(self, groups: Iterable[GroupKey], reference: str, audience: Audience) -> list[MemberKey]:
        """The one person meant by an id, a name they have had, or part of one: their key in each group."""
        known = self._db.rows(
            f"""SELECT member_key, member_id, {name_column("members", audience)}, coalesce(name, '')
                FROM members LEFT JOIN (SELECT * FROM member_names WHERE ? OR {_PUBLIC}) USING (member_key)
                WHERE group_key IN (SELECT value FROM json_each(?))""",
            *(audience is not Audience.GROUP, as_json(groups)),
        )
        wanted = _plain(reference.removeprefix("@"))
        people = (
            {who: shown for _, who, shown, _ in known if who == reference}
            or {who: shown for _, who, shown, _ in known if _plain(shown) == wanted}
            or {who: shown for _, who, shown, name in known if _plain(name) == wanted}
            or {who: shown for _, who, shown, name in known if wanted in _plain(name)}
        )
        if not people or not wanted:
            raise RequestError(
                f"Nobody is called '{reference}'. Try part of their name.", "没找到这位群友，试试只写名字的一部分"
            )
        if len(people) > 1:
            ids_too = audience is not Audience.GROUP
            names = [one_line(shown) + f" ({who})" * ids_too for who, shown in people.items()][:10]
            raise RequestError(
                f"'{reference}' could mean {', '.join(names)}. Be more exact.",
                f"对得上的不止一位：{'、'.join(names)}。名字再写全一点吧",
            )
        return list({key for key, who, _, _ in known if who in people})


def _plain(name: str) -> str:
    return fold(one_line(name))


@lru_cache(maxsize=20_000)
def _called(name: str) -> str:
    """What people would type of a name such as 林岚-3栋202, if it is long enough to tell."""
    longest = max((run for run in runs(name) if not run.isdigit()), key=len, default="")
    longest = "".join(char for char in longest if not is_symbol(char))
    return longest if len(longest) > 1 else ""
