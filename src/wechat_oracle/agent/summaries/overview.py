"""What can be said of a range with no model: its figures, its most-quoted messages and its links."""

from collections.abc import Sequence

from wechat_oracle.agent.summaries.links import links_in
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.index.figures import Figures, Quoted
from wechat_oracle.archive.index.timeline import Records
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.ids import GroupKey
from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Audience, Message
from wechat_oracle.chat.wording import Wording

FEW = 8  # so many messages say more than any figures of them
TOP, WIDTH = 5, 80


def overview(
    archive: Archive, group: GroupKey, filters: Filters, audience: Audience, records: Records, wording: Wording
) -> tuple[str, list[Message], list[Message]]:
    """The text, the messages in it, and all its sources."""
    figures = Figures(archive, group, filters, audience, records)
    quoted, links = figures.most_quoted(TOP), links_in(archive, group, "", filters, audience, TOP)
    lines = [*figure_lines(figures, wording), *quoted_lines(quoted, wording)]
    if links:
        lines += [wording.pick("链接：", "Links:"), *(link.line(wording) for link in links)]
    few = archive.messages.load(records["msg_id"].tolist(), audience) if len(records) <= FEW else []
    if few:
        lines += [wording.pick("原文：", "In full:"), *(wording.line(message, WIDTH) for message in few)]
    shown = [*(message for message, _ in quoted), *(link.message for link in links), *few]
    return "\n".join(lines), shown, [*shown, *figures.samples(TOP)]


def figure_lines(figures: Figures, wording: Wording) -> list[str]:
    """There must be at least one message."""
    pick, days, hours = wording.pick, figures.by_day(), figures.by_hour()
    day, hour, comma = max(days, key=days.__getitem__), hours.index(max(hours)), pick("，", ", ")
    speakers = comma.join(f"{wording.name(member)} {said}" for member, said in figures.by_member(TOP))
    labelled = ((pick(KINDS[kind].chinese, KINDS[kind].english), count) for kind, count in figures.by_kind().items())
    kinds = comma.join([f"{label} {count}" for label, count in labelled if label][:TOP])
    lines = [
        speakers
        and pick(
            f"{figures.speakers} 人发言，最多的是：{speakers}", f"{figures.speakers} spoke, most of all: {speakers}"
        ),
        pick(f"最热闹的一天：{day}（{days[day]} 条）", f"Busiest day: {day} ({days[day]})") * (len(days) > 1),
        pick(f"最热闹的时段：{hour}–{hour + 1} 点", f"Busiest hour: {hour}:00–{hour + 1}:00"),
        kinds and pick(f"其中：{kinds}", f"Among them: {kinds}"),
    ]
    return [*filter(None, lines)]


def quoted_lines(quoted: Sequence[Quoted], wording: Wording) -> list[str]:
    pick = wording.pick
    lines = [wording.line(message, WIDTH) + pick(f"（{times} 次）", f" (×{times})") for message, times in quoted]
    return [pick("被引用最多：", "Most quoted:"), *lines] if lines else []


def count_line(wording: Wording, messages: int, first: int, last: int) -> str:
    period = span(wording, first, last)
    return wording.pick(f"共 {messages} 条消息，{period}", f"{messages} message(s), {period}")


def span(wording: Wording, first: int, last: int) -> str:
    return f"{wording.minute(first)} {wording.pick('至', 'to')} {wording.minute(last)}"
