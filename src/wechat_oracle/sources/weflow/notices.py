"""System notices, which every source words a little differently."""

import re

from wechat_oracle.chat.incoming import Post

_RECALL = re.compile(r"(撤回了.{0,40}一条.{0,4}消息|[撤收]回了?一[則條](?:訊息|消息)|recalled a message\.?)0?")
_TAG = re.compile(r"</?[A-Za-z_][^<>]*>")


def finish_notice(post: Post) -> None:
    """If the post is a notice, give it plain words and no sender, and mark a recall with the id that it recalls."""
    if post.kind not in ("notice", "revoke", "pat"):
        return
    post.sender, post.own = None, False
    post.body = _TAG.sub("", post.body).strip()
    if post.kind == "notice" and _RECALL.search(post.body):
        post.kind = "revoke"
    if post.kind == "revoke":
        post.body = _RECALL.sub(r"\1", post.body)  # exports add a stray 0
        post.reply_to = post.reply_to or post.wx_msg_id
