"""Dates and the archive's terms, as the viewer says them."""

from calendar import month_abbr
from datetime import date

from wechat_oracle.chat.wording import Wording

_TERMS = {
    "command": ("命令", "Command"),
    "mention": ("被 @", "Mention"),
    "reply": ("被引用", "Quoted"),
    "probability": ("主动发言", "Uninvited"),
    "proactive_followup": ("跟进", "Follow-up"),
    "digest": ("定时摘要", "Digest"),
    "summary": ("总结", "Summary"),
    "find": ("查找", "Find"),
    "mcp": ("MCP 客户端", "MCP clients"),
    "lurk": ("旁听", "Lurking"),
    "reflection": ("回复后整理", "Reflection"),
    "rehearsal": ("演练", "Rehearsal"),
    "local_ask": ("你的提问", "Your questions"),
    "local_task": ("你布置的任务", "Your tasks"),
    "agent": ("机器人", "The bot"),
    "edit": ("手动编辑", "Edited by you"),
    "revert": ("撤销", "Undone"),
    "wipe": ("清空", "Emptied"),
    "import": ("导入", "Imported"),
    "group_memory": ("群记忆", "Group memory"),
    "persona_drift": ("学到的说话方式", "Learned manner"),
    "record": ("只记录，不发言", "Records, and never speaks"),
    "answer": ("有人叫才回答", "Answers when asked"),
    "join": ("有人叫就回答，也会主动参与", "Answers, and may join in"),
    "queued": ("等待发送", "Waiting to go"),
    "sending": ("正在发送", "Sending"),
    "sent": ("已发送", "Sent"),
    "failed": ("没发出去", "Not sent"),
    "unconfirmed": ("不确定是否发出", "Unconfirmed"),
}


def weekday_names(wording: Wording) -> list[str]:
    return wording.pick("周一 周二 周三 周四 周五 周六 周日", "Mon Tue Wed Thu Fri Sat Sun").split()


def month_names(wording: Wording) -> list[str]:
    return [wording.pick(f"{month}月", month_abbr[month]) for month in range(1, 13)]


def day_name(wording: Wording, when: float | date) -> str:
    day = when if isinstance(when, date) else wording.moment(when)
    return wording.pick(f"{day.year}年{day.month}月{day.day}日", f"{day.day} {day:%b %Y}")


def term(wording: Wording, name: str) -> str:
    """A trigger, a purpose or a state as the owner would say it."""
    return wording.pick(*_TERMS.get(name, (name, name)))
