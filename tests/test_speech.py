"""Voice notes. These need the `speech` extra, and some a real model: see docs/media.md."""

import io
import os
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest

from media_files import blank, bring_in, picture_row, transcripts, voice_row
from standins.server import Server
from wechat_oracle.service.settings import load_settings
from wechat_oracle.service.storage import archive_for_reading
from wechat_oracle.service.transcribing import media_backlog

av, pysilk = pytest.importorskip("av"), pytest.importorskip("pysilk")

MODEL = os.environ.get("WHISPER_TEST_MODEL")
needs_a_model = pytest.mark.skipif(not MODEL, reason="WHISPER_TEST_MODEL does not name a model's folder")
RATE = 24_000


class ClosedHub(Server):
    """A model hub that refuses everything."""

    def __init__(self):
        super().__init__()
        self.asked = []

    def answer(self, exchange):
        self.asked.append(exchange.path)
        exchange.send_json(403, {"error": "Forbidden"})


@pytest.fixture
def hub(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    with ClosedHub() as server:
        Path(".env").write_text(f"HF_ENDPOINT=http://127.0.0.1:{server.port}\nHF_HOME=hub\n", encoding="utf-8")
        yield server


def problems():
    with archive_for_reading(settings := load_settings()) as archive:
        return media_backlog(settings, archive).problems


def as_wav(samples, rate=RATE):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


def as_mp3(samples):
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = RATE
    with av.open(buffer := io.BytesIO(), "w", "mp3") as file:
        stream = file.add_stream("mp3", RATE, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def as_silk(samples, tencent=True):
    pysilk.encode(io.BytesIO(samples.tobytes()), buffer := io.BytesIO(), RATE, RATE, tencent=tencent)
    return buffer.getvalue()


def spoken(text, voice):
    subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", "said.wav", text], check=True)
    with wave.open("said.wav") as file:
        samples, rate = np.frombuffer(file.readframes(file.getnframes()), np.int16), file.getframerate()
    return np.interp(np.arange(0, len(samples), rate / RATE), np.arange(len(samples)), samples).astype(np.int16)


def decoded(data):
    from wechat_oracle.media import audio

    Path("note").write_bytes(data)
    return audio.decode(Path("note"))


@pytest.mark.parametrize("encode", [as_wav, as_mp3, as_silk, lambda samples: as_silk(samples, tencent=False)])
def test_each_format_gives_the_same_tone(encode):
    samples = decoded(encode((8000 * np.sin(np.arange(2 * RATE) * 2 * np.pi * 440 / RATE)).astype(np.int16)))

    seconds = len(samples) / 16_000
    assert seconds == pytest.approx(2, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() / seconds == pytest.approx(440, abs=2)


def test_an_overlong_recording_is_refused():
    with pytest.raises(ValueError, match="longer than 10 minutes"):
        decoded(as_wav(np.zeros(11 * 60 * 1000, np.int16), rate=1000))


def test_a_playlist_that_poses_as_a_voice_note_is_not_followed():
    Path("other.wav").write_bytes(as_wav(np.zeros(RATE, np.int16)))

    with pytest.raises(av.FFmpegError):
        decoded(b"ffconcat version 1.0\nfile other.wav\n")


def test_the_model_is_fetched_only_for_a_voice_note_and_a_failure_marks_nothing(cli, hub):
    bring_in(cli, picture_row(blank(100)))
    assert (cli("worker", "mm", "--once").code, hub.asked) == (0, [])
    bring_in(cli, voice_row(as_wav(np.zeros(RATE, np.int16))))
    assert "yet to fetch the speech model small" in problems()[0]

    result = cli("worker", "mm", "--once")

    assert (result.code, transcripts()) == (1, ["", None])
    assert any("faster-whisper-small" in path for path in hub.asked)
    assert "Cannot download the speech model small" in problems()[0]
    assert "HF_ENDPOINT" in problems()[0]
    assert problems()[0] in result.err


@pytest.mark.parametrize("model", ["./nowhere", "damaged", "smal"])
def test_a_wrong_model_is_named_and_marks_nothing(cli, configure, hub, model):
    Path("damaged").mkdir()
    Path("damaged/model.bin").write_bytes(b"\x06")
    configure(whisper_model=model)
    bring_in(cli, voice_row(as_wav(np.zeros(RATE, np.int16))))

    assert (cli("worker", "mm", "--once").code, transcripts(), hub.asked) == (1, [None], [])
    assert model in problems()[0]
    assert "Set WO_WHISPER_MODEL" in problems()[0]


@needs_a_model
def test_speech_in_each_format_is_found_by_search(cli, configure, hub):
    configure(whisper_model=MODEL)
    samples = spoken("Hello everyone. We will meet at the train station tomorrow morning.", "en-us")
    bring_in(
        cli,
        voice_row(as_wav(samples)),
        voice_row(as_mp3(samples), "mp3"),
        voice_row(as_silk(samples), "silk"),
        voice_row(as_wav(np.zeros(3 * RATE, np.int16))),
        voice_row(b"not a recording"),
    )

    result = cli("worker", "mm", "--once")

    assert len(cli("search", "tomorrow morning", "--exact", "--json").json) == 3
    assert transcripts()[3:] == ["", ""]
    assert "1 media file(s) could not be read" in result.err
    assert hub.asked == []


@needs_a_model
def test_chinese_comes_out_simplified(cli, configure):
    configure(whisper_model=MODEL)
    pinyin = "ni3 hao3, wo3 men5 ming2 tian1 zao3 shang4 zai4 huo3 che1 zhan4 jian4 mian4"
    bring_in(cli, voice_row(as_wav(spoken(pinyin, "cmn-latn-pinyin"))))

    assert cli("worker", "mm", "--once").code == 0
    assert "我们明天早上" in transcripts()[0]
