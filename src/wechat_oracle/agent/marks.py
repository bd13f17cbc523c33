"""Finding the ids that a model cites, such as [123], among the other things that brackets hold."""

import re
from collections.abc import Container

_ID = r"(?:[#^]|f:|(?:msg_?)?id[:：= ]*|(?:消息|编号)[:： ]*)?\d+"
MARK = rf"[\[【［]\s*{_ID}(?:\s*[-~,，、;；]\s*{_ID})*\s*[\]】］]"

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_VARIABLE = re.compile(r"[a-z]|.*_.*|arr|array|list|nums|items|args|argv|data|dp")
_CLAUSE_ENDS = re.compile(r" *(?:[。，；！？、.,;!?)）\n]|\Z)")
# After these the sentence still lacks its object, so the brackets are part of it.
_WANTS_A_VALUE = re.compile(
    r"(?:\A|\n|[=:：是为成如把将在(\[→]|\],|得到|返回|输出|列表|数组|区间"
    r"|\b(?:is|are|returns?|gives?|list|array|of|to|get)) *\Z"
)
_NAMES_A_SOURCE = re.compile(r"(?:来源|出处|依据|参考|记录|sources?)[是为]?[:：]? *\Z", re.IGNORECASE)


def numbers_in(marks: str) -> list[int]:
    return [int(digits[:19]) for digits in re.findall(r"\d+", marks)]


def is_citation(match: re.Match[str], shown: Container[int], question: str) -> bool:
    """Whether a run of marks, the match's group `marks`, cites messages rather than being a list or a subscript."""
    marks, (start, end) = match["marks"], match.span("marks")
    before, numbers = match.string[max(0, start - 30) : start], numbers_in(marks)
    if re.search(r"[^\d\s\[\],，-]", marks) or _NAMES_A_SOURCE.search(before):
        return True
    known, ends_clause = any(number in shown for number in numbers), bool(_CLAUSE_ENDS.match(match.string, end))
    word, is_list = _WORD.search(before), bool(re.search("[,，-]", marks))
    if 0 in numbers:  # which is no message's id
        return False
    if (word or is_list) and _bare(f"{word[0] if word else ''}{marks}") in _bare(question):
        return False
    if word:
        return not _VARIABLE.fullmatch(word[0]) and ((known and ends_clause) or max(numbers) >= 10)
    if is_list:
        counting = len(numbers) >= 3 and max(numbers) < 10
        trails_a_claim = ends_clause or (known and not before.endswith(" "))
        return trails_a_claim and not counting and not _WANTS_A_VALUE.search(before)
    return not before.rstrip().endswith("=")


def _bare(text: str) -> str:
    return "".join(text.split()).replace("，", ",")
