"""Sending one message to the chat that is open, at most once."""

from collections.abc import Callable
from typing import NamedTuple

from wechat_oracle.chat.mentions import with_mention
from wechat_oracle.desktop.errors import DesktopError, TakenOverError
from wechat_oracle.desktop.flows.input_box import InputBox
from wechat_oracle.desktop.flows.mention import write_with_mention
from wechat_oracle.desktop.flows.opening import open_chat
from wechat_oracle.desktop.hand import Hand
from wechat_oracle.desktop.results import Chat, Kind, Sent


class Letter(NamedTuple):
    body: str
    mention: str = ""

    @property
    def plain(self) -> str:
        return with_mention(self.mention, self.body)


class Sender:
    """The two steps that another library may take over."""

    def open(self, hand: Hand, name: str, kind: Kind | None) -> Chat:
        return open_chat(hand, name, kind)

    def send_plain(self, hand: Hand, box: InputBox, text: str, commit: Callable[[], None]) -> None:
        box.write(text)
        _submit(box, commit)

    def send(self, hand: Hand, box: InputBox, letter: Letter, commit: Callable[[], None]) -> Sent:
        """`commit` is called before Enter. An error, even after that, means that Enter was not pressed."""
        box.empty()
        try:
            if real := bool(letter.mention) and write_with_mention(hand, box, letter.mention, letter.body):
                _submit(box, commit)
            else:
                self.send_plain(hand, box, letter.plain, commit)
        except TakenOverError:
            raise  # clearing the box under the owner's hands could take their words; the next send will do it
        except DesktopError:
            box.withdraw()
            raise
        return box.outcome()._replace(mention="real" if real else "plain" if letter.mention else "none")


def _submit(box: InputBox, commit: Callable[[], None]) -> None:
    box.focus()
    box.check()
    commit()  # this waits for the disk, so all is checked once more
    box.submit()
