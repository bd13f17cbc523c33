"""A summary as the group reads it."""

from wechat_oracle.agent.summaries.summariser import Summary
from wechat_oracle.bot.reply import Reply, fits, plain


def body_of(summary: Summary) -> str:
    """Members' own words, as in an outline, are left as they were written."""
    return plain(summary.text) if summary.by_model else summary.text


def as_reply(summary: Summary, opening: str = "") -> Reply:
    """However long the summary is, its closing lines are sent."""
    text = kept = body_of(summary)
    while not fits(whole := "\n".join(filter(None, [opening, kept + "…" * (kept != text), summary.closing]))):
        kept = kept[: len(kept) * 19 // 20]
    return Reply(whole, summary.sources)
