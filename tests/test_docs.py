import re
from pathlib import Path

import pytest

import reference
from harness import SAMPLE_EXPORT
from wechat_oracle.service.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_the_reference_is_current(path):
    assert path.read_text(encoding="utf-8") == reference.PAGES[path](), "Run scripts/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_settings_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png|svg)|LICENSE)[#)]", text)
    named = set(re.findall(r"\bWO_([A-Z_]*[A-Z])\b", text))

    assert [link for link in links if not (page.parent / link).is_file()] == []
    assert named - {name.upper() for name in Settings.model_fields} == set()


def test_the_readmes_python_example_runs(cli, capsys):
    cli("ingest", "backfill", SAMPLE_EXPORT)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)

    exec(example)

    assert "护膝" in capsys.readouterr().out.splitlines()[0]
