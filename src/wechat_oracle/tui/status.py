"""The lines that stay on top."""

from rich.text import Text
from textual.widgets import Static

from wechat_oracle.archive.activity import Traffic
from wechat_oracle.chat.wording import one_line, shorten
from wechat_oracle.service.overview import Overview, Standing
from wechat_oracle.service.runner import Runner
from wechat_oracle.tui.colours import BAD, FAINT, GOOD, NAME, NOTE

Piece = str | tuple[str, str]


class Status(Static):
    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self.overview = Overview([], 0, 0, Traffic())
        self.selected: Standing | None = None
        self.may_write = False
        self._runner = runner
        self._drawn = Text(), Text()
        self.border_title = "WeChat Oracle"

    def redraw(self) -> None:
        lines = {
            "Source": self._source(),
            "Bot": self._bot(),
            "Model": self._model(),
            "Spend": self._spend(),
            "Outbox": self._outbox(),
        }
        text = Text("\n").join(Text.assemble((f"{label:7}", FAINT), *pieces) for label, pieces in lines.items())
        if (text, selection := self._selection()) != self._drawn:  # an idle screen costs nothing
            self._drawn, self.border_subtitle = (text, selection), selection
            self.update(text)

    def _source(self) -> list[Piece]:
        server, problems = self._runner.server, self._runner.trouble.problems
        if problems:
            return [(f"● {one_line(problems[0])}", NOTE)]
        if server is None:
            return [("○ None: imports only", FAINT)]
        if not self._runner.started:
            return [(f"○ Connecting to {server.name}", NOTE)]
        messages = sum(standing.group.messages for standing in self.overview.groups)
        return [(f"● Recording from {server.name}", GOOD), f" · {messages:,} messages kept"]

    def _bot(self) -> list[Piece]:
        settings = self._runner.settings
        speaking = [standing.policy for standing in self.overview.groups if standing.policy.mode != "record"]
        active = sum(not policy.paused for policy in speaking)
        if not self._runner.started:
            state = ("○ Waiting", NOTE)
        elif active:
            state = (f"● Answering in {active} group{'s' * (active > 1)}", GOOD)
        else:
            state = ("○ Paused", NOTE) if speaking else ("○ Silent in every group", FAINT)
        return [state, f" · wakes on @{one_line(settings.bot_name)}"]

    def _model(self) -> list[Piece]:
        settings = self._runner.settings
        if settings.agent_backend == "openclaw":
            model = f"OpenClaw {settings.openclaw_agent_id}"
        elif settings.llm_api_key:
            model = settings.llm_model
        else:
            return [("None: a mention gets search results", FAINT)]
        posture = settings.agent_proactive_mode or "reactive"
        chances = {each.policy.probability for each in self.overview.groups if each.policy.mode == "join"}
        if posture == "off" or not any(chances):
            manner = "speaks only when asked"
        else:
            manner = f"joins in: {posture}, {'up to ' * (len(chances) > 1)}{max(chances):.0%}"
        return [f"{one_line(model)} · {manner} · mentions: {settings.reply_mention_policy}"]

    def _spend(self) -> list[Piece]:
        settings, (_, tokens, cost, _) = self._runner.settings, self.overview
        pieces: list[Piece] = [f"{tokens:,} tokens today"]
        if budget := settings.budget_total_daily_tokens:
            pieces += [" · ", (f"{tokens / budget:.0%} of the budget", NOTE if tokens > 0.8 * budget else "")]
        if cost >= 0.005:
            pieces.append(f" · about {'¥' * (not settings.llm_prices)}{cost:.2f}")
        return pieces

    def _outbox(self) -> list[Piece]:
        settings, outbox = self._runner.settings, self.overview.outbox
        notable = [(outbox.waiting, "waiting", NOTE), (outbox.unconfirmed, "unconfirmed", NOTE)]
        notable.append((outbox.failed, "failed", BAD))
        return [
            f"{outbox.sent} sent today",
            *((f", {count} {state}", colour) for count, state, colour in notable if count),
            " · ",
            f"replies go to {settings.reply_backend}" if settings.reply else ("WO_REPLY is off", NOTE),
        ]

    def _selection(self) -> Text:
        access = ("asking may write memory", NOTE) if self.may_write else ("asking is read-only", FAINT)
        name = shorten(one_line(self.selected.group.name), 20) if self.selected else "No group yet"
        return Text.assemble((name, NAME), " · ", access)
