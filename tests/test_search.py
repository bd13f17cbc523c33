"""What a search finds, and in what order."""

import pytest
from msgspec.structs import replace

from harness import ARCHIVE, MAY_15, SAMPLE_EXPORT, row, write_export
from searching import DAY, ZONE, add, apart, archive_of, found, quote, ranking, talk
from wechat_oracle import UserError, open_archive
from wechat_oracle.chat.filters import Filters
from wechat_oracle.chat.incoming import Batch, Chat, Post
from wechat_oracle.chat.matching import matching_spans
from wechat_oracle.chat.message import Audience

CHATTER = [
    "早上好",
    "今天天气不错",
    "快递到了",
    "有人用过带猫眼的吗",
    "电梯又坏了",
    "收到",
    "晚上吃火锅",
    "good morning",
]
BACKGROUND = apart(*CHATTER * 3, t=MAY_15 - 30 * DAY)


@pytest.mark.parametrize(
    ("query", "text", "part"),
    [
        ("桃", "谁要水蜜桃", "桃"),
        ("牙医", "這個牙醫很好", "牙醫"),
        ("頭髮", "剪头发去哪", "头发"),
        ("里面", "放在裡面了", "裡面"),
        ("wifi", "ＷｉＦｉ密码多少", "ＷｉＦｉ"),
        ("２０２", "住202室", "202"),
        ("cafe", "the Café is shut", "Café"),
        ("👍", "不错👍🏽", "👍"),
        ("❤", "爱你❤️", "❤"),
        ("☕", "来杯☕吧", "☕"),
        ("hike", "we went hiking", "hiking"),
        ("studies", "a study group", "study"),
        ("running", "she runs daily", "runs"),
        ("iphone", "出iPhone15一台", "iPhone"),
        ("iPhone 15", "出iPhone15一台", "iPhone15"),
        ("iphone15", "出iPhone 15一台", "iPhone"),
        ("酒吧", "楼下酒吧太吵", "酒吧"),
        ("the who", "I saw The Who", "The"),
        ("%", "打8%的折", "%"),
    ],
)
def test_a_word_is_found_however_it_is_spelt(query, text, part):
    with archive_of(BACKGROUND, [row(text)]) as archive:
        assert found(archive, query)[0] == text
    assert part in [text[start:end] for start, end in matching_spans(text, query)]


@pytest.mark.parametrize(
    "query", ["量子纠缠", "量子纠缠是什么？有人知道吗", "what is the zeppelin", "x9q7", "🦄", "早晚"]
)
def test_words_that_nobody_said_find_nothing(query):
    with archive_of(BACKGROUND, talk("这是什么，有人知道吗", "what is the time", "9 点到 7 楼")) as archive:
        assert found(archive, query) == []


@pytest.mark.parametrize(
    "text", ['say "hi', "a OR b", "NEAR(x y)", "tokens:rent", "pre* ^top", "-5 NOT", "50%_\\'", "@林岚"]
)
@pytest.mark.parametrize("exact", [False, True])
def test_search_syntax_is_just_text(text, exact):
    with archive_of(BACKGROUND, apart(text, "from:林岚 昨天")) as archive:
        assert found(archive, text, exact=exact)[0] == text
        assert found(archive, "from:林岚 昨天", exact=exact)[0] == "from:林岚 昨天"


def test_exact_finds_part_of_a_number_or_address_newest_first():
    with archive_of(apart("打13812345678", "https://example.com/a?id=2345x", "23 45")) as archive:
        assert found(archive, "2345", exact=True) == ["https://example.com/a?id=2345x", "打13812345678"]
        assert found(archive, "ample.com/a?i", exact=True) == ["https://example.com/a?id=2345x"]


def test_only_an_exact_query_may_be_very_long():
    text = "".join(map(chr, range(0x4E00, 0x5200)))
    with archive_of([row(text)]) as archive:
        assert found(archive, text, exact=True) == [text]
        assert found(archive, text[:500]) == [text]
        with pytest.raises(UserError, match="Shorten"):
            archive.search(text)


def test_every_part_of_a_message_is_searched(cli):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    with open_archive(ARCHIVE) as archive:
        parts = [
            (hit.message.msg_id, part)
            for hit in archive.search(limit=100)
            for part in (hit.message.body, hit.message.url, *(child.body for child in hit.message.children))
            if part
        ]
        assert len(parts) > 20
        for msg_id, part in parts:
            assert msg_id in [hit.message.msg_id for hit in archive.search(part)]


def test_the_whole_query_comes_first():
    lines = talk("地暖怎么样？", "地暖还行", "滤网？", "滤网换了", "地暖啊")
    whole = "上次师傅来说了好多，什么水压啦排气啦，最后还是清洗地暖滤网，收了我两百块？"
    with archive_of(BACKGROUND, lines, [row(whole, t=MAY_15 - DAY)]) as archive:
        hits = archive.search("地暖滤网")
        assert hits[0].message.body == whole
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_letters_joined_to_digits_come_before_the_same_apart():
    with archive_of(apart("车停在B2层靠近电梯的地方", "B座2楼")) as archive:
        assert found(archive, "b2") == ["车停在B2层靠近电梯的地方", "B座2楼"]


@pytest.mark.parametrize("snippet", [True, False])
def test_an_original_comes_before_a_quote_of_it(snippet):
    original = row("请问哪里可以修洗衣机，家里那台转不动了？")
    with archive_of(BACKGROUND, apart(original, quote(original, "找老王", snippet=snippet))) as archive:
        assert found(archive, "修洗衣机") == [original["content"], "找老王"]


def test_an_answer_is_found_by_its_question():
    lines = talk(("乔乔", "附近有靠谱的牙医吗"), ("唐唐", "去青禾口腔找林医生"))
    with archive_of(BACKGROUND, lines, apart("求推荐宠物寄养", t=MAY_15 + DAY)) as archive:
        hits = archive.search("有人推荐过牙医吗？")
        assert [(hit.message.body, hit.matched) for hit in hits] == [
            ("去青禾口腔找林医生", False),
            ("附近有靠谱的牙医吗", True),
            ("求推荐宠物寄养", True),
        ]
        assert hits[1].score > hits[0].score / 2
        assert found(archive, "牙医", sender="唐唐") == ["去青禾口腔找林医生"]


def test_context_ends_at_a_long_silence():
    with archive_of(apart("附近有牙医吗", "快递到了")) as archive:
        assert found(archive, "牙医") == ["附近有牙医吗"]


@pytest.mark.parametrize("snippet", [True, False])
def test_quotes_tell_interleaved_threads_apart(snippet):
    museum, park = row("你去过观复博物馆吗", "甲甲"), row("你去过野生动物园吗", "丙丙")
    lines = talk(
        *(museum, park, quote(museum, "去过", "乙乙", snippet), quote(park, "刚去", "丁丁", snippet)),
        *(("甲甲", "门票多少？"), ("丙丙", "门票多少？"), ("乙乙", "一百"), ("丁丁", "八十")),
    )
    with archive_of(BACKGROUND, lines) as archive:
        for query, right, wrong in (("观复博物馆 门票", "一百", "八十"), ("野生动物园 门票", "八十", "一百")):
            bodies = [*found(archive, query), wrong]
            assert bodies.index(right) < bodies.index(wrong)


def test_a_sender_named_in_the_query_ranks_higher():
    lines = apart(("3栋-欧阳晴", "包车六百"), ("高远", "包车八百"), ("高远", "欧阳晴早"))
    with archive_of(BACKGROUND, lines) as archive:
        assert found(archive, "欧阳晴说的包车")[0] == "包车六百"


def test_a_period_mentioned_in_the_query_ranks_higher():
    with archive_of(BACKGROUND, [row("停水半天"), row("停水一天", t=MAY_15 + 60 * DAY)]) as archive:
        assert found(archive, "2026年5月那次停水") == ["停水半天", "停水一天"]


def test_a_name_that_is_a_word_does_not_break_searches_for_it():
    lines = apart(("咖啡", "推荐这本书"), ("咖啡", "咖啡喝多了"), ("高远", "推荐楼下的咖啡"))
    with archive_of(BACKGROUND, lines) as archive:
        hits = archive.search("咖啡")
        assert {hit.message.body for hit in hits} == {"咖啡喝多了", "推荐楼下的咖啡"}
        assert hits[1].score > hits[0].score / 2
        assert found(archive, "咖啡 推荐")[0] == "推荐楼下的咖啡"


def test_scores_are_comparable_between_groups():
    with archive_of(BACKGROUND, apart("小区停车费涨了")) as archive:
        add(archive, apart("这里停车", t=MAY_15 + DAY), group="2@chatroom")
        strong, weak = archive.search("停车费涨价")
        assert (strong.message.body, weak.message.body) == ("小区停车费涨了", "这里停车")
        assert strong.score > 2 * weak.score


def as_heard_by(audience, archive, query, **options):
    filters = replace(Filters.of(ZONE), talk_only=True)
    hits = archive.index.find([archive.groups.all()[0].key], query, filters, audience, 20, **options)
    return [hit.message.body for hit in hits]


@pytest.mark.parametrize("audience", [Audience.GROUP, Audience.OWNERS_MODEL])
def test_a_recalled_message_lends_no_words(audience):
    secret = row("门禁密码是芝麻开花吗？")
    with archive_of(BACKGROUND, talk(secret, quote(secret, "对的"), "快递到了")) as archive:
        recall = Post(t=MAY_15 + 100, kind="revoke", reply_to=secret["platformMessageId"])
        archive.writer().store(Batch(Chat(archive.groups.all()[0].id), [recall]))
        assert found(archive, "芝麻开花")[0] == secret["content"]
        assert as_heard_by(audience, archive, "芝麻开花") == []
        assert as_heard_by(audience, archive, "芝麻", exact=True) == []
        assert as_heard_by(audience, archive, "芝麻开花 快递") == as_heard_by(audience, archive, "西瓜结果 快递")


def test_a_private_name_does_not_steer_the_groups_search():
    with archive_of(apart(("欠钱老赵", "包车六百"), ("高远", "包车八百"))) as archive:
        assert found(archive, "欠钱老赵 包车")[0] == "包车六百"
        assert as_heard_by(Audience.GROUP, archive, "欠钱老赵 包车")[0] == "包车八百"


def test_an_open_archive_sees_another_process(start):
    assert start("ingest", "backfill", write_export(talk("地暖好了"))).wait().code == 0
    with open_archive(ARCHIVE) as archive:
        assert found(archive, "地暖") == ["地暖好了"]
        rows = [row("地暖坏了", t=MAY_15 - DAY), row("地暖又坏了", t=MAY_15 + DAY)]
        assert start("ingest", "backfill", write_export(rows)).wait().code == 0
        assert found(archive, "地暖", exact=True) == ["地暖又坏了", "地暖好了", "地暖坏了"]
        with open_archive(ARCHIVE) as fresh:
            assert ranking(archive, "地暖坏") == ranking(fresh, "地暖坏")
