"""What a check found."""

from typing import Literal, NamedTuple, Self

Status = Literal["ok", "warn", "fail"]


class Check(NamedTuple):
    check: str
    status: Status
    detail: str
    fix: str = ""

    @classmethod
    def of(cls, name: str, status: Status, problem: object) -> Self:
        """From an error for the operator, whose last sentence is its fix."""
        cause, _, fix = " ".join(str(problem).split()).rpartition(". ")
        return cls(name, status, f"{cause}.", fix) if cause else cls(name, status, fix, "See docs/troubleshooting.md.")
