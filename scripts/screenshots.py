"""Makes the viewer's pictures in docs/images from the demo's chat. It needs Chromium on the PATH."""

import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from wechat_oracle.media.store import MediaStore
from wechat_oracle.service.demo import CHAT
from wechat_oracle.service.settings import Settings
from wechat_oracle.service.storage import archive_for_writing
from wechat_oracle.sources.backfill import import_file
from wechat_oracle.sources.weflow import export
from wechat_oracle.web.server import Viewer

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]
SHOTS = {  # name: address, language, colours
    "chat": ("/g/1?date=2026-12-07", "zh", "light"),
    "search": ("/g/1/search?q=充电桩多少钱", "zh", "light"),
    "activity": ("/g/1/activity", "en", "dark"),
}


@contextmanager
def open_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def shoot(browser: Browser, link: str, address: str, language: str, colours: str) -> Image.Image:
    page = browser.new_page(viewport={"width": 1120, "height": 760}, device_scale_factor=1.5, color_scheme=colours)
    page.context.add_cookies([{"name": "oracle_language", "value": language, "url": link}])
    page.goto(link)
    page.goto(urljoin(link, address), wait_until="networkidle")
    page.evaluate("document.activeElement.blur(); document.querySelector('.focus')?.classList.remove('focus')")
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def main() -> None:
    if not CHROMIUM:
        sys.exit("There is no `chromium` on the PATH.")
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        settings = Settings.model_construct(data_dir=Path(folder), timezone="Asia/Shanghai")
        with archive_for_writing(settings) as archive, Viewer(settings, archive) as viewer, open_browser() as browser:
            import_file(archive, MediaStore(settings.media_path), CHAT, export.read, lambda _: None)
            for name, shot in SHOTS.items():
                picture = shoot(browser, viewer.link, *shot)
                picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"viewer-{name}.png", optimize=True)


if __name__ == "__main__":
    main()
