"""Search quality on labelled conversations, in percent.

Each folder in EVALS_FOLDER is one set: `messages.jsonl` has {id, chat, sender, t, text, reply_to?} and
`queries.jsonl` has {chat, query, evidence, kind}. The sets are imported as WeFlow exports and searched through the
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


def export_row(message: dict, quoted: dict | None, snippets: bool) -> dict:
    row = {
        "createTime": message["t"],
        "localType": 1,
        "content": message["text"],
        "senderUsername": f"wxid_{message['sender'].encode().hex()}",
        "senderDisplayName": message["sender"],
        "platformMessageId": str(FIRST_ID + message["id"]),
    }
    if quoted:
        row |= {"localType": QUOTE, "replyToMessageId": str(FIRST_ID + quoted["id"])}
    if quoted and snippets:
        row |= {"quotedContent": quoted["text"], "quotedSender": quoted["sender"]}
        row["content"] += f"[引用 {quoted['sender']}：{quoted['text']}]"
    return row


def build_archive(messages: list[dict], folder: Path, snippets: bool) -> Path:
    by_id, chats = {message["id"]: message for message in messages}, defaultdict(list)
    for message in messages:
        chats[message["chat"]].append(export_row(message, by_id.get(message.get("reply_to")), snippets))
    for chat, rows in chats.items():
        export = {"weflow": {}, "session": {"wxid": f"{chat}@chatroom", "displayName": chat}, "messages": rows}
        (folder / f"{chat}.json").write_text(json.dumps(export, ensure_ascii=False, indent=2), encoding="utf-8")
    path = folder / "archive.db"
    subprocess.run(
        [sys.executable, "-m", "wechat_oracle", "ingest", "backfill", folder],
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


def measure(evals: Path, snippets: bool = True) -> dict[str, dict[str, float]]:
    ranks = defaultdict(list)
    for source in sorted(path.parent for path in evals.glob("*/queries.jsonl")):
        with TemporaryDirectory() as folder:
            path = build_archive(read_lines(source / "messages.jsonl"), Path(folder), snippets)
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
    parser.add_argument("--no-snippets", action="store_true", help="give quotes an id but not the quoted words")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    figures = measure(arguments.evals, snippets=not arguments.no_snippets)
    if arguments.json:
        print(json.dumps(figures))
        return
    print(" " * 22, *(f"{name:>8}" for name in figures))
    for column in figures["hit@10"]:
        print(f"{column:22}", *(f"{shares[column]:8.1f}" for shares in figures.values()))


if __name__ == "__main__":
    main()
