"""What only an export of an archive can say of a message: that the bot wrote it, or that it is hidden."""

from collections.abc import Iterable

from wechat_oracle.archive.database import Database
from wechat_oracle.chat.ids import MsgId
from wechat_oracle.chat.incoming import Post
from wechat_oracle.chat.message import Author, Visibility


def apply(db: Database, posts: Iterable[tuple[MsgId, Post]]) -> None:
    """Marks are only ever added: an older export cannot bring a message out of hiding."""
    db.run_each(
        "UPDATE messages SET author = max(author, ?), concealed = max(concealed, ?) WHERE msg_id = ?",
        [
            (Author.BOT * post.bot, 0 if post.visibility is Visibility.OPTED_OUT else int(post.visibility), msg_id)
            for msg_id, post in posts
            if post.bot or post.visibility
        ],
    )
