"""One call with no history and no tools, about a question and whatever it quotes."""

import asyncio

from wechat_oracle.agent.agent import Agent
from wechat_oracle.agent.checking import checked
from wechat_oracle.agent.evidence import Evidence, as_name, as_words
from wechat_oracle.agent.prompts import prompt
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import shorten
from wechat_oracle.llm.client import ModelError
from wechat_oracle.llm.meter import Tab

WIDTH = 4000


async def short_answer(agent: Agent, tab: Tab, question: str, request: Message, quoted: Message | None) -> str:
    wording, evidence = agent.wording, Evidence(agent.wording)
    room = await asyncio.to_thread(agent.model.room, tab)
    width = int(max(20, min(WIDTH, room / 4)))
    lines = [f"现在是 {wording.minute(request.t)}。"]
    if quoted:
        lines += ["被引用的消息：", *evidence.show([quoted], width).values()]
        if quoted.type in ("image", "sticker"):
            sight = agent.vision and quoted.media and await agent.vision.read(tab, quoted.media, question, room / 2)
            evidence.readings[quoted.msg_id] = seen = shorten(as_words(sight or ""), width)
            lines.append(f"图片内容：{seen}" if seen else "你看不到图片本身，只有上面识别出的文字（如果有）。不要猜。")
    elif request.quote_text:  # the message itself is older than the archive
        lines += ["被引用的消息：", f"{as_name(request.quote_name)}: {as_words(request.quote_text)[:width]}"]
        evidence.shown[request.msg_id] = request
    rules = prompt("short", name=agent.name, language=wording.pick("中文", "英文"))
    asked = "\n".join([*lines, "", question[:WIDTH]])
    messages = [{"role": "system", "content": rules}, {"role": "user", "content": asked}]
    if not (text := (await agent.model.complete(tab, messages, agent.limits.short_tokens)).text):
        raise ModelError("The model gave no answer. Try again, or raise WO_LLM_SHORT_MAX_TOKENS.")
    return checked(text, evidence, [], question).text
