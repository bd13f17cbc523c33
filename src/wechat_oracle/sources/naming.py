"""Exports repeat the sender's name on every row. The archive needs it only when it is news."""

from wechat_oracle.chat.ids import MemberId
from wechat_oracle.chat.incoming import Name, names_of

_REMINDER_SECONDS = 30 * 86_400  # an unchanged name is told again this often, to show that it is still in use


class NameChanges:
    def __init__(self) -> None:
        self._told: dict[MemberId, tuple[str | None, str | None, int]] = {}

    def see(
        self, member: MemberId | None, t: int, display: str | None, group_nickname: str | None = None
    ) -> list[Name]:
        if member is None:
            return []
        told = self._told.get(member)
        if told and told[0] == display and told[1] == group_nickname and t < told[2]:
            return []
        self._told[member] = display, group_nickname, t + _REMINDER_SECONDS
        return names_of(member, t, {"display": display or "", "group_nickname": group_nickname or ""})
