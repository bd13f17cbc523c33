"""A message's file. It is asked for by message, so no address names a path."""

import io
import re
import wave
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from wechat_oracle.chat.content import Forwarded
from wechat_oracle.chat.message import Message
from wechat_oracle.chat.wording import one_line
from wechat_oracle.errors import RequestError
from wechat_oracle.web.formats import is_video, picture_type, sound_type
from wechat_oracle.web.visit import Visit

_INERT = {"Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads"}


def file(visit: Visit) -> Response:
    carrier = _carrier(visit)
    if not carrier.media or not (path := visit.settings.media_path / carrier.media.path).is_file():
        raise HTTPException(404)
    match carrier.kind:
        case "voice":
            if not (shown_as := sound_type(path)):
                return Response(_as_wav(path), media_type="audio/wav", headers=_INERT)
        case "video" if is_video(carrier.media):
            shown_as = "video/mp4"
        case "image" | "sticker" | "video":
            shown_as = picture_type(path)
        case _:
            shown_as = None
    if shown_as:
        return FileResponse(path, media_type=shown_as, headers=_INERT)
    name = re.sub(r'[\\/:*?"<>|]', "_", one_line(carrier.body))[-120:] if carrier.kind == "file" else ""
    return FileResponse(path, media_type="application/octet-stream", filename=name or path.name, headers=_INERT)


def _carrier(visit: Visit) -> Message | Forwarded:
    """The message, or the line of a forward, that the address names."""
    wanted = visit.request.path_params
    try:
        message = visit.messages(wanted["message"])[wanted["message"]]
        return message.children[wanted["line"]] if "line" in wanted else message
    except LookupError:
        raise HTTPException(404) from None


def _as_wav(path: Path) -> bytes:
    """No browser plays SILK, which is WeChat's own format."""
    try:
        from wechat_oracle.media.audio import RATE, decode

        samples = decode(path)
    except ImportError:
        raise RequestError(
            "Playing this format needs the `speech` extra. Run `python scripts/install.py speech`.",
            "播放这种格式需要语音组件，请运行 python scripts/install.py speech",
        ) from None
    except Exception as error:  # a decoder may raise anything for a damaged file
        raise RequestError(f"This voice note cannot be played: {error}.", "这条语音的文件已损坏，无法播放") from error
    with wave.open(result := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((samples * 32768).astype("<i2").tobytes())
    return result.getvalue()
