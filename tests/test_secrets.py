"""Marked secrets are planted, every feature is used, and the marks are looked for wherever they must not be."""

import json
import re
from dataclasses import dataclass, field
from datetime import time as clock
from pathlib import Path
from time import time

import pytest

from asking import BOT, OTHER_GROUP, group_fixture  # noqa: F401
from harness import GROUP, stored
from mcp_client import FRIEND, add_chat, clients_fixture  # noqa: F401
from openclaw_rig import claw_fixture  # noqa: F401
from remembering import READ, once, opened, update, write
from standins.model import call, calls, error
from wechat_oracle.agent.tools import ARCHIVE_TOOLS
from wechat_oracle.bot.commands import COMMANDS
from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.incoming import Batch, Chat, Name, Post
from wechat_oracle.chat.policy import DigestPlan
from wechat_oracle.service import learning
from wechat_oracle.service.digests import build_digester
from wechat_oracle.service.logs import start_logging

# A mark is a number, so that no spelling or tokenizer can disguise it. No question or tool call contains one.
RECALLED, OPTED_OUT, FORGOTTEN = "73110001", "73220002", "73330003"
ELSEWHERE, PRIVATE, REMARK, OPEN = "73440004", "73550005", "73660006", "73770007"
HIDDEN = {RECALLED, OPTED_OUT, FORGOTTEN}
KEYS = {"weflow_token": "key-weflow-5d1e", "chatlab_token": "key-chatlab-8a2f", "vision_api_key": "key-vision-c3b9"}
TELLERS = {RECALLED: "沈青", OPTED_OUT: "高远", FORGOTTEN: "何川", OPEN: "林岚"}
ACCOUNT = "wxid_account"


def marks_in(*texts):
    return set(re.findall(r"73(?:\d)\d000\d", " ".join(map(str, texts))))


def on_disk():
    files = [file for folder in ("data", "state") for file in Path(folder).rglob("*") if file.is_file()]
    return "".join(file.read_bytes().decode("latin-1") for file in files if file.suffix != ".lock")


def id_of(name):
    return f"wxid_{name.encode().hex()}"


@dataclass
class Scene:
    group: object
    sources: dict = field(default_factory=dict)

    def store(self, *posts, names=()):
        with opened() as (_, archive, _):
            archive.writer().store(Batch(Chat(GROUP), list(posts), list(names)))

    def hear(self, text):
        """The bot's reply, which comes back from WeChat as a message and is then quoted."""
        said, now = self.group.tell_bot(text), int(time())
        echo = Post(t=now, wx_msg_id=f"echo{len(stored())}", sender=ACCOUNT, own=True, body=said)
        quote = Post(t=now, sender=id_of("路人"), kind="quote", body="收到", reply_to=echo.wx_msg_id, quote_text=said)
        self.store(echo, quote)
        return said

    def plant(self, mark):
        """A secret, and all that members and the bot's memory make of it."""
        group, teller = self.group, TELLERS[mark]
        words = f"暗号 {mark} https://example.com/{mark}"
        self.sources[mark] = source = group.say(words, teller)
        quoting = {"reply_to": group.message(source).wx_msg_id, "quote_text": words, "quote_name": teller}
        copies = [group.say("好的", "周野", kind="quote", **quoting)]
        if mark != RECALLED:  # nothing ties these to one message
            lines = Forwarded("外人", "暗号是多少"), Forwarded(teller, words)
            nested = Forwarded(teller, "聊天记录", "forward"), Forwarded("外人", words, depth=1)
            copies.append(group.say("聊天记录", "周野", kind="forward", children=lines + nested))
            group.say("同意", "周野", kind="quote", reply_to=f"unheld{source}", quote_text=words, quote_name=teller)
            group.say("", teller, kind="image", transcript=words), group.say("", teller, kind="voice", transcript=words)
        facts = [f"暗号 {mark} (2025-05-15) [{each}]" for each in (source, *copies)]
        return facts + [f"{teller}的暗号是 {mark}"] * (mark != RECALLED)

    def hide(self, cli):
        self.group.recall(self.sources[RECALLED])
        with opened() as (_, archive, key):
            archive.opt(key, id_of(TELLERS[OPTED_OUT]), out=True)
        assert cli("forget", "--member", TELLERS[FORGOTTEN], "-y").code == 0


def repeat(request):
    """A model that says every secret it is shown, and cites nothing."""
    if "response_format" in request.body:
        ids = [int(number) for number in re.findall(r"^\[(\d+)\]", request.text, re.MULTILINE)]
        return json.dumps({"searches": ["暗号"], "ids": ids})
    return " ".join(["知道", *sorted(marks_in(request.text))])


@pytest.fixture
def scene(group, model, cli, configure):
    """The secrets have been told, used by the bot, and then hidden."""
    configure(**KEYS, vision_endpoint=model.url, source="none")
    configure(agent_max_tool_calls_per_run=500, agent_max_tool_calls_per_step=500, llm_context_tokens=10**6)
    configure(budget_daily_tokens=0, budget_total_daily_tokens=0, agent_lurk_min_new_messages=1)
    scene, model.default = Scene(group), repeat
    group.say(f"暗号 {ELSEWHERE}", group=OTHER_GROUP)
    write(f"暗号 {ELSEWHERE}", group=OTHER_GROUP)
    add_chat(FRIEND, "老同学", f"暗号 {PRIVATE}")
    remarked = Post(t=1_747_274_500, sender="wxid_landlord", body="暗号我也有")
    notice = Post(t=remarked.t, kind="system", body=f'"房东{REMARK}"修改了群名')
    quoting = {"kind": "quote", "quote_text": "嗯", "quote_name": f"房东{REMARK}"}
    quote = Post(t=remarked.t, sender=id_of("周野"), body="暗号呢", **quoting)
    scene.store(remarked, notice, quote, names=[Name(remarked.sender, "remark", f"房东{REMARK}", remarked.t)])
    facts = "\n".join(fact for mark in TELLERS for fact in scene.plant(mark))
    write(facts), write(facts, "persona_drift")
    for request in ("/recent 50", "/links", "/sum", "/stats", f"@{BOT} 都说了些啥"):
        assert marks_in(scene.hear(request)) >= HIDDEN
    scene.hide(cli)
    model.requests.clear()
    start_logging("DEBUG", Path("data").absolute())
    return scene


def every_call():
    """Each of the archive's tools and the memory's, aimed at every message, member and word that there is."""
    ids = range(1, max(message.msg_id for message in stored()) + 1)
    for msg_id in ids:
        yield "view_quoted_chain", {"msg_id": msg_id}
    for msg_id in ids[:: len(ids) // 4]:
        yield "get_message_context", {"msg_id": msg_id, "before": 30, "after": 30, "mode": "full"}
    for message in stored():
        if tool := {"forward": "expand_forward_bundle", "image": "read_image", "voice": "read_voice"}.get(message.kind):
            yield tool, {"msg_id": message.msg_id}
        if message.children:
            yield "read_forward_child_image", {"parent_msg_id": message.msg_id, "seq": 0}
    for name in (*TELLERS.values(), "房东", "wxid_landlord"):
        yield "look_up_member", {"name": name}
        yield "search_group_messages", {"sender": name, "mode": "full"}
    for query in ("", "暗号", "收到"):
        yield "search_group_messages", {"query": query, "limit": 80, "context_before": 2, "mode": "full"}
    for tool in ("read_period", "summarize_period", "count_messages"):
        yield tool, {"period": "2025~2099"}
    yield "read_url", {"url": "https://example.com/not-posted"}
    yield "read_group_memory", {}


def assert_nothing_is_left_in_files(*keys):
    written = on_disk()
    assert marks_in(written) >= {RECALLED, OPTED_OUT}, "the owner's archive keeps these"
    assert FORGOTTEN not in written
    assert [key for key in (*KEYS.values(), *keys) if key in written] == []
    logs = [file.read_text(encoding="utf-8") for file in Path("data").glob("*.*") if ".db" not in file.name]
    assert marks_in(*logs) - {REMARK} == {OPEN}


def test_nothing_that_the_bot_does_for_a_group_touches_a_secret(scene, group, model, configure):
    assert dict(every_call()).keys() >= {tool.__name__ for tool in ARCHIVE_TOOLS}
    model.script(calls(*(call(name, **arguments) for name, arguments in every_call())))
    said = [group.tell_bot(f"@{BOT} 暗号是什么")]
    assert marks_in(*model.requests[-1].tool_results) == {OPEN}

    arguments = {"find": "暗号", "recent": "50", "ask": "暗号是什么", "explain": "暗号", "sum": "2025~2099"}
    said += [group.tell_bot(f"/{name} {arguments.get(name, '')}") for name in COMMANDS]
    said += [group.tell_bot(text) for text in ("/find from:房东", "/stats from:wxid_landlord", "/sum")]
    for mark in (RECALLED, OPTED_OUT):
        said += [group.tell_bot(text, quoting=scene.sources[mark]) for text in ("/explain", f"@{BOT} 这是啥")]
    model.script(error(401, f"Your api key: {model.key} is invalid"))
    said.append(group.tell_bot(f"@{BOT} 在吗"))

    with opened() as (_, archive, key):
        archive.policies.change(key, digest=DigestPlan(clock(21)), post_digest=True)
        archive.policies.change(archive.groups.find(OTHER_GROUP).key, mode="record")
        archive.policies.change(archive.groups.find(FRIEND).key, mode="record")

    async def digest(settings, agent):
        digester = build_digester(settings, agent.archive, agent, lambda: None)
        digester.clock = lambda: 1_747_314_000  # 21:00 on the day of the secrets
        await digester.make_due()
        said.extend(part.text for part in agent.archive.outbox.queued())

    for work in (digest, learning.reflect_where_due, learning.lurk_where_due):
        before = len(model.requests)
        once(work)
        assert marks_in(*(request.body for request in model.requests[before:])) == {OPEN}, work
    assert said[-1].startswith("群聊日报")
    configure(llm_api_key="")
    said += [group.tell_bot(text) for text in ("/find 暗号", "/find 收到", "/sum", "/catchup", f"@{BOT} 暗号")]
    assert marks_in(*said) == marks_in(*(request.body for request in model.requests)) == {OPEN}
    assert model.key not in f"{said}{model.requests}"
    assert REMARK not in Path("data/llm_debug.log").read_text(encoding="utf-8")
    assert_nothing_is_left_in_files(model.key)


def test_the_owners_model_sees_remarks_and_nothing_else(scene, group, model, clients, cli):
    model.script(calls(*(call(name, **arguments) for name, arguments in every_call())))
    asked, summary = group.ask("暗号是什么"), cli("summary", GROUP)
    assert marks_in(asked, summary, *(request.body for request in model.requests)) == {OPEN, REMARK}

    session = clients.archive(GROUP)
    results = [session.call("list_groups"), session.call("read_persona_drift", group_id=GROUP)]
    results += [session.call(name, group_id=GROUP, **arguments) for name, arguments in every_call()]
    results += [session.call("load_image", group_id=GROUP, msg_id=msg_id) for msg_id in scene.sources.values()]
    assert session.tools.keys() - dict(every_call()).keys() == {"list_groups", "read_persona_drift", "load_image"}
    for server, chat in ((session, OTHER_GROUP), (session, FRIEND), (clients.archive(), FRIEND)):
        results += [server.call(name, group_id=chat) for name in ("search_group_messages", "read_group_memory")]
    assert marks_in(*results) == {OPEN, REMARK}
    assert_nothing_is_left_in_files(model.key)


def test_openclaw_is_shown_no_secret(scene, group, request):
    claw = request.getfixturevalue("claw")
    once_each = dict(every_call())
    claw.script(lambda run: [run.call(name, **arguments) for name, arguments in once_each.items()] and repeat(run))
    said = group.tell_bot(f"@{BOT} 暗号是什么")
    [run] = claw.runs
    assert marks_in(said, run.body) == marks_in(*run.results) == {OPEN}
    assert_nothing_is_left_in_files(claw.token, run.token)


def test_a_remark_that_the_owners_model_writes_down_does_not_reach_the_group(group, model):
    said = Post(t=1_747_274_500, sender="wxid_landlord", body="我周五过来")
    Scene(group).store(said, names=[Name(said.sender, "remark", f"房东{REMARK}", said.t)])
    model.script(READ, update(f"房东{REMARK}周五来收租"), "记下了", "周五")
    group.ask("记下收租的事", "--write")
    group.tell_bot(f"@{BOT} 哪天收租")
    assert "群友2周五来收租" in model.requests[-1].text and REMARK not in model.requests[-1].text


@pytest.mark.parametrize(
    ("lies", "question", "steps", "fate"),
    [
        ("in the recent chat", "点菜要注意啥", ["别点花生"], "recalled"),
        ("in the recent chat", "点菜要注意啥", ["别点花生"], "forgotten"),
        ("in the recent chat", "有人过敏吗", ["有的"], "opted out"),
        ("in the memory", "点菜要注意啥", ["别点花生"], "recalled"),
        ("further back", "点菜要注意啥", [call("search_group_messages", query="过敏"), "别点坚果"], "recalled"),
        ("further back", "谁最能聊", [call("count_messages"), "三个人差不多"], "opted out"),
        ("further back", "谁来得晚", ["大概是高远"], "opted out"),
    ],
)
def test_an_uncited_reply_goes_with_what_it_drew_on(group, model, cli, configure, lies, question, steps, fate):
    source, scene = group.say("我对花生过敏", "高远"), Scene(group)
    if lies != "in the recent chat":
        configure(agent_recent_context_chat=1)
        group.say("周末爬山", pause=10**6), group.chatter(3)
    if lies == "in the memory":
        write(f"有人不能吃花生 (2025-05-15) [{source}]")
    model.script(*steps, "晴天")
    scene.hear(f"@{BOT} {question}"), scene.hear(f"@{BOT} 天气如何")
    if fate == "recalled":
        group.recall(source)
    elif fate == "opted out":
        with opened() as (_, archive, key):
            archive.opt(key, id_of("高远"), out=True)
    else:
        cli("forget", "--member", "高远", "-y")
    assert [m.body for m in stored() if m.member and m.member.id == ACCOUNT and not m.hidden] == ["晴天"]


def test_a_reply_still_goes_out_when_the_asker_recalls_a_first_draft_of_the_question(group, model):
    draft = group.say("周六急合地点在哪", "周野")
    model.script(lambda _: group.recall(draft) or "集合地点是东门")
    assert group.tell_bot(f"@{BOT} 周六集合地点在哪") == "集合地点是东门"
