"""The slash commands, one to a module."""

from wechat_oracle.bot.commands.ask import Ask
from wechat_oracle.bot.commands.balance import Balance
from wechat_oracle.bot.commands.catchup import Catchup
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.commands.explain import Explain
from wechat_oracle.bot.commands.find import Find
from wechat_oracle.bot.commands.help import Help
from wechat_oracle.bot.commands.links import Links
from wechat_oracle.bot.commands.optout import OptIn, OptOut
from wechat_oracle.bot.commands.pause import Pause, Resume
from wechat_oracle.bot.commands.recent import Recent
from wechat_oracle.bot.commands.stats import Stats
from wechat_oracle.bot.commands.summarise import Sum

COMMANDS: dict[str, type[SlashCommand]] = {
    command.name: command
    for command in (Find, Sum, Catchup, Recent, Links, Stats, Ask, Explain, OptOut, OptIn, Pause, Resume, Balance, Help)
}
