"""Asking and telling."""

import sys
from collections.abc import Mapping
from getpass import getpass
from unicodedata import normalize

import typer

from wechat_oracle.cli.doctor import folded
from wechat_oracle.errors import UserError
from wechat_oracle.service.settings import Settings, env_file


def heading(title: str) -> None:
    typer.secho(f"\n{title}", fg="cyan", bold=True)


def say(text: str) -> None:
    typer.echo(folded(text))


def warn(text: object) -> None:
    typer.secho(folded(str(text)), fg="yellow")


def ask(question: str, default: str = "", *, secret: bool = False) -> str:
    if secret and sys.stdin.isatty():
        answer = getpass(f"{question}: ", echo_char="*")  # so that a paste is seen to have worked
    else:
        answer = typer.prompt(question, default, show_default=bool(default))
    return str(answer).encode(errors="replace").decode().strip()


def ask_plainly(question: str, default: str = "") -> str:
    """For numbers and key words, which a Chinese input method may give in full width."""
    return normalize("NFKC", ask(question, default)).lower()


def ask_setting(name: str, question: str, default: str = "", *, secret: bool = False) -> str:
    """Until the answer is a value that the setting can have, or empty."""
    while True:
        answer = ask(question, default, secret=secret)
        try:
            env_file.settings_after({name: answer})
            return answer
        except UserError as error:
            warn(f"{str(error).rpartition('. ')[0]}.")  # its last sentence points at .env


def confirm(question: str, *, default: bool) -> bool:
    return typer.confirm(question, default=default)


def choose[T](question: str, options: Mapping[T, str], default: T) -> T:
    """An option is picked by its number or by its first word."""
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    for number, option in numbered.items():
        typer.echo(folded(options[option], f"{number:>3}. ", indent=5))
    known = {label.split()[0].rstrip(":,").lower(): option for option, label in options.items()} | numbered
    while (answer := ask_plainly(question, str(list(options).index(default) + 1))) not in known:
        warn(f"Type a number from 1 to {len(options)}.")
    return known[answer]


def save(changes: env_file.Changes) -> Settings:
    for sentence in env_file.overrides(changes):
        warn(sentence)
    return env_file.save(changes)
