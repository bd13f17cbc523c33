"""Pictures, read by a vision model or else by their OCR text."""

import io
from pathlib import Path

import pytest
from PIL import Image

from asking import BOT, group_fixture, usage  # noqa: F401
from standins.model import Model, call, calls, error
from wechat_oracle.chat.content import MediaFile


@pytest.fixture
def vision(configure):
    with Model() as server:
        server.key = "sk-vision-test-91bc"
        configure(vision_endpoint=server.url, vision_api_key=server.key)
        yield server
    assert server.refusals == []


def drawn(size=(300, 200), mode="RGB", colour="red", kind="PNG", **options):
    file = io.BytesIO()
    Image.new(mode, size, colour).save(file, kind, **options)
    return file.getvalue()


def post_picture(group, data=None, **fields):
    data = data or drawn()
    folder = Path("data/media")
    folder.mkdir(exist_ok=True)
    name = f"{len(list(folder.iterdir()))}.jpg"
    (folder / name).write_bytes(data)
    return group.say("", kind="image", media=MediaFile(name, len(data)), **fields)


def read(group, model, msg_id, **arguments):
    model.script(call("read_image", msg_id=msg_id, **arguments), "好")
    result = group.ask()
    assert result.out == "好\n"
    return model.requests[-1].tool_results[0], result.err


def test_a_requested_picture_is_read_and_metered(group, model, vision):
    vision.script("停水通知\n[1] 周三停水")
    result, _ = read(group, model, post_picture(group), prompt="哪天停水")
    assert result.endswith("\n图片内容：停水通知 [1] 周三停水")
    [request] = vision.requests
    assert "哪天停水" in request.text
    assert "大家好" not in request.text
    assert (request.thinking, request.body["max_tokens"]) == (False, 800)
    assert [(each.format, each.size) for each in request.pictures] == [("JPEG", (300, 200))]
    assert not any(each.pictures for each in model.requests)
    assert [(row["purpose"], row["model"]) for row in usage()][1] == ("vision", "qwen3.7-flash")


def test_a_quoted_picture_is_read_unasked_and_may_be_quoted(group, model, vision):
    picture = post_picture(group)
    vision.script("周三全天停水")
    model.script(f"图上写着“周三全天停水”[{picture}]")
    assert group.tell_bot(f"@{BOT} 哪天", quoting=picture) == "图上写着“周三全天停水”（林岚 2025-05-15）"
    assert "周三全天停水" in model.requests[0].text


def test_without_a_vision_key_no_picture_leaves(group, model, vision, configure):
    configure(vision_api_key="")
    assert "识别出的文字：周三停水" in read(group, model, post_picture(group, transcript="周三停水"))[0]
    model.script("看不到")
    group.tell_bot(f"@{BOT} 这是什么", quoting=post_picture(group))
    assert "看不到这张图片" in model.requests[-1].text
    assert vision.requests == []
    assert not any(each.pictures for each in model.requests)


@pytest.mark.parametrize(("fault", "advice"), [(error(401), "WO_VISION_API_KEY"), (error(400), "400"), ("", "")])
def test_when_the_vision_model_fails_the_ocr_text_stands_in(group, model, vision, fault, advice):
    vision.script(fault)
    result, log = read(group, model, post_picture(group, transcript="周三停水"))
    assert result.endswith("识别出的文字：周三停水")
    assert advice in log


@pytest.mark.parametrize(
    "setting", [{"vision_model": "deepseek-v4-pro"}, {"budget_daily_tokens": 400_000, "vision_max_tokens": 30_000}]
)
def test_a_model_that_cannot_see_or_a_tight_budget_is_not_tried(group, model, vision, configure, setting):
    configure(**setting)
    result, log = read(group, model, post_picture(group))
    assert "看不到这张图片" in result
    assert f"WO_{next(iter(setting)).upper()}" in log
    assert vision.requests == []


def test_a_turn_reads_only_so_many_pictures(group, model, vision):
    first, second, third = (post_picture(group, transcript="文字") for _ in range(3))
    vision.default = "一只猫"
    model.script(calls(call("read_image", msg_id=second), call("read_image", msg_id=third)), "好")
    assert group.tell_bot(f"@{BOT} 这些是什么", quoting=first) == "好"
    assert ["一只猫" in result for result in model.requests[1].tool_results] == [True, False]


def test_what_is_no_usable_picture_is_not_sent(group, model, vision):
    enormous = drawn((9000, 9000), "1", 0)
    for data in (b"not a picture", drawn((900, 900))[:200], enormous):
        assert "看不到这张图片" in read(group, model, post_picture(group, data))[0]
    assert "看不到这张图片" in read(group, model, group.say("", kind="image", media=MediaFile("gone.jpg", 1)))[0]
    assert "看不到这张图片" in read(group, model, group.say("", kind="image"))[0]
    assert "不是图片" in read(group, model, group.say("文字"))[0]
    assert vision.requests == []


@pytest.mark.parametrize(
    ("picture", "slices", "corner"),
    [
        ({"mode": "P", "kind": "GIF"}, 1, (255, 0, 0)),
        ({"mode": "RGBA", "colour": (0, 0, 0, 0)}, 1, (255, 255, 255)),
        ({"mode": "I;16", "colour": 32_768}, 1, (128, 128, 128)),
        ({"size": (4000, 3000), "kind": "JPEG"}, 1, (255, 0, 0)),
        ({"size": (1080, 2400)}, 1, (255, 0, 0)),
        ({"size": (500, 2400)}, 2, (255, 0, 0)),
        ({"size": (500, 30_000)}, 3, (255, 0, 0)),
        ({"size": (30_000, 100)}, 1, (255, 0, 0)),
        ({"size": (8, 8)}, 1, (255, 0, 0)),
    ],
)
def test_any_picture_is_made_fit_for_the_endpoint(group, model, vision, picture, slices, corner):
    vision.script("图")
    read(group, model, post_picture(group, drawn(**picture)))
    sent = vision.requests[0].pictures
    assert len(sent) == slices
    assert all(each.width * each.height <= 1300 * 1300 for each in sent)
    assert sent[0].getpixel((0, 0)) == pytest.approx(corner, abs=30)


def test_a_photo_is_sent_upright_and_without_its_metadata(group, model, vision):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "camera"})  # turned a quarter, and its maker
    vision.script("图")
    read(group, model, post_picture(group, drawn(kind="JPEG", exif=exif)))
    [sent] = vision.requests[0].pictures
    assert (sent.size, dict(sent.getexif())) == ((200, 300), {})
