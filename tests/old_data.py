"""Files as WeChat Oracle 0.1 writes them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import GROUP, GROUP_NAME, MAY_15

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE schema_meta (key TEXT PRIMARY KEY, value TEXT);
INSERT INTO schema_meta VALUES ('version', '1');
CREATE TABLE messages (
    msg_id INTEGER PRIMARY KEY, wx_msg_id TEXT, group_id TEXT, group_name TEXT, sender_wxid TEXT, sender_display TEXT,
    t INTEGER, type TEXT, content_text TEXT, media_path TEXT, reply_to_wx_msg_id TEXT, quote_text TEXT,
    transcript TEXT, source TEXT, status TEXT, dedupe_key TEXT UNIQUE, created_at INTEGER
);
CREATE TABLE forwarded_records (
    id INTEGER PRIMARY KEY, parent_msg_id INTEGER, seq INTEGER, sender_display TEXT, t INTEGER, datatype INTEGER,
    content TEXT, src_msg_id TEXT, media_path TEXT, UNIQUE (parent_msg_id, seq)
);
CREATE TABLE group_memory (group_id TEXT PRIMARY KEY, notes_text TEXT, size_chars, updated_at REAL, last_run_id);
CREATE TABLE persona_drift (group_id TEXT PRIMARY KEY, drift_text TEXT, updated_at REAL, last_run_id);
CREATE TABLE agent_lurk_state (group_id TEXT PRIMARY KEY, last_msg_id INTEGER, last_run_id, updated_at REAL);
"""


def line(text=None, **fields):
    return {
        "group_id": GROUP,
        "group_name": GROUP_NAME,
        "t": MAY_15,
        "type": "text",
        "sender_wxid": "wxid_lan",
        "sender_display": "林岚",
        "content_text": text,
    } | fields


def child(seq, content, datatype=1, **fields):
    known = {"sender_display": "老许", "t": MAY_15 - 99, "src_msg_id": None}
    return known | {"seq": seq, "content": content, "datatype": datatype} | fields


def write_file(path, content=b"picture"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def write_lines(lines, path="chat.jsonl"):
    return write_file(path, "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in lines).encode())


def insert(connection, table, **row):
    marks = ", ".join("?" * len(row))
    return connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]).lastrowid


def write_database(lines, path="old/wechat-oracle.db", then=""):
    """`then` is SQL to run once the messages are in."""
    path = write_file(path, b"")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA)
        for row in map(dict, lines):
            children = row.pop("forwarded_items", ())
            msg_id = insert(connection, "messages", **row)
            for one in children:
                insert(connection, "forwarded_records", parent_msg_id=msg_id, **one)
        connection.executescript(then)
    return path


def lines_of_export(path):
    """The rows that 0.1 makes of a WeFlow export: it calls every card a link, and drops what it does not know."""
    types = {1: "text", 3: "image", 34: "voice", 43: "video", 47: "sticker", 48: "text", 49: "link", 10000: "system"}
    types |= {19 << 32 | 49: "forward", 57 << 32 | 49: "quote"}
    export = json.loads(path.read_text(encoding="utf-8"))
    for row in export["messages"]:
        if name := types.get(row["localType"]) or types.get(row["localType"] & 0xFFFFFFFF):
            is_file = name in ("image", "voice", "video") and row["content"].startswith("../")
            yield line(
                {"image": "[图片缺失]", "voice": "[语音缺失]", "video": "[视频缺失]"}[name]
                if is_file
                else row["content"],
                group_id=export["session"]["wxid"],
                group_name=export["session"]["displayName"],
                wx_msg_id=row.get("platformMessageId", "0"),
                t=row["createTime"],
                type=name,
                sender_wxid=row["senderUsername"],
                sender_display=row["senderDisplayName"],
                reply_to_wx_msg_id=row.get("replyToMessageId"),
                quote_text=row.get("quotedContent"),
            )
