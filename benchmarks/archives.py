"""Archives of four shapes, to time the interfaces on."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measuring import timed
from PIL import Image

SEED = 11  # not the one that the headline figures use


def make_export(tools: Path, file: Path, messages: int, seed: int) -> None:
    options = ["--messages", str(messages), "--seed", str(seed), "--group", f"群{seed}"]
    subprocess.run([sys.executable, tools / "make_export.py", file, *options], check=True, capture_output=True)


def plain(tools: Path, folder: Path, *, groups: int, messages: int) -> None:
    for group in range(groups):
        make_export(tools, folder / f"{group}.json", messages, SEED + group)


def heavy(tools: Path, folder: Path) -> None:
    """100,000 messages: a fifth are different pictures with text, and a tenth are forwards of 30 lines."""
    make_export(tools, source := folder / "words", 100_000, SEED)
    rows = json.loads(source.read_bytes())["messages"]
    source.unlink()
    chance, texts = random.Random(SEED), [row["content"] for row in rows if row["localType"] == 1]
    (folder / "media").mkdir()

    def lines() -> Iterator[dict[str, object]]:
        for number, row in enumerate(rows, 1):
            line = {"group_id": "1@chatroom", "t": row["createTime"], "wx_msg_id": number, "type": "text"}
            line |= {"sender_wxid": row["senderUsername"], "sender_display": row["senderDisplayName"]}
            if number % 5 == 0:
                Image.frombytes("L", (100, 100), chance.randbytes(10_000)).save(folder / f"media/{number}.png")
                yield line | {"type": "image", "media_path": f"media/{number}.png", "transcript": chance.choice(texts)}
            elif number % 10 == 1:
                child = {"t": row["createTime"], "datatype": 1, "sender_display": "某人"}
                items = [child | {"seq": seq, "content": chance.choice(texts)} for seq in range(30)]
                yield line | {"type": "forward", "forwarded_items": items}
            else:
                yield line | {"content_text": chance.choice(texts)}

    with (folder / "chat.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines())


SHAPES: dict[str, Callable[[Path, Path], None]] = {
    "thousand": partial(plain, groups=1, messages=1000),
    "million": partial(plain, groups=1, messages=1_000_000),
    "ten-million": partial(plain, groups=200, messages=50_000),
    "media": heavy,
}


def build(tools: Path, folder: Path, shape: str) -> tuple[Path, tuple[float, float]]:
    """The data folder, and the seconds and MiB of its import."""
    exports, data = folder / f"{shape}-exports", folder / shape
    if not exports.exists():
        exports.mkdir(parents=True)
        SHAPES[shape](tools, exports)
    return data, timed(data, "ingest", "backfill", exports)
