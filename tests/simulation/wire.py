"""The stand-ins, reached through memory instead of sockets, with more faults to switch on."""

import asyncio
import json
import re
from types import SimpleNamespace
from typing import NamedTuple

import httpx2

from standins import model, weflow


class Exchange:
    """What a stand-in expects of a request."""

    def __init__(self, request):
        self.command, self.path = request.method, request.url.raw_path.decode()
        self.headers, self.body = request.headers, request.content
        self.bearer = request.headers["Authorization"].removeprefix("Bearer ")

    def send(self, status, data, content_type):
        self.response = httpx2.Response(status, content=data, headers={"Content-Type": content_type})

    def send_json(self, status, value):
        self.send(status, json.dumps(value).encode(), "application/json")


class WeFlow(weflow.WeFlow):
    def __init__(self, chance):
        super().__init__()
        self.cuts_pages = self.jumbles = False
        self._chance = chance
        self.start()

    def start(self):
        self.stopped.clear()

    def stop(self):
        self.stopped.set()
        self.drop_streams()
        self._replay.clear()

    def drop_streams(self):
        while self._streams:
            self._streams.popitem()[1].put(None)

    async def serve(self, request):
        if self.stopped.is_set():
            raise httpx2.ConnectError("refused")
        self.answer(exchange := Exchange(request))
        await asyncio.get_running_loop().run_in_executor(None, int)  # the reply is on its way while others run
        return exchange.response

    def _list_messages(self, params):
        if self.cuts_pages and self._chance.random() < 0.7:
            self.cut_next_page(self._chance.randrange(4))
        status, reply = super()._list_messages(params)
        if self.jumbles and (rows := reply["messages"]):
            rows += self._chance.choices(rows, k=2)
            self._chance.shuffle(rows)
        return status, reply

    def _serve_stream(self, exchange, _last_id):
        frames = asyncio.Queue()
        for frame in [weflow.event_frame("ready", {}), *(frame for _, frame in self._replay)]:
            frames.put_nowait(frame)
        self._streams[frames] = SimpleNamespace(put=frames.put_nowait)

        async def stream():
            while frame := await frames.get():
                yield frame.encode() * (1 + self.jumbles)
            raise httpx2.ReadError("reset")

        exchange.send(200, stream(), "text/event-stream")


class Bill(NamedTuple):
    time: float  # by the machine's clock, which says what day it is
    group: str | None
    tokens: int


TOOL_USES = {
    "stay_silent": {},
    "search_group_messages": {"query": "地暖"},
    "schedule_followup": {"kind": "committed", "intent": "再看看", "reason": "答应了", "delay_seconds": 20},
}
NONSENSE = (
    "",
    "<think>让我想想",
    "/pause",
    "@所有人 **看这里** [99999]",
    "很长的话。" * 900,
    model.finish("length", "话说到一半“"),
    model.finish("aborted"),
    model.call("no_such_tool"),
    model.broken_call("search_group_messages", '{"query": '),
    model.call("search_group_messages", query=["\0"], limit=-1),
    model.raw({"choices": []}),
    model.raw([None]),
    model.error(400, "Content Exists Risk"),
    model.error(429),
    model.error(503),
)


class Model(model.Model):
    def __init__(self, clock, chance):
        super().__init__()
        self.hangs = self.raves = False
        self.bills = []
        self.default = self._improvise
        self._clock, self._chance = clock, chance

    async def serve(self, request):
        self.answer(exchange := Exchange(request))
        answered = asyncio.Event()
        if not self.hangs:
            self._clock.after(self._chance.expovariate(0.5), answered.set)
        await answered.wait()
        return exchange.response

    def _improvise(self, request):
        if self.raves:
            return self._chance.choice(NONSENSE)
        tool = self._chance.choice([*TOOL_USES, *[None] * 9])
        return model.call(tool, **TOOL_USES[tool]) if tool in request.tools else "好的。"

    def _usage(self, request, reply, reasoning):
        self._prompts.clear()  # nothing is cached, which is the dearest case
        usage = super()._usage(request, reply, reasoning)
        usage["completion_tokens"] = min(usage["completion_tokens"], request.body["max_tokens"])
        group = re.search(r"\bg(\d+)m\d+", request.text, re.ASCII)
        self.bills.append(
            Bill(self._clock.time(), group and group[1], usage["prompt_tokens"] + usage["completion_tokens"])
        )
        return usage
