from wechat_oracle.agent.prompts import prompt
from wechat_oracle.bot.commands.ask import Ask
from wechat_oracle.errors import RequestError


class Explain(Ask):
    name = "explain"
    usage = "/explain [文字]", "/explain [text]"
    about = "解释引用的消息、图片，或后面的文字", "explains the message or picture that you quote, or the text"

    def parse(self, arguments: str) -> None:
        if not (arguments or self.request.kind == "quote" or self.request.quote_text):
            raise RequestError("Quote a message, or add the text to explain.", "请引用一条消息，或写上要解释的文字")
        self._question = f"{prompt('explain')}\n{arguments}".strip()
