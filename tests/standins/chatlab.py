"""A stand-in for a ChatLab Pull server that has only what the protocol requires, so no push."""

import json
import time
from collections import defaultdict
from urllib.parse import parse_qsl, urlsplit

from .server import Server


class ChatLab(Server):
    def __init__(self):
        super().__init__()
        self.token = "chatlab-test-token"
        self.page_size = 5
        self.as_lines = False
        self.rows = defaultdict(list)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/api"

    def say(self, chat, sender, text, t=None, **fields):
        row = {"sender": sender, "accountName": sender, "timestamp": int(t or time.time()), "type": 0, "content": text}
        self.rows[chat].append(row | fields)

    def answer(self, exchange):
        url = urlsplit(exchange.path)
        params, route = dict(parse_qsl(url.query)), url.path.split("/")[2:]
        if exchange.headers["Authorization"] != f"Bearer {self.token}":
            return exchange.send_json(401, {"error": "Unauthorized"})
        match route:
            case ["sessions"]:
                return exchange.send_json(200, self._sessions(int(params.get("cursor", 0))))
            case ["sessions", chat, "messages"]:
                page = self._messages(chat, int(params.get("since", 0)), int(params.get("offset", 0)))
                body = self._lines(page) if self.as_lines else json.dumps(page).encode()
                return exchange.send(200, body, "application/json")
        return exchange.send_json(404, {"error": "Not Found"})

    def _sessions(self, cursor):
        chats = list(self.rows)
        listed = [{"id": chat, "name": f"群{chat}", "type": "group"} for chat in chats[cursor : cursor + 1]]
        return {"sessions": listed, "page": {"hasMore": cursor + 1 < len(chats), "nextCursor": str(cursor + 1)}}

    def _messages(self, chat, since, offset):
        rows = sorted((row for row in self.rows[chat] if row["timestamp"] >= since), key=lambda row: row["timestamp"])
        page = rows[offset : offset + self.page_size]
        more = {"hasMore": True, "nextSince": page[-1]["timestamp"]} if len(rows) > offset + self.page_size else {}
        return {"meta": {"name": f"群{chat}", "type": "group"}, "messages": page, "sync": {"hasMore": False} | more}

    def _lines(self, page):
        header = {"_type": "header", "meta": page["meta"], "sync": page["sync"]}
        return "\n".join(map(json.dumps, [header, *({"_type": "message"} | row for row in page["messages"])])).encode()
