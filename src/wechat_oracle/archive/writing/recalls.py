"""Hiding what was recalled, with its quotes and the bot's replies that drew on it, whichever arrives first."""

from collections.abc import Sequence

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.chat.ids import GroupKey, MsgId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.message import Visibility


def settle(db: Database, group: GroupKey, posts: Sequence[Post]) -> set[MsgId]:
    """Apply the recalls that bear on these posts. Returns every message that points at one, or was hidden."""
    ids = {post.wx_msg_id for post in posts} | {post.reply_to for post in posts}
    pointing = db.rows(
        """SELECT msg_id, reply_to, kind FROM json_each(?) CROSS JOIN messages INDEXED BY messages_by_target
           ON group_key = ? AND reply_to = value""",
        *(as_json(ids), group),
    )
    recalled = {target for _, target, kind in pointing if kind == "revoke"}
    originals = _raise_to(db, Visibility.RECALLED, group, "wx_msg_id", recalled)
    replies = db.rows(
        f"""UPDATE messages SET concealed = max(concealed, {Visibility.WITHHELD:d}) WHERE msg_id IN
            (SELECT echo FROM turn_sources JOIN outbox USING (turn_id)
             WHERE turn_sources.msg_id IN (SELECT value FROM json_each(?)))
            RETURNING msg_id, wx_msg_id""",
        as_json(originals),
    )
    hidden = db.column(
        f"""SELECT wx_msg_id FROM json_each(?) CROSS JOIN messages ON group_key = ? AND wx_msg_id = value
            WHERE concealed >= {Visibility.WITHHELD:d}""",
        *(as_json({target for _, target, _ in pointing} | {wx_msg_id for _, wx_msg_id in replies}), group),
    )
    quotes = _raise_to(db, Visibility.QUOTE_HIDDEN, group, "reply_to", {*recalled, *hidden})
    return {*(row[0] for row in pointing + replies), *originals, *quotes}


def _raise_to(db: Database, visibility: Visibility, group: GroupKey, column: str, ids: set[str]) -> list[MsgId]:
    return db.column(
        f"""UPDATE messages SET concealed = {visibility:d} WHERE msg_id IN (
                SELECT msg_id FROM json_each(?) CROSS JOIN messages ON group_key = ? AND {column} = value
                WHERE kind != 'revoke' AND concealed < {visibility:d}
            ) RETURNING msg_id""",
        *(as_json(ids), group),
    )
