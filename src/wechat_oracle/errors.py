"""Errors, sorted by who can act on them."""


class UserError(Exception):
    """Something the operator can put right. The text is one line: the cause, then the fix."""


class RequestError(UserError):
    """A request that cannot be met as it was worded. It can be told to whoever asked, in a group too."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.chinese = chinese
