"""Which chats the window's tools may open, and what they may pass on."""

from wechat_oracle.archive.archive import Archive
from wechat_oracle.chat.ids import is_group
from wechat_oracle.chat.message import Group
from wechat_oracle.desktop.errors import NoSuchChatError
from wechat_oracle.desktop.names import Archived
from wechat_oracle.desktop.results import History, Kind, Line
from wechat_oracle.errors import UserError
from wechat_oracle.mcp.hiding import without_hidden
from wechat_oracle.mcp.served import Served
from wechat_oracle.service.senders import archived_senders


class Reach:
    """Any chat. With an archive, senders are named from it, and what it hides stays hidden."""

    def __init__(self, archive: Archive | None) -> None:
        self._archive = archive
        self.senders: Archived | None = archived_senders(archive) if archive else None

    def chat(self, asked: str) -> tuple[str, Kind | None]:
        """The name to look for in the window, and the kind of chat that it must turn out to be."""
        return asked, None

    def candidates(self, error: NoSuchChatError) -> dict[str, list[str]]:
        return {"contacts": error.contacts, "group_chats": error.group_chats}

    def lines(self, history: History) -> list[Line]:
        lines = history.lines
        if self._archive:
            for chat in self._called(*history.chat):
                lines = without_hidden(self._archive, chat.key, lines)
        return lines

    def _called(self, name: str, kind: Kind) -> list[Group]:
        chats = self._archive.groups.all() if self._archive else []
        return [chat for chat in chats if (chat.name, _kind(chat)) == (name, kind)]


class ServedReach(Reach):
    """The chats named by --group, or else any group. Never a contact who has taken a group's name."""

    def __init__(self, archive: Archive, served: Served) -> None:
        super().__init__(archive)
        self._served = served

    def chat(self, asked: str) -> tuple[str, Kind]:
        served = self._served.all()
        found = [chat for chat in served if asked in (chat.id, chat.name)]
        if not found and not self._served.named:
            return asked, "group"
        if not found:
            names = {kind: [chat.name for chat in served if _kind(chat) == kind] for kind in ("contact", "group")}
            raise NoSuchChatError(f"No chat that is served is named exactly '{asked}'.", *names.values())
        name, kind = found[0].name, _kind(found[0])
        if len(found) > 1 or len(self._called(name, kind)) > 1:  # the window knows names, not ids
            raise UserError(f"Several chats are named '{name}'. Rename one, or give it a remark.")
        return name, kind

    def candidates(self, error: NoSuchChatError) -> dict[str, list[str]]:
        served = {(chat.name, _kind(chat)) for chat in self._served.all()}
        return {
            "contacts": [name for name in error.contacts if (name, "contact") in served],
            "group_chats": [name for name in error.group_chats if (name, "group") in served or not self._served.named],
        }


def _kind(chat: Group) -> Kind:
    return "group" if is_group(chat.id) else "contact"
