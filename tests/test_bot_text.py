"""Reading a mention, and making a reply fit for WeChat."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wechat_oracle.bot.reply import MAX_PARTS, MAX_UNITS, fits, plain, split
from wechat_oracle.chat.address import is_command_line, without_mention

words = st.text("地暖不热abcXY🎉", min_size=1, max_size=8)
markup = st.lists(
    st.sampled_from([*"*_`~#>-|[]()\\/／@＠ \n\r\x01\x0e字a1", "**", "```", "所有人", "all", "https://a.cn"]),
    max_size=30,
).map("".join)
long_texts = st.lists(
    st.tuples(st.sampled_from(["字", "🎉", "word ", "句子。", "一行\n", "/", " "]), st.integers(1, 1200)), max_size=6
).map(lambda runs: "".join(piece * times for piece, times in runs))


@pytest.mark.parametrize(
    ("name", "text", "asked"),
    [
        ("小助手", "@小助手", ""),
        ("小助手", "请问@小助手，几点？", "请问 几点？"),
        ("小助手", "hi@小助手 几点", "hi 几点"),
        ("小助手", "@小助手\u2005@小助手\u20053号楼呢", "3号楼呢"),
        ("小助手", "@小助手问问＠林岚\u2005", "问问＠林岚"),
        ("小助手", "@小助手 “地暖”是什么", "“地暖”是什么"),
        ("小助手", "「林岚：好」\n- - - - - - - -\n@小助手 对吗", "「林岚：好」\n- - - - - - - -\n 对吗"),
        ("Oracle Bot🤖", "@Oracle Bot🤖\u2005when?", "when?"),
        ("C++(bot)", "@C++(bot) when?", "when?"),
        ("bot", "thanks @bot.", "thanks  ."),
        ("bot", "me@bot.com", None),
        ("bot", "me@bot-mail.cn", None),
        ("bot", "https://medium.com/@bot", None),
        ("bot", "@bots unite", None),
        ("bot", "@bot-2 hello", None),
        ("小助手", "@小助手 Pro 你好", None),
        ("小助手", "@小助手她妈\u2005你好", None),
        ("小助手", "你发“@小助手 几点集合”就行", None),
        ("小助手", "「林岚：@小助手 什么是「地暖」」\n- - - - - - - -\n同问", None),
    ],
)
def test_what_counts_as_a_mention(name, text, asked):
    assert without_mention(text, name, [name, "小助手 Pro", "林岚"]) == asked


@given(st.text(min_size=1, max_size=12).filter(str.strip), words)
def test_a_name_picked_from_the_list_is_a_mention_whatever_it_is_made_of(name, question):
    assert without_mention(f"@{name}\u2005{question}", name) == question


@pytest.mark.parametrize(
    "text", ["@林岚 见 https://a.cn/help", "@林岚 看 a.cn/find", "/usr/bin", "/finder", "试试 /help"]
)
def test_talk_with_a_slash_in_it_is_not_taken_for_a_command(text):
    assert not is_command_line(text)


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("## 结论\r\n---\r\n- **周六**出发\r\n> 带水", "结论\n· 周六出发\n带水"),
        ("**价格**300元，***很***划算，*大概*，~~500~~，__真的__，_也许_", "价格300元，很划算，大概，500，真的，也许"),
        ("**先跑 `ls *.py`，再看*结果***", "先跑 ls *.py，再看结果"),
        ("**138****5678**", "138****5678"),
        ("| 人 | 钱 |\n|:--|--:|\n| 林岚 | 30<br>已付 |", "人 | 钱\n林岚 | 30\n已付"),
        ("[路线](https://a.cn/x_(1)) [https://b.cn](https://b.cn)", "路线 https://a.cn/x_(1) https://b.cn"),
        ("```python\n# 求和\nf(*a, **b, **c)\n- 1\n```\n好了", "# 求和\nf(*a, **b, **c)\n- 1\n好了"),
        ("* * *\n> - 一\n\n\n\n\\*注", "· 一\n\n*注"),
        ("@所有人 ＠ 全体成员 @All看这里 @**所有人**", "所有人 全体成员 All看这里 所有人"),
        ("\x07`/help`", "help"),
    ],
)
def test_markdown_is_taken_out(written, sent):
    assert plain(written) == sent


@pytest.mark.parametrize(
    "text",
    [
        "a**2 + b**2，2*3*4，2 ** 3 和 4 ** 5",
        "138****5678 或 139****1234",
        "__init__ 和 snake_case_name，群聊_周末_小队.json",
        "^_^ 好的 ^_^ -_- 嗯 -_-",
        "me@all.com 或 @Allen",
        "-5 度，#1 号楼，>3 人",
        "https://a.cn/_x_/~me?q=a*b",
        "1. 先排气\n2. 再补水[捂脸]",
        "C:\\Users\\*.txt",
    ],
)
def test_text_that_only_looks_like_markdown_is_kept(text):
    assert plain(text) == text


@given(
    st.lists(st.tuples(words, st.sampled_from(["", "*", "**", "***", "~~", "`"])), min_size=1),
    st.sampled_from(["", "# ", "> "]),
)
def test_emphasis_goes_and_its_words_stay(spans, opening):
    assert plain(opening + "，".join(mark + word + mark for word, mark in spans)) == "，".join(w for w, _ in spans)


@given(markup)
def test_no_text_comes_out_as_a_command_or_an_at_to_everyone(text):
    sent = plain(text)

    assert not re.search(r"\A[/／]|[@＠]\s*所有人|[\x00-\x08\x0b-\x1f]", sent)
    assert sent.count("字") == text.count("字") or "```" in text  # a fence's label goes with it


@given(long_texts)
def test_parts_fit_wechat_and_lose_nothing_unmarked(text):
    parts = split(text)
    longest_mention = f"@{'🎉' * 40}\u2005"

    assert len(parts) <= MAX_PARTS
    assert all(part and part[0] != "/" for part in parts)
    assert all(len((longest_mention + part).encode("utf-16-le")) <= 4000 for part in parts)
    sent, whole = re.sub(r"[\s…]", "", "".join(parts)), re.sub(r"\s", "", text)
    assert sent == whole if fits(text) else whole.startswith(sent) and parts[-1].endswith("…")


@given(st.lists(st.integers(1, 400), min_size=8, max_size=12), st.sampled_from(["。", "？", ". ", "\n"]))
def test_parts_end_where_sentences_do(lengths, ending):
    text = "".join(f"{'字' * length}末{ending}" for length in [MAX_UNITS // 3, *lengths])

    assert all(part.endswith(f"末{ending}".strip()) for part in split(text))
