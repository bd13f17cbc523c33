"""A voice note as samples: SILK, which is WeChat's own format, WAV or MP3."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
import pysilk
from numpy.typing import NDArray

RATE = 16_000
MAX_MINUTES = 10  # WeChat stops a voice note at one


class _Samples(io.BytesIO):
    """16-bit mono. A small file can hold hours of sound, so the limit is on what comes out of it."""

    def write(self, data: Any, /) -> int:
        if self.tell() > MAX_MINUTES * 60 * RATE * 2:
            raise ValueError(f"it is longer than {MAX_MINUTES} minutes")
        return super().write(data)


def decode(path: Path) -> NDArray[np.float32]:
    samples = _Samples()
    with path.open("rb") as file:
        if b"#!SILK" in file.peek()[:7]:  # WeChat puts one byte before this, and often calls the file .amr
            pysilk.decode(file, samples, RATE)
        else:
            _decode_common(file, samples)
    return np.frombuffer(samples.getbuffer(), np.int16).astype(np.float32) / np.float32(32768)


def _decode_common(file: BinaryIO, samples: _Samples) -> None:
    resampler = av.AudioResampler("s16", "mono", RATE)
    # FFmpeg would also take a playlist, and open what it lists.
    with av.open(file, "r", container_options={"format_whitelist": "wav,mp3,amr,ogg,flac,aac,m4a"}) as container:
        for frame in container.decode(audio=0):
            for piece in resampler.resample(frame):
                samples.write(piece.to_ndarray())
