"""What was released keeps working. Each JSON file here is `surface.describe` as one release gave it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import metrics
import metrics.baselines
import metrics.interleaving
import recscope
from recscope.cli.commands import app
from tests.released.surface import describe


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_nothing_that_was_released_is_gone(release):
    today = describe(app, lambda *words: CliRunner().invoke(app, words).stdout)
    gone = {name: set(parts) - set(today[name]) for name, parts in json.loads(release.read_text()).items()}
    assert {name: parts for name, parts in gone.items() if parts} == {}


@pytest.mark.parametrize("part", ["", "baselines", "interleaving"])
def test_recscope_offers_what_metrics_offers(part):
    ours, released = (getattr(package, part) if part else package for package in (recscope, metrics))
    assert set(released.__all__) <= set(ours.__all__)
    assert all(callable(getattr(ours, name)) for name in ours.__all__)


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("own", ["metrics.py", "metrics/__init__.py"])
def test_a_users_own_metrics_module_is_named_and_not_run(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("print('ran')")
    done = python("import recscope", tmp_path)
    assert f"{tmp_path / own} hides Recscope's own package" in done.stderr and not done.stdout


def test_importing_changes_nothing_and_loads_nothing_that_shows(tmp_path):
    code = "import csv, sys, recscope; print(csv.field_size_limit(), {'streamlit', 'plotly'} & set(sys.modules))"
    assert python(code, tmp_path).stdout.strip() == f"{128 * 1024} set()"
