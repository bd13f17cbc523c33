"""What is fuzzed. Bad input may be refused in words, but nothing may crash, and what is stored must be readable."""

import json
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from loguru import logger

from harness import GROUP, MAY_15, SAMPLE_EXPORT, SAMPLES
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.listing import Listing
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.bot.commands.command import Room, SlashCommand
from wechat_oracle.bot.reply import split
from wechat_oracle.bot.triggers import invitation
from wechat_oracle.chat.filters import Filters, split_filters, split_limit, split_range
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.chat.periods import period_within, read_period
from wechat_oracle.chat.wording import Wording
from wechat_oracle.errors import RequestError
from wechat_oracle.exports.formats import WRITERS, export_listing
from wechat_oracle.media.store import MediaStore
from wechat_oracle.sources.backfill import import_file
from wechat_oracle.sources.decoding import decode
from wechat_oracle.sources.formats import read_recognised
from wechat_oracle.sources.server import usable_rows
from wechat_oracle.sources.weflow.api import Row

from .damage import spoil_bytes, spoil_json, spoil_text

ZONES = [*map(ZoneInfo, ["Asia/Shanghai", "America/New_York", "Pacific/Apia"])]
BOT = "小助手"
LONGEST_MESSAGE = 20_000
API_PAGE = SAMPLES / "weflow/api/messages.nomedia.json"
EXPORTS = (
    SAMPLE_EXPORT,
    SAMPLES / "weflow/export-arkme" / SAMPLE_EXPORT.name,
    API_PAGE,
    SAMPLES / "chatlab/group.json",
    SAMPLES / "chatlab/group.jsonl",
    None,  # our own jsonl
)
PERIODS = (
    *("昨天下午", "上上周", "上周三", "最近三十天", "近半年", "9999年前", "两个月前", "去年12月", "二月二十九日"),
    *("2026-05-15 10:30:59", "0001-01-01", "9999-12-31", "1970", "2011-12-30", "2026-03-08 02:30", "最近0天"),
    *("24h", "last 3 hours", "past 9999 years", "2 weeks ago", "15th of May, 2026", "May 15, 2026", "上周到昨天"),
)
WORDS = (
    *("from:", "from:林岚", "since:", "until:", "type:", "type:图片,link", "limit:", "limit:3", "最近100条", "5"),
    *("help", "地暖", "http", '"地 暖"', "“", "@", "@林岚\u2005", f"@{BOT}", " to ", "到", "的"),
    *("NEAR(a b)", "a* OR -b"),
)


def exports(chance, folder):
    sample = chance.choice(EXPORTS) or _our_export(folder)
    text = sample.read_text("utf-8")
    in_lines = sample.suffix == ".jsonl"
    document = [*map(json.loads, text.splitlines())] if in_lines else json.loads(text)
    rows = document if in_lines else document["messages"]
    rows[1:] = [row for row in rows[1:] if chance.random() < 0.3]
    for _ in range(chance.choice([1, 3, 10, 30])):
        spoil_json(chance, document)
    data = "\n".join(map(json.dumps, document if in_lines else [document])).encode(chance.choice(["utf-8", "utf-16"]))
    (file := folder / "spoilt.json").write_bytes(spoil_bytes(chance, data) if chance.random() < 0.2 else data)
    with _archive(folder) as archive:
        first, second = _import(archive, file), _import(archive, file)
        assert second.added == 0, "importing it again added messages"
        assert _read_back(archive, folder) == first.added


def xml(chance, folder):
    """As rows of the live source, where one that cannot be stored would hold up all that follow."""
    rows = [row for row in json.loads(API_PAGE.read_bytes())["messages"] if "<" in row["rawContent"]]
    for row in rows:
        row["rawContent"] = spoil_text(chance, row["rawContent"])
        row["localType"] = chance.choices([row["localType"], chance.choice(rows)["localType"]], [5, 1])[0]
    posts = [row.post(ZONES[0]) for row in usable_rows(decode(json.dumps(rows).encode(), list), Row)]
    assert len(posts) == len(rows)
    with _archive(folder) as archive:
        (writer := archive.writer()).store(Batch(Chat(GROUP), posts))
        assert _read_back(archive, folder) == writer.tally.added > 0


def commands(chance, folder):
    lines = [f"{chance.choice(['', f'@{BOT} '])}/{name} {_phrase(chance, PERIODS + WORDS)}" for name in COMMANDS]
    lines += [spoil_text(chance, line, LONGEST_MESSAGE) for line in lines[:3]]
    texts = ["地暖 https://example.com/a", *(line.encode(errors="replace").decode() for line in lines)]
    posts = [Post(t=MAY_15 + index, sender="wxid_lin", body=text) for index, text in enumerate(texts)]
    with _archive(folder) as archive:
        archive.writer().store(Batch(Chat(GROUP), posts, [Name("wxid_lin", "nickname", "林岚", MAY_15)]))
        room = Room(archive, archive.groups.find(GROUP).key, Wording(archive.zone), BOT)
        for hit in archive.search(limit=len(posts)):
            trigger = invitation(hit.message, room, [BOT], ["wxid_lin"])
            if trigger and isinstance(trigger.request, SlashCommand):
                with suppress(RequestError):
                    assert split(trigger.request.run().text)


def periods(chance, _folder):
    for _ in range(20):
        zone, text = chance.choice(ZONES), _phrase(chance, chance.choice([PERIODS, PERIODS + WORDS]))
        now = datetime.fromtimestamp(chance.randrange(2**32), zone)
        for period in filter(None, [read_period(text, zone, now), period_within(text, zone)]):
            assert period.start <= period.end, text
        with suppress(RequestError):
            split_limit(text)
        for parse in (split_filters, split_range):
            with suppress(RequestError):
                parse(text, zone)


TARGETS = {target.__name__: target for target in (exports, xml, commands, periods)}


def _phrase(chance, words):
    text = chance.choice([" ", ""]).join(chance.choices(words, k=chance.choice([1, 1, 2, 3, 5])))
    return spoil_text(chance, text, LONGEST_MESSAGE) if chance.random() < 0.5 else text


def _archive(folder, name="archive.db"):
    logger.remove()
    return Archive(folder / name, ZONES[0], create=True)


def _import(archive, file):
    return import_file(archive, MediaStore(archive.path.parent / "media"), file, read_recognised, lambda _: None)


def _export(archive, group, name, file):
    media = MediaStore(file.parent / "media")
    return export_listing(Listing(archive.db, group, Filters()), WRITERS[name], file, media, Wording(archive.zone))


def _our_export(folder):
    with _archive(folder, "first.db") as archive:
        _import(archive, API_PAGE)
        _export(archive, archive.groups.all()[0], "jsonl", file := folder / "ours.jsonl")
    return file


def _read_back(archive, folder):
    for group in archive.groups.all():
        for name in WRITERS:
            _export(archive, group, name, folder / f"{group.key}.{name}")
    return len([Wording(archive.zone).line(hit.message, 80) for hit in archive.search(limit=10**6)])
