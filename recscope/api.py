"""`metrics.evaluate` and `metrics.load`, with a progress bar, Python warnings and a result that shows itself."""

from __future__ import annotations

import functools
import inspect
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec

import metrics
from dashboard import escape
from dashboard.resources import DEMO
from metrics.api import run_job
from metrics.engine.job import make_job
from metrics.inputs.sources.storage import locate
from metrics.saved import open_saved
from recscope.progress import progress_bar
from recscope.result import Result

P = ParamSpec("P")


class DataWarning(UserWarning):
    """A serious finding: the scores may mean nothing. `Result.findings` has the details."""


def _warned(result: Result) -> Result:
    for finding in result.findings:
        if finding.level == "serious":
            warnings.warn(escape.line(finding.message), DataWarning, stacklevel=3)
    return result


def _with_arguments_of(plain: Callable[P, metrics.Result]) -> Callable[P, Result]:
    @functools.wraps(plain, assigned=("__doc__", "__name__", "__qualname__"))
    def evaluate(*run: P.args, **keywords: P.kwargs) -> Result:
        job = make_job(**inspect.signature(plain).bind(*run, **keywords).arguments)
        with progress_bar() as report:
            scored = run_job(job, report)
        return _warned(Result(scored, job))

    return evaluate


evaluate = _with_arguments_of(metrics.evaluate)


def demo_folder() -> Path:
    """The study folder of the demo, a synthetic film service, to give to `evaluate` or to read files from."""
    return DEMO


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved evaluation.

    Args:
        path: A file that `Result.save`, `recscope evaluate --save` or the dashboard wrote, in any release.
    """
    return _warned(Result(open_saved(path), locate(path).absolute()))
