"""The manual against the program, and the check of the layers."""

import re
import subprocess
import sys
from pathlib import Path

from harness import call

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def test_the_page_of_settings_is_current():
    assert (ROOT / "docs/settings.md").read_text() == call("settings").stdout, "stagecraft settings > docs/settings.md"


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_a_wrong_dependency_is_found():
    sources = {
        "packaging/layers.txt": (ROOT / "packaging/layers.txt").read_text(),
        "QtWidgets/QLabel": "",
        "core/planner/sound.cpp": '#include <vector>\n#include "core/base/files.h"\n',
        "core/data/upward.cpp": '#include "core/simulate/simulator.h"\n',
        "core/api/torch.cpp": "#include <ATen/ATen.h>\n",
        "core/new/unlisted.h": "",
        "app/gui/document/widget.h": "#include <QLabel>\n",
        "app/gui/widgets/page.h": '#include <QLabel>\n#include "app/gui/pages/plan/editor_page.h"\n',
    }
    for name, text in sources.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    check = [sys.executable, ROOT / "packaging/layers.py", ".", "."]
    done = subprocess.run(check, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert [Path(line.split()[0]).stem for line in done.stderr.splitlines()] == [
        "widget",
        "page",
        "torch",
        "upward",
        "unlisted",
    ]
