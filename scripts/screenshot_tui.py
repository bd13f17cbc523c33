"""Pictures of the terminal UI, running against the tests' stand-ins. It needs Chromium and a Chinese font.

With no arguments it makes docs/images/terminal.png. `screenshot_tui.py FOLDER 80x24` makes one of every screen.
"""

import asyncio
import os
import re
import shutil
import sys
from contextlib import chdir
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree
from playwright.sync_api import sync_playwright
from rich.cells import cell_len

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from standins.model import Model, call  # noqa: E402
from standins.weflow import WeFlow  # noqa: E402
from terminal import opened  # noqa: E402
from wechat_oracle.chat.incoming import Chat  # noqa: E402
from wechat_oracle.media.store import MediaStore  # noqa: E402
from wechat_oracle.service.demo import CHAT  # noqa: E402
from wechat_oracle.service.minds import build_mind  # noqa: E402
from wechat_oracle.service.settings import env_file  # noqa: E402
from wechat_oracle.service.storage import archive_for_writing  # noqa: E402
from wechat_oracle.sources.backfill import import_file  # noqa: E402
from wechat_oracle.sources.weflow import export  # noqa: E402

NEIGHBOURS, HIKERS, FAMILY = "20261100001@chatroom", "2@chatroom", "3@chatroom"
GROUPS = {
    NEIGHBOURS: ("梧桐里邻居群", "answer"),
    HIKERS: ("周末徒步小队", "answer"),
    FAMILY: ("相亲相爱一家人", "record"),
}
TALK = [
    (FAMILY, "妈妈", "周六回来吃饭吗？给你们包饺子"),
    (HIKERS, "周野", "这周走九溪到云栖，八点半地铁口集合"),
    (HIKERS, "林岚", "收到，我带两根登山杖"),
    (NEIGHBOURS, "小满", "快递柜又满了，我的件被放到门卫了"),
    (NEIGHBOURS, "阿杰", "@小助手 之前有人问过地暖不热吧？"),
]
CELL = 12.2  # the width of a character in Rich's SVG


def prepare(weflow, model):
    for name in [name for name in os.environ if name.startswith("WO_")]:
        del os.environ[name]
    servers = {"WO_WEFLOW_BASE_URL": weflow.url, "WO_WEFLOW_TOKEN": weflow.token, "WO_LLM_ENDPOINT": model.url}
    bot = {"WO_BOT_NAME": "小助手", "WO_REPLY_BACKEND": "stdout", "WO_AGENT_REFLECTION_ENABLED": "False"}
    settings = env_file.save(servers | bot | {"WO_LLM_API_KEY": model.key, "WO_STATE_DIR": "state"})
    with archive_for_writing(settings) as archive:
        import_file(archive, MediaStore(settings.media_path), CHAT, export.read, lambda _: None)
        for group, (name, mode) in GROUPS.items():
            weflow.add_group(group, name)
            archive.policies.change(archive.groups.ensure(Chat(group, name)), mode=mode)
        facts = "乔乔在找牙医，右边牙疼。\n供暖季常有人问地暖不热。"
        build_mind(settings, archive).documents.edit(archive.groups.find(NEIGHBOURS).key, "group_memory", facts, was="")
        asked = archive.search("地暖不热", exact=True)[0].message.msg_id
    for group, name, _ in TALK:
        weflow.add_member(group, f"wxid_{name.encode().hex()}", name)
    answer = f"问过，11 月下旬有邻居说地暖开了一整天，客厅才 15 度，卧室倒还行。[#{asked}]"
    model.script(*[call("search_group_messages", query="地暖不热"), answer] * 2)


async def screens(weflow, size):
    async with opened(size) as ui:
        await ui.shows("Recording 3 chat")
        for group, name, text in TALK:
            weflow.say(group, f"wxid_{name.encode().hex()}", text)
            await ui.shows(text.removeprefix("@小助手 ")[:6])
        await ui.shows("1 sent", "→ @")
        pictures = {"terminal": ui.app.export_screenshot()}
        for name, keys, sign in [
            ("groups", ["g"], "Select a group"),
            ("ask", ["a", *"有人问过地暖吗", "enter"], "怎么回事"),
            ("memory", ["m"], "供暖季"),
            ("search", ["/", *"牙医", "enter"], "›"),
            ("settings", ["c"], "Wake-up chance"),
        ]:
            await ui.press(*keys)
            await ui.shows(sign)
            await ui.pilot.pause(0.3)
            pictures[name] = ui.app.export_screenshot()
            await ui.press("escape")
        return pictures


def on_a_grid(svg):
    """Rich squeezes wide characters and loads its font from the web, so each is placed here, in local fonts."""
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    root = etree.fromstring(svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas, Noto Sans CJK SC"))
    for text in root.iterfind(".//{*}text[@textLength]"):
        del text.attrib["textLength"]
        starts = accumulate((CELL * cell_len(character) for character in text.text), initial=float(text.get("x")))
        text.set("x", " ".join(f"{start:.1f}" for start in starts))
    return etree.tostring(root, encoding="unicode")


def main(folder=None, size="100x24"):
    target = Path(folder).resolve() if folder else ROOT / "docs" / "images"
    with TemporaryDirectory() as home, chdir(home), WeFlow() as weflow, Model() as model:
        prepare(weflow, model)
        pictures = asyncio.run(screens(weflow, tuple(map(int, size.split("x")))))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name in pictures if folder else ["terminal"]:
            page.set_content(f"<body style='margin: 0'>{on_a_grid(pictures[name])}")
            page.locator("svg").screenshot(path=target / f"{name}.png", omit_background=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
