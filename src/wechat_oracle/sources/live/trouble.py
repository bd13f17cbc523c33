"""Saying what is wrong once, however many activities meet it and however often they retry."""

from collections.abc import Iterator
from contextlib import contextmanager

from loguru import logger

from wechat_oracle.errors import UserError


class Trouble:
    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    @property
    def problems(self) -> list[str]:
        return list(self._current.values())

    @contextmanager
    def reported(self, activity: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.report(activity, error)
        else:
            self.clear(activity)

    def report(self, activity: str, error: UserError) -> None:
        if str(error) not in self._current.values():
            logger.warning("{} Retrying.", error)
        self._current[activity] = str(error)

    def clear(self, activity: str) -> None:
        if self._current.pop(activity, None) and not self._current:
            logger.info("Recording is working again")
