"""The studies that the server offers to all visitors: the demo, and the one that it was started on."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from dashboard.cards import scores
from dashboard.cards.card import View
from dashboard.resources import DEMO
from dashboard.state.workspace import Workspace
from metrics.analysis.defaults import main_metric, opening_metrics, usual_baseline
from metrics.analysis.verdict import verdict
from metrics.errors import InputError, Unavailable
from metrics.kernels.memo import Memo
from metrics.stats.significance import TestConfig

# The only way in which a path reaches the server: no page or URL takes one.
STUDY_VARIABLE = "RECSCOPE_STUDY"
_demo: Memo[Workspace] = Memo(1)
_given: Memo[Workspace] = Memo(1)


def demo() -> Workspace:
    return _demo.get(None, lambda: Workspace.open(DEMO, demo=True))


def given_path() -> Path | None:
    return Path(os.environ[STUDY_VARIABLE]) if os.environ.get(STUDY_VARIABLE) else None


def _stamps(path: Path) -> tuple[tuple[str, int, int], ...]:
    """Changes when the study does, down to the parts of a run."""
    found = []
    for file in (path, *path.glob("*"), *path.glob("*/*"), *path.glob("runs/*/*"), *path.glob("predictions/*/*")):
        try:
            found.append((str(file), (status := file.stat()).st_mtime_ns, status.st_size))
        except OSError:
            continue
    return tuple(found)


def starting() -> Workspace:
    """What a new visitor sees. Files that have changed on disk are read again."""
    path = given_path()
    return _given.get(_stamps(path), lambda: Workspace.open(path)) if path else demo()


def warm_up(workspace: Workspace) -> None:
    """Work out the first page while the server and the browser start. An error waits for the page, which shows it."""
    with suppress(InputError, Unavailable):
        evaluation = workspace.evaluation(workspace.job.settings)
        evaluation.findings()
        systems, metric = evaluation.systems, evaluation.spec(main_metric(evaluation))
        view = View(evaluation, systems, metric, usual_baseline(systems), TestConfig())
        verdict(evaluation, metric, systems, view.baseline, view.test_config)
        scores.table(view, opening_metrics(evaluation), tested=True)
        scores.bars(view, metric)  # Plotly loads its validators on first use
