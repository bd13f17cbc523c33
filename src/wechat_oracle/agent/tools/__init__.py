"""The archive's tools, declared once for the built-in agent and for MCP. Each is a function of a `Desk`."""

from wechat_oracle.agent.tools import history, media
from wechat_oracle.agent.toolset import ToolFunction

ARCHIVE_TOOLS: tuple[ToolFunction, ...] = (
    history.search_group_messages,
    history.get_message_context,
    history.view_quoted_chain,
    history.expand_forward_bundle,
    history.read_period,
    media.read_image,
    media.read_forward_child_image,
    media.read_voice,
)
