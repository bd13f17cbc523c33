"""`load_image`, for a model that sees pictures itself. Only MCP can carry its result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from loguru import logger
from pydantic import Field

from wechat_oracle.agent.tools.desk import Desk
from wechat_oracle.agent.tools.media import PICTURE_TYPES, recognised, under_heading
from wechat_oracle.agent.toolset import ToolError
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.errors import UserError
from wechat_oracle.llm.attachments import Attachment, attach


@dataclass
class Loading:
    desk: Desk
    media_folder: Path
    sends_pictures: bool = True  # otherwise the model gets what OCR found
    loaded: list[Attachment] = field(default_factory=list)  # takes the place of the call's text

    def load_image(
        self, msg_id: int, seq: Annotated[int | None, Field(description="合并转发里的图片才填")] = None
    ) -> str:
        """取出图片或表情，由你自己看"""
        message = self.desk.message(msg_id)
        if seq is not None and not 0 <= seq < len(message.children):
            raise ToolError("合并转发里没有这一条。seq 见 expand_forward_bundle")
        picture = message if seq is None else message.children[seq]
        if KINDS[picture.kind].type not in PICTURE_TYPES:
            raise ToolError("这条消息不是图片")
        if not self.sends_pictures:
            return under_heading(self.desk, message, recognised(self.desk, message.transcript))
        if picture.media is None:
            raise ToolError("没有存下这张图片的文件")
        try:
            self.loaded = attach(self.media_folder / picture.media.path)
        except UserError as error:
            logger.warning("A picture was not loaded. {}", error)
            raise ToolError("这张图片的文件丢了或者坏了") from error
        return "\n".join(self.desk.show([message]).values())
