"""Text on its way to OpenClaw, and on its way back."""

import re

SILENT = "[[SILENT]]"

# OpenClaw opens any local picture that a prompt names, whatever the agent's tools, and trusts what is between <<< >>>.
_WORD = re.compile(r"""[^\s"'`()\[\]\ufeff]+""")
_PATH_OPENING = re.compile(r"\A(?:\.{0,2}/|~|[a-z]:[\\/])", re.IGNORECASE)
_FILE_URL = re.compile(r"(?<=file):(?=//)", re.IGNORECASE)
_PICTURE_DOT = re.compile(r"\.(?=png|jpe?g|gif|webp|bmp|tif|hei[cf])", re.IGNORECASE)

# The gateway adds its own notices, always in English, to a reply's text, or sends them in its place.
_NO_WORDS = re.compile(r"^(?:No response from OpenClaw|The tool run finished).*", re.MULTILINE)
_FAILURE_OPENINGS = (
    r"⚠\ufe0f? (?:[^\n\u4e00-\u9fff]*$|.*\bfailed\b)",
    "Agent couldn't generate",
    "Agent run (?:failed|ended|aborted|blocked|timed out)",
    "Request timed out before",
    "LLM request (?:failed|rejected|timed out)",
    "Context overflow:",
    "The AI service (?:is|returned)",
)
_FAILURES = re.compile(f"^(?:{'|'.join(_FAILURE_OPENINGS)}).*", re.MULTILINE)
# What its own prompt teaches a model to write.
_DIRECTIVES = re.compile(
    r"\[\[\s*(?:reply_to|audio_as_voice)[^\[\]]*\]\]|\[embed [^\[\]]*\]|</?(?:details|summary)>|<!-- project:.*?-->"
    r"|^MEDIA:.*",
    re.MULTILINE,
)
_SILENCE = re.compile(r"\[\[SILENT\]\]|(?<![A-Za-z_])(?:NO_REPLY|HEARTBEAT_OK)(?![A-Za-z_])")


def as_data(text: str) -> str:
    """The same words, with nothing left that OpenClaw would act on."""

    def harmless(word: re.Match[str]) -> str:
        return _PICTURE_DOT.sub("．", word[0]) if _PATH_OPENING.match(word[0]) else word[0]

    return _FILE_URL.sub("：", _WORD.sub(harmless, text)).replace("<<<", "＜＜＜")


def models_words(text: str) -> str:
    """A reply without what OpenClaw put there. One that only declines to speak becomes `SILENT`."""
    text = _FAILURES.sub("", _NO_WORDS.sub("", _DIRECTIVES.sub("", text)))
    words = _SILENCE.sub("", text).strip()
    return SILENT if SILENT in text or (_SILENCE.search(text) and not re.search(r"\w", words)) else words


def reports_failure(text: str) -> bool:
    return bool(_FAILURES.search(text))
