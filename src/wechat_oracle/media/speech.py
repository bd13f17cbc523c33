"""The words in a voice note, by faster-whisper."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps
from opencc import OpenCC

from wechat_oracle.errors import UserError
from wechat_oracle.media import audio
from wechat_oracle.media.engine import cause_of
from wechat_oracle.media.needs import HOW_TO_GET_A_MODEL, Needs

SURE = 0.7  # a short note is easily taken for another language, so below this it counts as Chinese


class Speech:
    def __init__(self, needs: Needs, note: Callable[[str], None]) -> None:
        self._simplify = OpenCC("t2s").convert
        get_speech_timestamps(np.zeros(audio.RATE, np.float32))  # loads on first use; a fault must show now
        self._model = _load_model(needs, note)

    def read(self, file: Path) -> str:
        samples = audio.decode(file)
        # Whisper makes up words for silence and noise.
        if not (samples.size and get_speech_timestamps(samples)):
            return ""
        transcribe = partial(self._model.transcribe, samples, vad_filter=True, condition_on_previous_text=False)
        segments, heard = transcribe()  # nothing is decoded until `segments` is read
        if heard.language != "zh" and heard.language_probability < SURE:
            segments, heard = transcribe(language="zh")
        text = " ".join(segment.text.strip() for segment in segments).strip()
        return self._simplify(text) if heard.language in ("zh", "yue") else text  # Japanese keeps its forms


def _load_model(needs: Needs, note: Callable[[str], None]) -> WhisperModel:
    load = partial(WhisperModel, needs.model, device="cpu", compute_type="int8", cpu_threads=1)
    try:
        return load(local_files_only=True)  # once it is here, the network is never asked again
    except Exception as error:
        if needs.model_is_folder or str(error).startswith("Invalid model size"):
            raise UserError(
                f"Cannot load the speech model {needs.model} ({cause_of(error)}). "
                "Set WO_WHISPER_MODEL to a name such as `small`, or to a model's folder."
            ) from error
    note(f"Downloading the speech model {needs.model}. This happens once, and may take minutes.")
    try:
        return load()
    except Exception as error:
        raise UserError(
            f"Cannot download the speech model {needs.model} ({cause_of(error)}). {HOW_TO_GET_A_MODEL}"
        ) from error
