"""The stand-ins must be as strict as the real servers, or the tests that lean on them prove nothing."""

import json
import threading
import time
from xml.etree import ElementTree

import httpx2
import openai
import pytest

from standins.model import Model, broken_call, call, calls, error, finish, held, stall
from standins.weflow import ACCOUNT, WeFlow

GROUP = "1@chatroom"
NOON = 1_778_846_400
HELLO = {"role": "user", "content": "hello"}
TOOL_CALL = {"id": "a", "type": "function", "function": {"name": "search", "arguments": "{}"}}
CALLING = {"role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [TOOL_CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "found"}


def tools(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


def ask(model, messages=(HELLO,), key=None, timeout=5, **options):
    with openai.OpenAI(base_url=model.url, api_key=key or model.key, max_retries=0, timeout=timeout) as client:
        return client.chat.completions.create(model="deepseek-flash", messages=messages, **options)


@pytest.fixture
def model():
    with Model() as model:
        yield model


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"messages": [HELLO, {"role": "assistant", "content": "hi"}, HELLO], "tools": tools("a")}, "reasoning"),
        ({"messages": [HELLO, CALLING | {"content": None}, RESULT]}, "null"),
        ({"messages": [HELLO, CALLING]}, "No tool message"),
        ({"messages": [HELLO, RESULT]}, "preceding tool call"),
        ({"tools": tools("a"), "tool_choice": "required"}, "tool_choice"),
        ({"tools": tools("a"), "tool_choice": tools("a")[0]}, "tool_choice"),
        ({"tools": tools("a.b")}, "function name"),
        ({"tools": tools(*map(str, range(129)))}, "128"),
        ({"response_format": {"type": "json_schema"}}, "json_schema"),
        ({"response_format": {"type": "json_object"}}, "the word"),
        ({}, "nothing scripted"),
    ],
)
def test_model_refuses(model, options, complaint):
    with pytest.raises(openai.BadRequestError, match=complaint):
        ask(model, **options)
    assert len(model.refusals) == 1


def test_model_turns_away_a_bad_key_and_banned_words(model):
    model.banned.add("hello")
    with pytest.raises(openai.AuthenticationError, match="1234"):
        ask(model, key="sk-1234")
    with pytest.raises(openai.BadRequestError, match="Content Exists Risk"):
        ask(model)
    assert model.refusals == []


def test_model_follows_its_script_through_a_tool_loop(model):
    model.script(calls(call("search", name="x"), broken_call("search", "{")), lambda request: request.tool_results[0])
    first = ask(model, tools=tools("search"))
    message = first.choices[0].message
    assert (message.content, [c.function.arguments for c in message.tool_calls]) == (None, ['{"name": "x"}', "{"])
    results = [RESULT | {"tool_call_id": c.id} for c in message.tool_calls]
    second = ask(model, [HELLO, message.to_dict() | {"content": ""}, *results], tools=tools("search"))
    assert (second.choices[0].message.content, second.choices[0].message.reasoning_content) == ("found", "")
    assert second.usage.prompt_cache_hit_tokens == first.usage.prompt_tokens


def test_model_allows_more_with_thinking_off(model):
    model.default = finish("length")
    reply = ask(model, tools=tools("a"), tool_choice="required", extra_body={"thinking": {"type": "disabled"}})
    assert reply.choices[0].finish_reason == "length"
    assert "reasoning_content" not in reply.choices[0].message.to_dict()


def test_model_faults(model):
    release = threading.Event()
    model.script(error(429), stall(0.05), held(release, "late"), held(release, "late"))
    with pytest.raises(openai.RateLimitError):
        ask(model)
    with pytest.raises(json.JSONDecodeError):
        ask(model)
    with pytest.raises(openai.APITimeoutError):
        ask(model, timeout=0.3)
    release.set()
    assert ask(model).choices[0].message.content == "late"


@pytest.fixture
def weflow():
    with WeFlow() as weflow:
        weflow.add_group(GROUP, "Hikers")
        weflow.add_member(GROUP, "wxid_amy", "Amy")
        yield weflow


@pytest.fixture
def api(weflow):
    headers = {"Authorization": f"Bearer {weflow.token}"}
    with httpx2.Client(base_url=f"{weflow.url}/api/v1", headers=headers, trust_env=False) as client:
        yield client


def fetch(api, **params):
    return api.get("messages", params={"talker": GROUP, **params}).json()


def replayed(api, last_id=""):
    with api.stream("GET", "push/messages", headers={"Last-Event-ID": last_id}) as response:
        lines = list(iter(response.iter_lines().__next__, ": ping"))
    assert lines[0] == "event: ready"
    return [json.loads(line.removeprefix("data: "))["content"] for line in lines[2:] if line.startswith("data: ")]


def test_weflow_errors(weflow, api):
    assert api.get("health", headers={"Authorization": ""}).status_code == 200
    assert api.get("nowhere", headers={"Authorization": ""}).status_code == 401
    assert [api.get(path).status_code for path in ("nowhere", "messages", "group-members")] == [404, 400, 400]
    weflow.push_enabled = weflow.database_ready = False
    assert [api.get(path).status_code for path in ("push/messages", "sessions")] == [403, 500]


def test_weflow_lists_chats_and_members(weflow, api):
    weflow.uncached_names.add(GROUP)
    assert api.get("sessions").json()["sessions"][0]["displayName"] == GROUP
    assert api.get("contacts", params={"keyword": "Hike"}).json()["contacts"][0]["displayName"] == "Hikers"
    assert api.get("group-members", params={"chatroomId": GROUP}).json()["members"][0]["nickname"] == "Amy"


def test_weflow_pages_newest_first(weflow, api):
    def page(**params):
        reply = fetch(api, **params)
        return "".join(row["content"] for row in reply["messages"]), reply["hasMore"]

    for second, text in enumerate("abcde"):
        weflow.say(GROUP, "wxid_amy", text, t=NOON + second)
    assert page(limit=2) == ("ed", True)
    assert page(start=NOON + 1, end=(NOON + 3) * 1000, offset=1) == ("cb", False)
    assert page(end="20260101") == ("", False)
    weflow.cut_next_page(1)
    assert page() == ("e", False)
    assert page(start=f"{NOON + 4}.0") == ("edcba", False)


def test_weflow_exports_media_when_asked_and_ready(weflow, api):
    row = weflow.picture(GROUP, "wxid_amy", b"pixels", ready=False)
    assert fetch(api, media=1)["media"]["count"] == 0
    weflow.finish_download(row)
    assert fetch(api)["media"]["count"] == fetch(api, media=1, image=0)["media"]["count"] == 0
    url = fetch(api, media=1)["messages"][0]["mediaUrl"]
    assert api.get(url).content == b"pixels"
    assert api.get(url.replace("@", "%40")).status_code == 404


def test_weflow_quotes_and_recalls(weflow, api):
    row = weflow.say(GROUP, "wxid_amy", "a < b")
    reply = weflow.quote(GROUP, ACCOUNT, "why?", row)
    assert ElementTree.fromstring(reply["rawContent"]).findtext("appmsg/refermsg/content") == "a < b"
    weflow.recall(GROUP, row, blame=reply)
    notice = fetch(api)["messages"][1]
    assert (notice["serverId"], notice["localType"]) == (row["serverId"], 10000)
    assert reply["serverId"] in replayed(api)[-1]


def test_weflow_replays_until_it_restarts(weflow, api):
    weflow.say(GROUP, "wxid_amy", "first")
    weflow.say(GROUP, ACCOUNT, "own")
    weflow.say(GROUP, "wxid_amy", "08:30 sharp")
    assert replayed(api) == ["first", "30 sharp"]
    assert replayed(api, "1") == ["30 sharp"]
    weflow.stop()
    weflow.say(GROUP, "wxid_amy", "unheard")
    with pytest.raises(httpx2.TransportError):
        api.get("health", timeout=0.3)
    weflow.start()
    weflow.say(GROUP, "wxid_amy", "again")
    assert (replayed(api), replayed(api, "2")) == (["again"], [])
    deadline = time.monotonic() + 5
    while weflow.subscribed:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("fault", [WeFlow.drop_streams, WeFlow.stop])
def test_weflow_pushes_until_the_stream_breaks(weflow, api, fault):
    with api.stream("GET", "push/messages") as response:
        lines = response.iter_lines()
        assert weflow.subscribed
        weflow.say(GROUP, "wxid_amy", "live")
        assert "event: message.new" in lines
        fault(weflow)
        assert not weflow.subscribed
        with pytest.raises((httpx2.RemoteProtocolError, httpx2.ReadError)):
            list(lines)
