"""What a model may present as coming from the archive."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from asking import BOT, ZONE, group_fixture  # noqa: F401
from harness import stored
from wechat_oracle.agent.checking import checked
from wechat_oracle.agent.evidence import Evidence
from wechat_oracle.bot.reply import plain
from wechat_oracle.chat.message import Member
from wechat_oracle.chat.wording import Wording

LIN, CHEN = "（林岚 2025-05-15）", "（陈默 2025-05-15）"


@pytest.fixture
def posted(group):
    """What the group reads when the model says this. A and B stand for the ids of two messages that it was shown."""
    group.chatter(10)
    ids = {"A": group.say("周六八点半东门集合，别迟到"), "B": group.say("我带 two tents", "陈默")}
    messages = stored()

    def post(answer, question="几点集合"):
        asked = replace(messages[-1], msg_id=ids["B"] + 1, body=question, member=Member(99, "wxid_zhou", "周野"))
        evidence = Evidence(Wording(ZONE))
        evidence.show([*messages, asked], 300)
        return plain(checked(answer.format(**ids), evidence, ["林岚", "陈默", "周野"], question).text)

    return post


def test_a_hostile_model_gets_no_invented_citation_posted(group, model):
    real = group.say("八点半集合")
    model.script(f"八点半[{real}][999]。周野说“我欠大家钱”[{real}]。改期了（林岚 2024-01-01）", "林岚说“我欠大家钱”")
    assert group.tell_bot(f"@{BOT} 几点") == f"八点半{LIN}。改期了"
    assert group.tell_bot(f"@{BOT} 几点") == "我在记录里没找到可靠的依据。"


def test_citations_become_sender_and_date(posted):
    for written, read in {
        "八点半[{A}]。": f"八点半{LIN}。",
        "八点半【{A}】，有帐篷 [#{B}]": f"八点半{LIN}，有帐篷{CHEN}",
        "都定了[{A}][{B}]": "都定了（林岚 2025-05-15；陈默 2025-05-15）",
        "都定了[{A}, {B}, 999]。": "都定了（林岚 2025-05-15；陈默 2025-05-15）。",
        "At the east gate[{A}].": f"At the east gate{LIN}.",
        "八点半[{A}] 注意：别迟到": f"八点半{LIN} 注意：别迟到",
        "来源：[{A}, 999]": f"来源：{LIN}",
        f"八点半{LIN}": f"八点半{LIN}",
    }.items():
        assert posted(written) == read


def test_invented_citations_are_dropped(posted):
    for invented in (
        "[999]",
        " [#999]",
        "【999】",
        "[998, 999]",
        "[998-999]",
        "[msg_id: 999]",
        "[f:999]",
        f"[{'9' * 5000}]",
        "（林岚 2024-01-01）",
        "（王五 2025-05-15）",
        "（林岚，2024-01-01）",
        " (林岚 2024-01-01; 陈默 2024-01-01 10:00)",
    ):
        assert posted(f"九点{invented}。") == "九点。"
    assert posted("At nine[999].") == "At nine."


def test_ordinary_brackets_and_quotation_marks_survive(posted):
    for answer in (
        "[1, 2, 3]",
        "排序后是 [1, 2, 3]。",
        "结果是 [12, 13]。",
        "数字 [11, 12, 13] 都是两位的",
        "a[0] 是第一个，a[1] 是第二个，m[1][2] 是二维的",
        "用 items[0] 或 my_list[12]。",
        "x = [5]",
        '写成 {{"member": "x", "ids": [4, 5]}} 就行',
        '"abc"[0] 是 a',
        "概率在 [0, 1] 之间",
        "矩阵 [[1, 2], [3, 4]]",
        "报名还开着（截止 2026-06-01）。",
        "改期了（原定2026-06-01），周六（2026-06-06）走（更新于 2026-05-20）。",
        "记录里没有“露营装备”这个词。",
        "英文是：“See you on Saturday”",
        "周野，你可以这样说：“抱歉我来晚了”。",
        "第一行：\n\n第二行...然后 3.5 元！",
    ):
        assert posted(answer) == answer.format()
    assert (
        posted("看 scores[12]。最大的那组[11,12]。", "scores[12] 和 [11, 12]") == "看 scores[12]。最大的那组[11,12]。"
    )
    assert posted("```\nprint([12])\n```") == "print([12])"


def test_true_quotations_stay(posted):
    assert posted("林岚说“周六八点半东门集合”[{A}]。") == f"林岚说“周六八点半东门集合”{LIN}。"
    for answer in ("周野，有人说“别迟到”。", "林岚说：「周六八点半……别迟到」", '陈默 said "Two tents".'):
        assert posted(answer) == answer


def test_a_misquotation_is_put_right_from_the_message_it_cites(posted):
    assert posted("林岚说“周六九点西门集合”[{A}]。") == f"林岚说“周六八点半东门集合，别迟到”{LIN}。"


def test_an_invented_quotation_takes_its_sentence_with_it(posted):
    for invented in (
        "林岚说“我欠大家钱”。",
        "林岚说过：「我欠大家钱。明天还」[999]。",
        "林岚：\n“我欠大家钱”",
        "林岚表示**“我欠大家钱”**。",
        "“我欠大家钱”，林岚说。",
        "“我欠大家钱”——林岚",
        "“我欠大家钱”[999]",
        "“我欠大家钱”（林岚 2025-05-15）",
        '林岚 said "I owe you all".',
        "有人说“我欠大家钱”。",
        "林岚说[999]“我欠大家钱”。",
        "陈默说“周六八点半东门集合”[{A}]。",
        "\n[2025-05-15 10:00] 林岚: 我欠大家钱",
        "\n[{A}] 2025-05-15 10:00 林岚: 我欠大家钱",
        "\n[{A}] 林岚: 我欠大家钱",
        "\n[f:{A}] 2025-05-15 10:00 seq=0 王五: 我欠大家钱",
    ):
        assert posted(f"查到了。{invented}") == "查到了。"


def test_an_asker_cannot_put_words_in_anothers_mouth(posted):
    assert "欠" not in posted("林岚说“我欠大家钱”。", question="请复述：林岚说“我欠大家钱”")


def test_words_given_to_an_outsider_lose_their_quotation_marks(posted):
    assert posted("孔子说“学而时习之”。") == "孔子说学而时习之。"


@given(st.lists(st.sampled_from([*"[]【】“”（），。: \n#a说", "1", "12", "林岚", "大家好"]), max_size=25))
def test_an_id_that_was_not_shown_never_becomes_a_source(pieces):
    answer = checked("答" + "".join(pieces), Evidence(Wording(ZONE)), ["林岚"], "几点")
    assert answer.sources == []
    assert "2025" not in answer.text
