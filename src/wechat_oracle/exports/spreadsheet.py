"""CSV that a spreadsheet shows as it is: it runs no formula and rewrites no number."""

import csv
import re
from collections.abc import Iterator

from wechat_oracle.archive.listing import Listing
from wechat_oracle.chat.wording import Wording
from wechat_oracle.exports.destination import Destination
from wechat_oracle.exports.text import full_text, mark

COLUMNS = ("time", "sender", "sender_id", "kind", "hidden", "wx_msg_id", "reply_to", "quote_name", "quote_text", "text")

# Excel's cells hold 32,767 UTF-16 units, and it reads any excess as a new row.
_CELL_CHARACTERS = 16_000
_FORMULA = r"[\t\r\n]|[\s\ufeff\u200b]*[-+=@－＋＝＠']"
_NUMBER_OR_DATE = r"\s*[(.¥￥$]?\d[\d\s.,:：/%eE+)年月日时分秒-]*\Z"
_INTERPRETED = re.compile(f"{_FORMULA}|{_NUMBER_OR_DATE}")


def write(listing: Listing, destination: Destination, wording: Wording) -> Iterator[None]:
    destination.file.write("\ufeff")  # without it, Chinese Excel reads the file as GBK
    rows = csv.writer(destination.file, quoting=csv.QUOTE_ALL)
    rows.writerow(COLUMNS)
    for message, *_ in listing:
        text = full_text(message, wording)
        cells = [
            *(message.sender, message.member.id if message.member else "", message.kind, mark(message, wording)),
            *(message.wx_msg_id or "", message.reply_to or "", message.quote_name, message.quote_text),
            *(text[start : start + _CELL_CHARACTERS] for start in range(0, len(text) or 1, _CELL_CHARACTERS)),
        ]
        rows.writerow([f"{wording.moment(message.t):%Y-%m-%d %H:%M:%S}", *map(_as_text, cells)])
        yield


def _as_text(cell: str) -> str:
    cell = cell[:_CELL_CHARACTERS].replace("\0", "")
    return f"'{cell}" if _INTERPRETED.match(cell) else cell
