from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply


class Help(SlashCommand):
    name = "help"
    usage = "/help [命令]", "/help [command]"
    about = "查看用法", "shows how to use me"

    def parse(self, arguments: str) -> None:
        self._topic = arguments.lstrip("/／").lower()

    def run(self) -> Reply:
        from wechat_oracle.bot.commands import COMMANDS  # which lists this command too

        pick, name = self.room.wording.pick, self.room.bot_name
        admins = pick("（限管理员）", " (admins only)")
        entries = {
            key: f"{pick(*command.usage)}\n  {pick(*command.about)}{admins * command.for_admins}"
            for key, command in COMMANDS.items()
        }
        if self._topic in entries:
            return Reply(pick("用法：", "Usage: ") + entries[self._topic])
        opening = pick(
            f"有问题就 @{name}，我会翻群里的记录来回答。也可以用这些命令：",
            f"Ask @{name} anything and I will look through this group's history. There are also commands:",
        )
        return Reply("\n".join([opening, *entries.values()]))
