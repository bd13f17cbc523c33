from wechat_oracle.agent.agent import Agent
from wechat_oracle.bot.commands.command import SlashCommand
from wechat_oracle.bot.reply import Reply, plain
from wechat_oracle.errors import RequestError
from wechat_oracle.llm.balance import read_balance


class Balance(SlashCommand):
    name = "balance"
    usage = "/balance", "/balance"
    about = "查模型账户的余额", "shows what is left in the model's account"
    for_admins = True

    def parse(self, arguments: str) -> None:
        if arguments:
            raise RequestError("This command takes nothing after it.", "这个命令后面不用写别的")

    def run(self) -> Reply:
        return Reply(
            self.room.wording.pick("还没有接入模型，没有余额可查。", "No model is set up, so there is no balance.")
        )

    async def run_with(self, agent: Agent) -> Reply:
        balance, pick = await read_balance(agent.model.endpoint), self.room.wording.pick
        lines = [
            pick(
                f"余额 {funds.total_balance} {funds.currency}"
                f"（充值 {funds.topped_up_balance}，赠送 {funds.granted_balance}）",
                f"Balance: {funds.total_balance} {funds.currency} "
                f"({funds.topped_up_balance} paid for, {funds.granted_balance} granted)",
            )
            for funds in balance.balance_infos
        ]
        if not balance.is_available:
            lines.append(pick("余额不足，需要充值。", "That is too little for calls. The account needs a top-up."))
        return Reply(plain("\n".join(lines)) or pick("账户可用。", "The account is usable."))
