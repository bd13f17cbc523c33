from wechat_oracle.bot.commands.command import Switch
from wechat_oracle.bot.reply import Reply


class OptOut(Switch):
    name = "optout"
    usage = "/optout", "/optout"
    about = "不让我读你在本群的消息", "hides your messages in this group from me"
    out = True

    def flip(self) -> None:
        if member := self.request.member:
            self.room.archive.opt(self.room.group, member.id, out=self.out)

    def run(self) -> Reply:
        return Reply(
            self.room.wording.pick(
                "好的，你在本群的消息，以前的和以后的，我都不再读，也不会再回应你的提问。"
                "记录的主人那里仍有存档。想恢复就发 /optin。",
                "Done. I no longer read your messages here, past or future, so I cannot answer you either. "
                "The archive's owner still has them. Send /optin to undo this.",
            )
        )


class OptIn(OptOut):
    name = "optin"
    usage = "/optin", "/optin"
    about = "撤销 /optout", "undoes /optout"
    out = False

    def run(self) -> Reply:
        return Reply(self.room.wording.pick("好的，我又能读到你的消息了。", "Done. I can read your messages again."))
