"""What an engine needs in order to start, checked without loading any of it."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

Extra = Literal["ocr", "speech"]

HOW_TO_GET_A_MODEL = (
    "If Hugging Face is out of reach, set HF_ENDPOINT to a mirror in .env, or WO_WHISPER_MODEL to a model's folder."
)
_MODULES: dict[Extra, tuple[str, ...]] = {
    "ocr": ("rapidocr", "onnxruntime"),
    "speech": ("faster_whisper", "pysilk", "opencc"),
}


class Needs(NamedTuple):
    extra: Extra
    model: str = ""  # a name or a folder. The OCR models come with their package

    @property
    def name(self) -> str:
        return f"{self.extra} {self.model}".strip()

    @property
    def model_is_folder(self) -> bool:
        return Path(self.model).is_absolute() or Path(self.model).is_dir() or self.model.startswith(".")

    def missing(self) -> str:
        """What is plainly absent, with the fix."""
        if not all(map(find_spec, _MODULES[self.extra])):
            return f"The `{self.extra}` extra is not installed. Run {self._install}."
        if self.model and self.model_is_folder and not Path(self.model, "model.bin").is_file():
            return f"There is no speech model in {self.model}. Set WO_WHISPER_MODEL to a folder with a model.bin."
        return ""

    def broken(self, cause: str) -> str:
        return f"The `{self.extra}` extra does not start ({cause}). Remove its packages, then run {self._install}."

    @property
    def _install(self) -> str:
        return f"`python scripts/install.py {self.extra}` in the program's folder"
