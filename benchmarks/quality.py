"""Search quality on labelled conversations, in percent.

Each folder in EVALS_FOLDER is one set: `messages.jsonl` has {id, chat, sender, t, text, reply_to?} and
`queries.jsonl` has {chat, query, evidence, kind}. The sets are imported by the command and searched through the
Python API.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import wechat_oracle

DEPTH = 150  # about as many results as /find gives its model
SPLIT_BY_KIND = {"zh-chat", "zh-threads"}
FIRST_ID = 10**18
QUOTE = 244813135921


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def weflow_row(message: dict, quoted: dict | None) -> dict:
    row = {
        "createTime": message["t"],
        "localType": 1,
        "content": message["text"],
        "senderUsername": f"wxid_{message['sender'].encode().hex()}",
        "senderDisplayName": message["sender"],
        "platformMessageId": str(FIRST_ID + message["id"]),
    }
    if quoted:
        row |= {
            "localType": QUOTE,
            "content": f"{message['text']}[引用 {quoted['sender']}：{quoted['text']}]",
            "replyToMessageId": str(FIRST_ID + quoted["id"]),
            "quotedContent": quoted["text"],
            "quotedSender": quoted["sender"],
        }
    return row


def write_weflow(messages: list[dict], folder: Path) -> None:
    by_id, chats = {message["id"]: message for message in messages}, defaultdict(list)
    for message in messages:
        chats[message["chat"]].append(weflow_row(message, by_id.get(message.get("reply_to"))))
    for chat, rows in chats.items():
        export = {"weflow": {}, "session": {"wxid": f"{chat}@chatroom", "displayName": chat}, "messages": rows}
        (folder / f"{chat}.json").write_text(json.dumps(export, ensure_ascii=False, indent=2), encoding="utf-8")


def write_jsonl(messages: list[dict], folder: Path) -> None:
    """The barest form: senders have no id, and quotes do not carry the quoted words."""
    with (folder / "messages.jsonl").open("w", encoding="utf-8") as file:
        for message in messages:
            row = {
                "group_id": f"{message['chat']}@chatroom",
                "t": message["t"],
                "type": "text",
                "wx_msg_id": str(FIRST_ID + message["id"]),
                "sender_display": message["sender"],
                "content_text": message["text"],
            }
            if "reply_to" in message:
                row |= {"type": "quote", "reply_to_wx_msg_id": str(FIRST_ID + message["reply_to"])}
            print(json.dumps(row), file=file)


WRITERS = {"weflow": write_weflow, "jsonl": write_jsonl}


def build_archive(messages: list[dict], folder: Path, form: str) -> Path:
    WRITERS[form](messages, folder)
    path = folder / "archive.db"
    subprocess.run(
        [sys.executable, "-m", "wechat_oracle", "ingest", "backfill", "--format", form, *folder.iterdir()],
        env=os.environ | {"WO_DB_PATH": str(path), "WO_DATA_DIR": str(folder)},
        cwd=folder,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return path


def first_evidence(archive, query: dict) -> int:
    """How many results come before the first that is evidence."""
    evidence = {str(FIRST_ID + number) for number in query["evidence"]}
    hits = archive.search(query["query"], group=f"{query['chat']}@chatroom", limit=DEPTH)
    return next((rank for rank, hit in enumerate(hits) if hit.message.wx_msg_id in evidence), DEPTH)


def measure(evals: Path, form: str = "weflow") -> dict[str, dict[str, float]]:
    ranks = defaultdict(list)
    for source in sorted(path.parent for path in evals.glob("*/queries.jsonl")):
        with TemporaryDirectory() as folder:
            path = build_archive(read_lines(source / "messages.jsonl"), Path(folder), form)
            with wechat_oracle.open_archive(path, timezone="UTC") as archive:
                for query in read_lines(source / "queries.jsonl"):
                    column = f"{source.name} {query['kind']}" if source.name in SPLIT_BY_KIND else source.name
                    ranks[column].append(first_evidence(archive, query))
    if not ranks:
        sys.exit(f"There is no folder with a queries.jsonl in {evals}.")
    figures = {}
    for depth in (10, DEPTH):
        shares = {column: 100 * mean(rank < depth for rank in ranks[column]) for column in sorted(ranks)}
        shares["mean"] = mean(shares.values())
        figures[f"hit@{depth}"] = {column: round(share, 1) for column, share in shares.items()}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evals", metavar="EVALS_FOLDER", type=Path)
    parser.add_argument("--format", choices=WRITERS, default="weflow", help="how the sets are imported")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    figures = measure(arguments.evals, arguments.format)
    if arguments.json:
        print(json.dumps(figures))
        return
    print(" " * 22, *(f"{name:>8}" for name in figures))
    for column in figures["hit@10"]:
        print(f"{column:22}", *(f"{shares[column]:8.1f}" for shares in figures.values()))


if __name__ == "__main__":
    main()
