"""The archive's tools, declared once for the built-in agent and for MCP. Each is a function of a `Desk`."""

from wechat_oracle.agent.tools import figures, history, links, media, summary
from wechat_oracle.agent.toolset import ToolFunction

ARCHIVE_TOOLS: tuple[ToolFunction, ...] = (
    history.search_group_messages,
    history.get_message_context,
    history.view_quoted_chain,
    history.expand_forward_bundle,
    history.read_period,
    summary.summarize_period,
    figures.count_messages,
    figures.look_up_member,
    media.read_image,
    media.read_forward_child_image,
    media.read_voice,
    links.read_url,
)
