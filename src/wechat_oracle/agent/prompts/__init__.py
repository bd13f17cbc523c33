"""The words that the model is given. What seldom changes comes first, for the provider's prefix cache."""

from functools import cache
from pathlib import Path
from string import Template


def prompt(file: str, /, **values: str) -> str:
    return _template(file).substitute(values)


@cache
def _template(file: str) -> Template:
    return Template((Path(__file__).parent / f"{file}.md").read_text(encoding="utf-8").strip())
