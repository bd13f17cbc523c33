from typing import Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json


def show_runs(
    group: Annotated[str, typer.Argument(help="A group's id or name.")],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many of the latest runs.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Show what the agent did in its latest runs: the tools it called and what it answered."""
    import msgspec

    from wechat_oracle.archive.runs import Runs
    from wechat_oracle.chat.wording import Wording
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    with archive_for_reading(settings) as archive:
        runs = Runs(archive.db).latest(archive.groups.find(group).key, limit)
    if not runs:
        note("The agent has not run in this group lately.")
    for run in runs:
        if as_json:
            print_json(msgspec.to_builtins(run._asdict()))
        else:
            print(*run.described(Wording(settings.zone)), sep="\n")
