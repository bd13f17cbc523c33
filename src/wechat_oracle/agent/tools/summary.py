"""Summarising more chat than the model could be shown."""

from wechat_oracle.agent.evidence import as_words
from wechat_oracle.agent.summaries.summariser import Summariser
from wechat_oracle.agent.tools.desk import Desk, Period
from wechat_oracle.agent.toolset import ToolError
from wechat_oracle.chat.wording import shorten
from wechat_oracle.llm.client import ModelError

SOURCE_WIDTH = 60


async def summarize_period(desk: Desk, period: Period, topic: str = "", sender: str = "") -> str:
    """总结一段时间的聊天，多长都行"""
    summariser = desk.summariser or Summariser(desk.archive, None, desk.evidence.wording)
    tab, filters = desk.payer, desk.during(period, sender)
    try:
        with tab.at_most(desk.evidence.allowance):
            summary = await summariser.summarise(tab, filters, desk.audience, topic)
    except ModelError as error:
        raise ToolError("这次总结不了，可以用 read_period 读原文") from error
    desk.evidence.drawn_on += summary.sources
    words = "\n".join(map(as_words, summary.text.splitlines()))
    text = f"{shorten(words, max(0, desk.room - len(summary.closing)))}\n{summary.closing}".strip()
    # With these in sight, the summary's citations can be passed on.
    cited = desk.evidence.show(summary.cited, SOURCE_WIDTH, desk.room - len(text))
    return "\n".join([text, *cited.values()])
