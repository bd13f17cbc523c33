"""What the models have been asked, and what it has cost."""

from datetime import date, datetime

from msgspec import Struct

from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.usage import Tokens
from wechat_oracle.service.settings import Settings

# Yuan for a million cached, other prompt and output tokens at DeepSeek's peak rates. Off peak is half.
LIST_PRICES = {
    "deepseek-flash": (0.04, 2.0, 8.0),
    "deepseek-v4-flash": (0.04, 2.0, 8.0),
    "deepseek-v4-pro": (0.3, 9.0, 27.0),
}


class Spending(Struct):
    day: date
    group_id: str  # empty for the checks of `setup` and `doctor`
    group: str
    purpose: str
    model: str
    calls: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # part of `prompt_tokens`
    output_tokens: int = 0
    charged: int = 0  # what counts against the budget
    cost: float | None = None  # None: the model's price is not known


def spending(settings: Settings, archive: Archive, start: float, end: float = 2**32) -> list[Spending]:
    """By day, group, purpose and model, oldest first."""
    groups = {group.key: (group.id, group.name) for group in archive.groups.all()}
    lines: dict[tuple[object, ...], Spending] = {}
    for calls in archive.usage.between(start, end):
        day = datetime.fromtimestamp(calls.at, settings.zone).date()
        key = (day, *groups.get(calls.group, ("", "")), calls.purpose, calls.model)
        line = lines.setdefault(key, Spending(*key))
        line.calls += calls.calls
        line.prompt_tokens += calls.tokens.prompt
        line.cached_tokens += calls.tokens.cached
        line.output_tokens += calls.tokens.output
        line.charged += calls.charged
        line.cost = cost_of(settings, line.model, Tokens(line.prompt_tokens, line.cached_tokens, line.output_tokens))
    return [lines[key] for key in sorted(lines)]


def cost_of(settings: Settings, model: str, tokens: Tokens) -> float | None:
    prices = settings.llm_prices if settings.llm_prices and model == settings.llm_model else LIST_PRICES.get(model)
    if prices is None:
        return None
    cached, fresh, output = prices
    return round((tokens.cached * cached + (tokens.prompt - tokens.cached) * fresh + tokens.output * output) / 1e6, 6)
