"""A stand-in for WeFlow's HTTP API, with the real server's quirks and some faults to switch on."""

import hashlib
import itertools
import json
import re
import select
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from .server import Server, hang_up

ACCOUNT = "wxid_account"
API = "/api/v1/"
EXPORT_PATH = r"C:\WeFlow\api-media"
APP, NOTICE, QUOTE = 49, 10000, 57 << 32 | 49
RECALLED = "撤回了一条消息"
MEDIA_KINDS = {  # localType, display text, XML element, exported file
    "image": (3, "[图片]", 'img md5="{md5}"', "images/{md5}.jpg"),
    "voice": (34, "[语音]", 'voicemsg voicelength="1000"', "voices/voice_{localId}.wav"),
    "video": (43, "[视频]", 'videomsg md5="{md5}"', "videos/{md5}.mp4"),
    "emoji": (47, "[表情]", 'emoji md5="{md5}"', "emojis/{md5}.gif"),
}
PARSED_LABELS = {"[语音]": "[语音消息]", "[表情]": "[动画表情]"}


@dataclass
class Attachment:
    kind: str
    path: str
    data: bytes
    ready: bool


class WeFlow(Server):
    def __init__(self):
        super().__init__()
        self.token = "weflow-test-token"
        self.push_enabled = True
        self.database_ready = True
        self.uncached_names = set()
        self.requests = []
        self._contacts = {}
        self._members = defaultdict(dict)
        self._rows = defaultdict(list)
        self._attachments = {}  # by id(row): a test may override any key of the row itself
        self._exported = {}
        self._local_ids = itertools.count(1)
        self._next_page_cut = None
        self._replay = deque(maxlen=1000)
        self._streams = {}
        self._lock = threading.RLock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def subscribed(self):
        return bool(self._streams)

    # What happens in WeChat

    def add_group(self, group_id, name, remark=""):
        with self._lock:
            self._contacts[group_id] = {"nickname": name, "remark": remark, "type": "group"}

    def rename_group(self, group_id, name):
        self._contacts[group_id]["nickname"] = name

    def add_private_chat(self, wxid, name):
        with self._lock:
            self._contacts[wxid] = {"nickname": name, "remark": "", "type": "friend"}

    def add_member(self, group_id, wxid, nickname, group_nickname="", remark=""):
        names = {"displayName": remark or nickname, "nickname": nickname, "groupNickname": group_nickname}
        rest = {"remark": remark, "alias": "", "isOwner": False, "isFriend": bool(remark), "messageCount": 0}
        with self._lock:
            self._members[group_id][wxid] = {"wxid": wxid, **names, **rest}

    def say(self, group_id, sender, text, *, t=None, push=True, **fields):
        local_id = next(self._local_ids)
        t = int(time.time() if t is None else t)
        raw = sender_prefix(group_id, sender) + text
        row = {
            "localId": local_id,
            "serverId": str(7_000_000_000_000_000_000 + local_id),  # too long to survive a float
            "localType": 1,
            "createTime": t,
            "sortSeq": t * 1000,
            "isSend": int(sender == ACCOUNT),
            "senderUsername": sender,
            "content": cut_leading_word(raw),
            "rawContent": raw,
            "parsedContent": "",
        } | fields
        with self._lock:
            self._rows[group_id].append(row)
            if push:  # WeFlow takes any text with the words of a revoke notice for one
                event = "message.revoke" if RECALLED in text else "message.new"
                self._push(event, group_id, row, content=row["content"] and cut_leading_word(row["content"]))
        return row

    def quote(self, group_id, sender, text, target_row, **options):
        target_id, author = target_row["serverId"], target_row["senderUsername"] or ""
        name = self._shown_name(group_id, author)
        reference = elements(
            type=target_row["localType"] & 0xFFFFFFFF,
            svrid=target_id,
            fromusr=group_id,
            chatusr=author,
            displayname=name,
            content=stored_text(target_row),
            createtime=target_row["createTime"],
        )
        app = f"<appmsg>{elements(title=text, type=57)}<refermsg>{reference}</refermsg></appmsg>"
        xml = f'<?xml version="1.0"?>\n<msg>{app}{elements(fromusername=sender)}</msg>'
        snippet = " ".join((target_row["content"] or "").split())
        fields = {
            "localType": QUOTE,
            "rawContent": sender_prefix(group_id, sender) + xml,
            "replyToMessageId": target_id,
            "quote": {"platformMessageId": target_id, "sender": author, "accountName": name, "content": snippet},
        }
        return self.say(group_id, sender, text, **fields | options)

    def picture(self, group_id, sender, data, *, ready=True, kind="image", **options):
        local_type, label, element, file = MEDIA_KINDS[kind]
        md5 = hashlib.md5(data).hexdigest()
        raw = f"{sender_prefix(group_id, sender)}<msg><{element.format(md5=md5)} /></msg>"
        with self._lock:  # no fetch may see the row without its attachment
            row = self.say(group_id, sender, label, **{"localType": local_type, "rawContent": raw} | options)
            self._attachments[id(row)] = Attachment(kind, f"{group_id}/{file.format(md5=md5, **row)}", data, ready)
        return row

    def finish_download(self, row):
        self._attachments[id(row)].ready = True

    def recall(self, group_id, row, *, push=True, blame=None):
        named = blame or row
        announcement = f"对方{RECALLED}（rawid：{named['serverId']}） 内容为“{named['content']}”"
        notice = f'"{self._shown_name(group_id, row["senderUsername"])}" {RECALLED}'
        xml = f'<sysmsg type="revokemsg"><revokemsg>{elements(content=notice, revoketime=0)}</revokemsg></sysmsg>'
        with self._lock:
            self._attachments.pop(id(row), None)
            for key in ("quote", "replyToMessageId"):
                row.pop(key, None)
            row.update(localType=NOTICE, content=notice, rawContent=f'<?xml version="1.0"?>{xml}')
            if push:
                self._push("message.revoke", group_id, row, content=announcement, rawid=named["serverId"])

    def load(self, group_id, rows):
        with self._lock:
            self._rows[group_id].extend(rows)

    # Faults

    def stop(self):
        super().stop()
        with self._lock:
            self.drop_streams()
            self._replay.clear()

    def drop_streams(self):
        with self._lock:
            while self._streams:
                hang_up(self._streams.popitem()[0])

    def cut_next_page(self, keep):
        self._next_page_cut = keep

    # The API

    def answer(self, exchange):
        path, _, query = exchange.path.partition("?")  # never percent-decoded, so %40 for @ finds nothing
        params = json.loads(exchange.body or "{}") | dict(parse_qsl(query))
        self.requests.append((path, params))
        route = path.removeprefix(API)
        if route in ("/health", "health"):
            exchange.send_json(200, {"status": "ok"})
        elif not self.token or self.token not in (exchange.bearer, params.get("access_token")):
            exchange.send_json(401, {"error": "Unauthorized: Invalid or missing access_token"})
        elif route == "push/messages":
            self._serve_stream(exchange, exchange.headers.get("Last-Event-ID") or params.get("lastEventId"))
        elif route.startswith("media/"):
            self._serve_file(exchange, route.removeprefix("media/"))
        else:
            exchange.send_json(*self._query(route, params))

    def _query(self, route, params):
        endpoints = {
            "sessions": self._list_sessions,
            "contacts": self._list_contacts,
            "group-members": self._list_members,
            "messages": self._list_messages,
        }
        if route not in endpoints:
            return 404, {"error": "Not Found"}
        if not self.database_ready:
            return 500, {"error": "WCDB 未连接"}
        with self._lock:
            return endpoints[route](params)

    def _list_sessions(self, params):
        sessions = [
            {
                "username": chat,
                "displayName": chat if chat in self.uncached_names else self._chat_name(chat),
                "type": 0,
                "sessionType": "group" if is_group(chat) else "private",
                "lastTimestamp": max((row["createTime"] for row in self._rows[chat]), default=0),
                "unreadCount": 0,
            }
            for chat in self._contacts
        ]
        sessions.sort(key=lambda session: -session["lastTimestamp"])
        return listing("sessions", search(sessions, params))

    def _list_contacts(self, params):
        contacts = [
            {"username": chat, "displayName": self._chat_name(chat)} | {k: v for k, v in contact.items() if v}
            for chat, contact in self._contacts.items()
        ]
        return listing("contacts", search(contacts, params))

    def _list_members(self, params):
        if not (group_id := params.get("chatroomId") or params.get("talker")):
            return 400, {"error": "Missing chatroomId"}
        members = list(self._members[group_id].values())
        return listing("members", members, chatroomId=group_id, fromCache=False, updatedAt=int(time.time() * 1000))

    def _list_messages(self, params):
        if not (talker := params.get("talker")):
            return 400, {"error": "Missing required parameter: talker"}
        start = time_bound(params.get("start"), "000000") or 0
        end = time_bound(params.get("end"), "235959") or float("inf")
        rows = [row for row in self._rows[talker] if start <= row["createTime"] <= end]
        rows.sort(key=lambda row: (row["createTime"], row["sortSeq"], row["localId"]), reverse=True)
        offset = max(0, number(params.get("offset"), 0))
        page = rows[offset : offset + page_size(params)]
        has_more = offset + len(page) < len(rows)
        if self._next_page_cut is not None:
            page, has_more, self._next_page_cut = page[: self._next_page_cut], False, None
        with_media = switch(params.get("media"), False)
        messages = [self._parsed(row, params) if with_media else unparsed(row) for row in page]
        media = {"enabled": with_media, "exportPath": EXPORT_PATH, "count": sum("mediaUrl" in m for m in messages)}
        return listing("messages", messages, talker=talker, hasMore=has_more, media=media)

    def _parsed(self, row, params):
        file = self._attachments.get(id(row))
        content = PARSED_LABELS.get(row["content"], row["content"]) if file else row["content"]
        message = row | {"content": content, "parsedContent": content}
        if file and file.ready and switch(params.get(file.kind), True):
            self._exported.setdefault(file.path, file.data)
            message |= {
                "mediaType": file.kind,
                "mediaFileName": file.path.rpartition("/")[2],
                "mediaUrl": f"{self.url}{API}media/{file.path}",
                "mediaLocalPath": "\\".join([EXPORT_PATH, *file.path.split("/")]),
            }
        return message

    def _serve_file(self, exchange, path):
        if ".." in path.split("/"):
            exchange.send_json(403, {"error": "Forbidden"})
        elif path in self._exported:
            exchange.send(200, self._exported[path], "application/octet-stream")
        else:
            exchange.send_json(404, {"error": "Media not found"})

    def _chat_name(self, chat):
        contact = self._contacts.get(chat, {})
        return contact.get("remark") or contact.get("nickname") or chat

    def _shown_name(self, group_id, wxid):
        with self._lock:
            member = self._members[group_id].get(wxid, {})
        return member.get("groupNickname") or member.get("displayName") or self._chat_name(wxid) or "未知发送者"

    # The push stream

    def _push(self, event, chat, row, **fields):
        if row["isSend"] or self.stopped.is_set() or not self.push_enabled:
            return
        payload = {
            "event": event,
            "sessionId": chat,
            "sessionType": "group" if is_group(chat) else "other",
            "rawid": row["serverId"],
            **({"groupName": self._chat_name(chat)} if is_group(chat) else {}),
            "sourceName": self._shown_name(chat, row["senderUsername"]),
            "timestamp": row["createTime"],
        } | fields
        event_id = self._replay[-1][0] + 1 if self._replay else 1
        frame = f"id: {event_id}\n{event_frame(event, payload)}"
        self._replay.append((event_id, frame))
        for outbox in self._streams.values():
            outbox.put(frame)

    def _serve_stream(self, exchange, last_id):
        if not self.push_enabled:
            exchange.send_json(403, {"error": "Message push is disabled"})
            return
        outbox = SimpleQueue()
        outbox.put(event_frame("ready", {"success": True, "stream": f"{self.url}{API}push/messages"}))
        with self._lock:
            for event_id, frame in self._replay:
                if event_id > number(last_id, 0):
                    outbox.put(frame)
            outbox.put(": ping\n\n")  # at once, since no test waits the real 25 seconds
            self._streams[exchange.connection] = outbox
        try:
            exchange.stream(self._frames(exchange.connection, outbox), "text/event-stream; charset=utf-8")
        finally:
            with self._lock:
                self._streams.pop(exchange.connection, None)

    def _frames(self, connection, outbox):
        # A subscriber sends nothing, so its socket turns readable only when it has left.
        while connection in self._streams and not select.select([connection], [], [], 0)[0]:
            with suppress(Empty):
                yield outbox.get(timeout=0.02)


def is_group(chat):
    return chat.endswith("@chatroom")


def sender_prefix(chat, sender):
    return f"{sender}:\n" if is_group(chat) and sender and sender != ACCOUNT else ""


def stored_text(row):
    return row["rawContent"].removeprefix(f"{row['senderUsername']}:\n")


def cut_leading_word(text):
    """WeFlow's way to remove the sender prefix, which also eats the hour of `10:30`."""
    return re.sub(r"^[\w-]+:\s*", "", text, flags=re.ASCII)


def unparsed(row):
    """A row as it looks without `media=1`: cards and notices show their XML."""
    is_xml = row["localType"] & 0xFFFFFFFF in (APP, NOTICE) and row["localType"] != QUOTE
    message = {key: value for key, value in row.items() if not key.startswith("media")}
    return message | {"content": stored_text(row) if is_xml else row["content"], "parsedContent": ""}


def elements(**values):
    return "".join(f"<{tag}>{escape(str(value))}</{tag}>" for tag, value in values.items())


def event_frame(event, payload):
    return f"event: {event}\ndata: {json.dumps(payload, ensure_ascii=False)}\n\n"


def listing(name, items, **fields):
    return 200, {"success": True, "count": len(items), **fields, name: items}


def search(chats, params):
    keyword = params.get("keyword", "").lower()
    names = ("username", "displayName", "nickname", "remark")
    return [chat for chat in chats if any(keyword in chat.get(name, "").lower() for name in names)][: page_size(params)]


# WeFlow rejects no parameter: what it cannot read falls back to the default.


def number(value, default):
    return int(value) if re.fullmatch(r"-?[0-9]+", str(value)) else default


def page_size(params):
    return min(max(number(params.get("limit"), 100), 1), 10_000)


def switch(value, default):
    word = str(value).lower()
    return word in ("1", "true", "yes", "on") or (default and word not in ("0", "false", "no", "off"))


def time_bound(value, time_of_day):
    if re.fullmatch(r"[0-9]{8}", str(value)):
        with suppress(ValueError):
            return datetime.strptime(f"{value}{time_of_day}", "%Y%m%d%H%M%S").astimezone().timestamp()
        return None
    moment = max(0, number(value, 0))
    return moment // 1000 if moment > 10**10 else moment
