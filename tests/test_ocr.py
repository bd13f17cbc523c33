"""Pictures, on the real OCR engine."""

from PIL import Image, ImageDraw

from harness import SAMPLE_EXPORT, eventually
from media_files import blank, bring_in, encoded, picture_row, sticker_row, transcripts


def drawn(size, lines, font_size=30, step=60, paper="white", ink="black"):
    picture = Image.new("RGBA", size, paper)
    for index, line in enumerate(lines):
        ImageDraw.Draw(picture).text((10, 10 + index * step), line, ink, font_size=font_size)
    return picture


def test_a_word_that_is_only_in_the_samples_picture_is_found_by_search_and_find(cli, configure, weflow, start):
    configure(bot_name="小助手", whisper_model="./none")  # or the sample's voice note would start a download
    cli("ingest", "backfill", SAMPLE_EXPORT)
    assert cli("search", "每人费用", "--exact", "--json").json == []

    cli("worker", "mm", "--once")

    best = cli("search", "每人费用", "--json").json[0]
    assert best["type"] == "image"
    assert "周六上午八点半东门集合" in best["text"]

    weflow.add_group(best["group_id"], "周末徒步小队")
    bot = start("run", "--plain")
    eventually(lambda: weflow.subscribed)
    weflow.say(best["group_id"], "wxid_asker", "/find 每人费用")
    bot.prints("青岚山徒步通知")


def test_awkward_pictures_are_read(cli):
    orders = [f"Order{7919 * number}" for number in range(1, 31)]
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    photo = drawn((600, 300), ["Upright", "Second"]).convert("RGB").rotate(90, expand=True)
    frames = [drawn((240, 240), lines) for lines in ([], ["Thanks"], ["Thanks", "Boss"])]
    bring_in(
        cli,
        picture_row(encoded(drawn((400, 5100), orders, step=167))),  # one line lies across the edge of a band
        picture_row(encoded(photo, "JPEG", exif=on_its_side)),
        picture_row(encoded(drawn((1800, 50), ["Banner"]))),
        sticker_row(encoded(frames[0], "GIF", save_all=True, append_images=frames[1:])),
        sticker_row(encoded(drawn((240, 240), ["Ghost"], paper=(0, 0, 0, 0), ink="white"))),
        picture_row(blank(1, 1)),
    )

    assert cli("worker", "mm", "--once").code == 0
    assert transcripts() == ["\n".join(orders), "Upright\nSecond", "Banner", "Thanks\nBoss", "Ghost", ""]
