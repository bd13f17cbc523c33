"""The slash commands, one to a module."""

from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.commands.find import Find
from wechat_oracle.bot.commands.help import Help
from wechat_oracle.bot.commands.optout import OptIn, OptOut
from wechat_oracle.bot.commands.pause import Pause, Resume
from wechat_oracle.bot.commands.recent import Recent

COMMANDS: dict[str, type[SlashCommand]] = {
    command.name: command for command in (Find, Recent, OptOut, OptIn, Pause, Resume, Help)
}
