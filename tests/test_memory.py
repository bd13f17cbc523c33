"""The memory tools: what a write may do, and what a read leaves out."""

import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asking import OTHER_GROUP, group_fixture  # noqa: F401
from harness import GROUP, row, write_export
from remembering import opened, opt, remembered, tools, write
from wechat_oracle.agent.memory.differences import undone
from wechat_oracle.agent.memory.rewriting import merged, stamped
from wechat_oracle.chat.facts import Fact
from wechat_oracle.chat.message import Audience
from wechat_oracle.errors import RequestError, UserError

MANY = "\n".join(f"{n}号楼的楼长是住户{n * 7919}，电话找物业要" for n in range(1, 901))


def rewrite(text, *shown):
    with tools(*shown) as memory:
        memory.read_group_memory()
        return memory.update_group_memory(text)


def read(**arguments):
    with tools() as memory:
        return memory.read_group_memory(**arguments)


def test_each_document_must_be_read_before_it_is_replaced(group):
    with tools() as memory:
        memory.read_persona_drift()
        with pytest.raises(RequestError, match="read_group_memory first"):
            memory.update_group_memory("周六徒步")
        memory.update_persona_drift("少说话")
        memory.update_persona_drift("少说话，别用表情")
    assert (remembered(), remembered("persona_drift")) == ("", "少说话，别用表情")


def test_a_stale_write_is_refused_until_the_text_is_read_again(group):
    with tools() as slow:
        slow.read_group_memory()
        write("别人先写的")
        with pytest.raises(RequestError, match="changed by someone else"):
            slow.update_group_memory("我写的")
        with pytest.raises(RequestError, match="first"):
            slow.update_group_memory("我写的")
        slow.update_group_memory(slow.read_group_memory() + "\n我写的")
    assert re.fullmatch(r"别人先写的\n我写的 \(\d{4}-\d\d-\d\d\)", remembered())


def test_each_document_has_its_limit(group, configure):
    configure(agent_memory_max_chars=50)
    with tools() as memory:
        memory.read_group_memory(), memory.read_persona_drift()
        for replace, limit in ((memory.update_group_memory, 50), (memory.update_persona_drift, 4000)):
            with pytest.raises(RequestError, match=f"holds {limit:,} at most"):
                replace("字" * (limit + 1))
            assert replace("字" * limit).startswith("ok")
    with pytest.raises(UserError, match="Shorten it"):
        write("字" * 51)


@pytest.mark.parametrize("text", ["", "只剩这一条", "完全不同的内容，但是一样长。" * 20])
def test_a_write_that_discards_most_is_sent_back_once(group, text):
    write(before := "\n".join(MANY.splitlines()[:10]))
    with tools() as memory:
        memory.read_group_memory()
        with pytest.raises(RequestError, match="discard most"):
            memory.update_group_memory(text)
        assert remembered() == before
        memory.update_group_memory(text)
    assert Fact.of(remembered()).words == text


def test_reordering_and_rewording_need_no_confirmation(group):
    write("\n".join(lines := MANY.splitlines()[:10]))
    assert rewrite("\n".join(f"- {line}。" for line in reversed(lines[2:]))).startswith("ok")


def test_a_fact_gets_the_date_of_the_messages_that_its_model_was_shown(group):
    lead, unseen, foreign = group.say("我来当领队"), group.say("没给它看"), group.say("别的群", group=OTHER_GROUP)
    rewrite(f"## 徒步\n林岚是领队[{lead}][{unseen}][{foreign}]。\n她说[{lead}]取 a[0] 就行 (2025-05-15) [999]", lead)
    assert remembered() == f"## 徒步\n林岚是领队。 (2025-05-15) [{lead}]\n她说取 a[0] 就行 (2025-05-15) [{lead}]"


@pytest.mark.parametrize("words", ["下次团建 (2030-06-01)", "下次团建（2030-06-01）", "值班顺序是 [3, 1, 2]"])
def test_a_date_or_list_of_the_facts_own_stays(group, words):
    said = group.say("说定了")
    rewrite(f"{words}\n{words}，说定了[{said}]", said)
    assert [Fact.of(line).words for line in remembered().splitlines()] == [words, f"{words}，说定了"]


def test_the_tools_own_notes_are_not_stored_when_they_are_copied_back(group):
    rewrite(read() + "\n周六徒步")
    rewrite(read(query="徒步") + "\n周日休息")
    assert [Fact.of(line).words for line in remembered().splitlines()] == ["周六徒步", "周日休息"]


def test_a_repeated_fact_keeps_its_date_and_sources(group):
    lead, later = group.say("我来当领队"), group.say("今年还是我", pause=86_400)
    rewrite(f"林岚是领队[{lead}]", lead)
    assert rewrite(read()) == rewrite("林岚是领队") == "ok，没有变化"
    rewrite(f"林岚是领队[{later}]", later)
    assert remembered() == f"林岚是领队 (2025-05-16) [{lead}][{later}]"
    rewrite(f"领队是林岚[{lead}]")
    assert Fact.of(remembered()).sources == (lead,)


def test_a_fact_is_hidden_with_its_source(group):
    secret, plan = group.say("门禁是 8848"), group.say("周六徒步")
    rewrite(f"门禁是 8848[{secret}]\n周六徒步[{plan}]", secret, plan)
    group.recall(secret)
    assert "周六徒步" in read()
    assert "8848" not in read() + read(query="门禁 8848")


def test_what_an_opt_out_hides_outlives_a_rewrite_and_returns(group):
    allergy = group.say("我对花生过敏", "周野")
    write(f"有人对花生过敏 (2025-05-15) [{allergy}]\n问周野借帐篷\n## 周野\n- 养猫\n## 林岚\n- 领队")
    opt("周野", out=True)
    assert read() == "## 林岚\n- 领队"
    rewrite("## 林岚\n- 领队\n- 会开车")
    assert not re.search("花生|帐篷|猫", read())
    opt("周野", out=False)
    assert all(words in read() for words in ("花生过敏", "借帐篷", "## 周野\n- 养猫", "会开车"))


def test_the_owners_name_for_someone_does_not_reach_the_group_through_memory(cli):
    cli("ingest", "backfill", write_export([row("我来订场地", "欠我钱的老王")]))
    with tools(1, audience=Audience.OWNERS_MODEL) as memory:
        memory.read_group_memory()
        memory.update_group_memory("欠我钱的老王负责订场地[1]")
    assert read().startswith("群友1负责订场地")


def test_a_large_memory_is_read_in_pages_that_leave_nothing_out(group):
    write(MANY)
    with tools() as memory:
        count = int(re.search(r"第 1/(\d+) 页", memory.read_group_memory())[1])
        pages = [memory.read_group_memory(page=n + 1) for n in range(count)]
        with pytest.raises(RequestError, match=f"only {count} page"):
            memory.read_group_memory(page=count + 1)
    assert max(map(len, pages)) < 8200
    assert [line for page in pages for line in page.splitlines()[:-1]] == MANY.splitlines()


def test_a_write_replaces_only_what_was_read(group):
    write(f"{MANY}\n门禁是 8848\n周六徒步")
    with tools() as memory:
        assert memory.read_group_memory("门禁").splitlines()[:-1] == ["门禁是 8848"]
        memory.update_group_memory("门禁改成刷脸")
    assert [Fact.of(line).words for line in remembered().splitlines()] == [
        *MANY.splitlines(),
        "门禁改成刷脸",
        "周六徒步",
    ]
    with pytest.raises(RequestError, match="discard most"):  # of the first page
        rewrite("新的一条")


def test_a_fact_too_long_to_show_is_not_lost(group):
    write(long := "长" * 30_000)
    assert len(read()) < 12_000
    rewrite("新的一条")
    assert remembered().startswith(f"{long}\n新的一条")


def test_the_owner_saves_only_over_what_they_opened(group):
    write("一\n二")
    with opened() as (mind, _, key):
        mind.documents.edit(key, "group_memory", "一\r\n二\r\n三\x1b[2J", was="一\r\n二")
        with pytest.raises(UserError, match="changed by someone else"):
            mind.documents.edit(key, "group_memory", "四", was="一\n二")
    assert remembered() == "一\n二\n三[2J"


def test_memory_is_read_as_it_was_at_the_archives_time(group):
    with opened() as (mind, archive, key):
        mind.documents.versions.add(key, "group_memory", "从前", 1000)
        mind.documents.versions.add(key, "group_memory", "钟快了", time.time() + 9999)
        write("如今")
        archive.db.as_of = 2000
        assert mind.documents.versions.current(key, "group_memory") == "从前"
    assert remembered(group=GROUP) == "如今"


PIECES = st.sampled_from(
    ["林岚", " ", "[1]", "[7]", "【1，2】", "(2020-01-01)", " (2020-01-01)", "（2020-01-01）", "。", "a", "#"]
)
LINES = st.lists(st.sampled_from("abcdefg"), unique=True)


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=8).map("".join))
def test_whatever_a_model_writes_a_stored_source_is_one_that_it_was_shown(line):
    for today in ("2026-01-01", ""):
        fact = Fact.of(str(stamped(line, {}, {1: "2025-05-15"}, today)))
        assert set(fact.sources) <= {1}


@given(LINES, LINES, LINES)
def test_merging_keeps_all_that_was_written_and_all_that_was_not_read(old, seen, written):
    result = merged(*([Fact(words) for words in lines] for lines in (old, seen, written)))
    assert sorted(fact.words for fact in result) == sorted({*written} | {*old} - {*seen})


@given(LINES, LINES, LINES)
def test_undoing_touches_only_the_lines_of_that_change(old, new, now):
    assert undone(old, new, new) == old
    assert sorted(undone(old, new, now)) == sorted({*now} - ({*new} - {*old}) | ({*old} - {*new}))
