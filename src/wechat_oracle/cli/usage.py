from typing import Annotated

import typer

from wechat_oracle.cli.output import JsonFlag, note, print_json, print_table


def usage(
    group: Annotated[str | None, typer.Option(help="Only this group.")] = None,
    since: Annotated[str, typer.Option(help="From this date or period on.")] = "last 30 days",
    until: Annotated[str | None, typer.Option(help="Up to and including this one.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show calls, tokens, cache hits and cost, by day, group and purpose."""
    import msgspec

    from wechat_oracle.chat.filters import Filters
    from wechat_oracle.chat.wording import one_line
    from wechat_oracle.service.settings import load_settings
    from wechat_oracle.service.spending import Spending, spending
    from wechat_oracle.service.storage import archive_for_reading

    settings = load_settings()
    period = Filters.of(settings.zone, since=since, until=until)
    with archive_for_reading(settings) as archive:
        wanted = archive.groups.find(group).id if group else None
        lines = [
            line for line in spending(settings, archive, period.start, period.end) if wanted in (None, line.group_id)
        ]
    if as_json:
        for line in lines:
            print_json(msgspec.to_builtins(line))
        return
    if not lines:
        note("No model was called in that time.")
        return

    def figures(*summed: Spending) -> list[str]:
        calls, prompt, cached, output = (
            sum(getattr(line, name) for line in summed)
            for name in ("calls", "prompt_tokens", "cached_tokens", "output_tokens")
        )
        costs = [line.cost for line in summed if line.cost is not None]
        cost = f"{sum(costs):.4f}" if costs else "?"
        return [f"{calls:,}", f"{prompt:,}", f"{cached / max(prompt, 1):.0%}", f"{output:,}", cost]

    rows = [[str(line.day), one_line(line.group), line.purpose, line.model, *figures(line)] for line in lines]
    headings = ["Day", "Group", "Purpose", "Model", "Calls", "Prompt tokens", "Cache hits", "Output tokens", "Cost"]
    print_table(headings, [*rows, ["Total", "", "", "", *figures(*lines)]], text_columns=4)
    if any(line.cost is None for line in lines):
        note("A ? is a model whose price is not known. WO_LLM_PRICES gives that of WO_LLM_MODEL.")
    elif not settings.llm_prices:
        note("Costs are in yuan, at DeepSeek's peak rates; off peak it charges half.")
