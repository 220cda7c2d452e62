"""The manual's examples run, its links lead somewhere, and its generated page is fresh."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from metrics.analysis.glossary import reference_page
from metrics.measures.registry import REGISTRY
from scripts import api_reference

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks that install, serve or time something are left out."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, code) for kind, code in blocks if kind == "python" or code.startswith("recscope ")]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "demo_data", tmp_path / "demo_data")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, code in examples(page):
        command = [sys.executable, "-c", code] if kind == "python" else ["sh", "-ec", code]
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, f"{code}\n{ran.stdout}\n{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor


def test_the_reference_page_is_fresh():
    cure = "run: recscope metrics --format markdown > docs/metrics.md"
    assert (ROOT / "docs/metrics.md").read_text(encoding="utf-8") == reference_page(), cure


def test_the_api_reference_is_fresh():
    cure = "run: python -m scripts.api_reference > docs/api.md"
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == api_reference.reference_page(), cure


def test_the_readme_counts_the_metrics():
    assert f"{len(REGISTRY)} metrics" in (ROOT / "README.md").read_text(encoding="utf-8")
