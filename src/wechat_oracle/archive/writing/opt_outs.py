"""Masking the messages of members who opted out, the bot's replies that drew on them, and what repeats either."""

from collections.abc import Collection

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.index import timeline
from wechat_oracle.chat.ids import GroupKey, MemberId, MsgId
from wechat_oracle.chat.message import Author, Visibility

_OUT = "(SELECT member_key FROM members WHERE group_key = ?1 AND opted_out)"
_THEIR_NAMES = f"(SELECT name FROM member_names WHERE member_key IN {_OUT})"


def _forwards_them(message: str) -> str:
    return f"""{message}.kind = 'forward' AND EXISTS (
        SELECT 1 FROM forwarded WHERE msg_id = {message}.msg_id AND trim(sender) IN {_THEIR_NAMES})"""


def _drew_on_them(message: str) -> str:
    """Or names them, which is all there is to go by when a reply rests on no message."""
    return f"""{message}.author = {Author.BOT:d} AND (EXISTS (
        SELECT 1 FROM outbox JOIN turn_sources USING (turn_id) JOIN messages source USING (msg_id)
        WHERE echo = {message}.msg_id
          AND (source.member_key IN {_OUT} OR source.quote_member IN {_OUT} OR {_forwards_them("source")})
    ) OR EXISTS (SELECT 1 FROM {_THEIR_NAMES} WHERE length(name) > 1 AND instr({message}.body, name)))"""


_MASK = f"""CASE
    WHEN m.member_key IN {_OUT} AND m.author != {Author.BOT:d} THEN {Visibility.OPTED_OUT:d}
    WHEN {_drew_on_them("m")} THEN {Visibility.WITHHELD:d}
    WHEN {_forwards_them("m")} THEN {Visibility.QUOTE_HIDDEN:d}
    WHEN m.kind = 'revoke' OR (m.reply_to IS NULL AND m.quote_text = '') THEN 0
    ELSE coalesce(
        (SELECT iif(quoted.author = {Author.BOT:d}, {_drew_on_them("quoted")}, quoted.member_key IN {_OUT})
         FROM messages quoted WHERE quoted.group_key = ?1 AND wx_msg_id = m.reply_to AND kind != 'revoke'),
        iif(m.quote_member, m.quote_member IN {_OUT},
            m.quote_name IN {_THEIR_NAMES})
    ) * {Visibility.QUOTE_HIDDEN:d} END"""
_REMASK = f"UPDATE messages AS m SET masked = {_MASK} WHERE masked != {_MASK}"


def choose(db: Database, group: GroupKey, members: Collection[MemberId], *, opted_out: bool) -> None:
    with db.write(durable=True):
        changed = db.column(
            """UPDATE members SET opted_out = ?1 WHERE group_key = ?2 AND opted_out != ?1
               AND member_id IN (SELECT value FROM json_each(?3)) RETURNING member_key""",
            *(opted_out, group, as_json(members)),
        )
        if changed and (remasked := db.column(f"{_REMASK} AND group_key = ?1 RETURNING msg_id", group)):
            timeline.record(db, group, remasked)


def settle(db: Database, group: GroupKey, ids: Collection[MsgId]) -> None:
    """Mask those of these new or changed messages that call for it."""
    if db.value(f"SELECT EXISTS {_OUT}", group):
        db.run(f"{_REMASK} AND msg_id IN (SELECT value FROM json_each(?2))", group, as_json(ids))
