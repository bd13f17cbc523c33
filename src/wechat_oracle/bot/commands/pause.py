from wechat_oracle.bot.commands.command import Switch
from wechat_oracle.bot.reply import Reply


class Pause(Switch):
    name = "pause"
    usage = "/pause", "/pause"
    about = "让我在本群暂停发言", "silences me in this group"
    for_admins = True
    paused = True

    def flip(self) -> None:
        self.room.archive.policies.change(self.room.group, paused=self.paused)

    def run(self) -> Reply:
        pick = self.room.wording.pick
        return Reply(
            pick("已暂停，消息照常记录。发 /resume 恢复。", "Paused, but still recording. Send /resume to undo.")
        )


class Resume(Pause):
    name = "resume"
    usage = "/resume", "/resume"
    about = "撤销 /pause", "undoes /pause"
    paused = False

    def run(self) -> Reply:
        return Reply(self.room.wording.pick("我回来了。", "I am back."))
