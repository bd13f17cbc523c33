"""The real pipeline around an invented chat, in a folder of its own that is thrown away afterwards."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wechat_oracle.agent.agent import Agent
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.outbox import Delivery
from wechat_oracle.bot.courier import Courier
from wechat_oracle.chat.ids import MemberId, WxMsgId
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.message import Group
from wechat_oracle.media.store import MediaStore
from wechat_oracle.service.agents import open_agent
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.service.transcribing import build_transcriber
from wechat_oracle.service.wiring import build_bot
from wechat_oracle.sources.backfill import import_file
from wechat_oracle.sources.weflow import export

CHAT = Path(__file__).with_name("demo_chat") / "chat.json"
BOT_NAME, GUEST_NAME = "小助手", "新邻居"
_BOT, _GUEST = MemberId("wxid_demo_self"), MemberId("wxid_demo_guest")
SCRIPT = (
    f"@{BOT_NAME} 有人推荐过牙医吗？",
    f"@{BOT_NAME} 地暖不热怎么办",
    "/find since:2026-12 充电桩 每度",
    "/recent 3",
    "/help",
)


class Demo:
    def __init__(self, settings: Settings, archive: Archive, agent: Agent | None, show: Callable[[str], None]) -> None:
        self.group = archive.groups.all()[0]
        self.has_model = agent is not None
        self.settings, self.archive, self._show = settings, archive, show
        self._courier = Courier(archive, self._send, per_minute=0)
        self._dispatcher = build_bot(settings, archive, agent, self._courier)
        self._posted = 0

    async def say(self, text: str) -> bool:
        """Post as a member, let the bot finish with it, and say whether it replied."""
        self._post(_GUEST, text)
        posted = self._posted
        async with asyncio.TaskGroup() as turns:
            await self._dispatcher.take_up(turns)
        await self._courier.deliver()
        return self._posted > posted

    def _send(self, group: Group, text: str) -> Delivery:
        self._show(text)
        self._post(_BOT, text)  # as WeChat would echo it
        return "sent"

    def _post(self, sender: MemberId, text: str) -> None:
        self._posted += 1
        post = Post(
            t=int(time.time()), wx_msg_id=WxMsgId(str(self._posted)), sender=sender, own=sender == _BOT, body=text
        )
        self.archive.writer(wake_since=0).store(Batch(Chat(self.group.id), [post]))


@asynccontextmanager
async def open_demo(settings: Settings, show: Callable[[str], None]) -> AsyncIterator[Demo]:
    """Of the user's settings, only those of the model and the language count."""
    with TemporaryDirectory(prefix="wechat-oracle-demo-") as folder:
        theirs = {name: value for name, value in settings if name.startswith(("llm_", "budget_", "agent_", "language"))}
        settings = Settings.model_construct(
            **theirs, data_dir=Path(folder), timezone="Asia/Shanghai", bot_name=BOT_NAME
        )
        with archive_for_writing(settings) as archive:
            import_file(archive, MediaStore(settings.media_path), CHAT, export.read, lambda _: None)
            await build_transcriber(settings, archive).catch_up()  # reads the picture, if OCR is installed
            async with open_agent(settings, archive) as agent:
                yield Demo(settings, archive, agent, show)
