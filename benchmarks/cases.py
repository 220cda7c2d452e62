"""The cases, and the check that all tools give the same answers."""

from __future__ import annotations

import json
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import tools
from benchmarks.data import SYSTEMS, WORK, write_study
from benchmarks.logged import check_estimates, write_logged_study
from benchmarks.peers import python_of
from benchmarks.timing import Timing, timed
from benchmarks.tools import NAMES
from metrics.analysis.score_table import values_of
from metrics.engine.job import make_job
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.engine.starting import read_tables
from metrics.kernels.arrays import Array
from metrics.study.coding import StudyBuilder

CASES = {
    "integers": "DataFrames, integer ids",
    "strings": "DataFrames, string ids",
    "shuffled": "DataFrames, string ids, shuffled rows",
    "parquet": "Parquet to numbers, whole process",
    "all": "`--all`, five systems, whole process",
    "growth": "Parquet to numbers, ten times the users",
    "dask": "The same with `--engine dask`",
    "logged": "IPS, SNIPS and doubly robust from 100 logged rows a user, whole process",
    "baselines": "`recscope baselines` on the ratings of a tenth of the users",
}
PEER_CASES = ("integers", "strings", "shuffled", "parquet")
TOLERANCE = 1e-9
RECSCOPE = Path(sys.executable).with_name("recscope")


def in_subprocess(function: Callable[..., Any], *arguments: Any) -> Any:
    """Keep this process small: the peak memory that a timed child reports starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@cache
def study(users: int, five: bool = False) -> Path:
    folder = WORK / f"{'five' if five else 'one'}-{users}"
    return (
        folder
        if folder.exists()
        else in_subprocess(write_study, folder, users, list(SYSTEMS)[: 5 if five else 1], five)
    )


def _per_user(folder: Path, binary: bool) -> dict[str, Array]:
    """The per-user values that all tools must match. They are computed in memory, whatever the size."""
    evaluation = RawEvaluation(StudyBuilder().build(read_tables(job := make_job(folder))), job.settings)
    specs = [evaluation.spec(name.replace("ndcg", "ndcg(gain=binary)") if binary else name) for name in NAMES]
    outcomes, users = evaluation.ask(specs, ["als"])["als"], evaluation.metadata.users.num_rows
    return {name: values_of(outcome, users) for name, outcome in zip(NAMES, outcomes, strict=True)}


@cache
def _expected(users: int, binary: bool) -> dict[str, Array]:
    return in_subprocess(_per_user, study(users), binary)


def _compute_means(folder: Path) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in _per_user(folder, False).items()}


@cache
def _expected_means(users: int) -> dict[str, float]:
    return in_subprocess(_compute_means, study(users))


def _check(tool: str, name: str, values: Any, expected: Any) -> None:
    if np.shape(values) != np.shape(expected) or not np.allclose(values, expected, rtol=0, atol=TOLERANCE):
        sys.exit(f"{tool} disagrees on {name}: its mean is {np.mean(values)}, against {np.mean(expected)}.")


def _command(folder: Path, *flags: str) -> Timing:
    return timed([RECSCOPE, "evaluate", folder, "--format", "json", *flags])


def measure(tool: str, case: str, users: int) -> Timing:
    """One run of one tool, whose answers are checked."""
    if case == "all":
        return _command(study(users, five=True), "--all")
    if case == "logged":
        folder = in_subprocess(write_logged_study, WORK / f"logged-{users}", users)
        timing = _command(folder)
        check_estimates(json.loads(timing.output)["scores"]["als"], folder)
        return timing
    if case == "baselines":
        with tempfile.TemporaryDirectory() as folder:
            return timed([RECSCOPE, "baselines", study(max(users // 10, 1)) / "truth.parquet", "-o", folder])
    if tool == "recscope" and case in ("parquet", "growth", "dask"):
        users *= 1 if case == "parquet" else 10
        flags = [f"--metric={name}" for name in NAMES] + ["--engine=dask"] * (case == "dask")
        timing = _command(study(users), *flags)
        for name, value in json.loads(timing.output)["scores"]["als"].items():
            _check(f"{tool} ({case})", name, value, _expected_means(users)[name])
        return timing
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "values.npz")
        timing = timed([python_of(tool), "-P", tools.__file__, tool, case, study(users), out])
        with np.load(out) as values:
            # RecTools has no graded nDCG.
            for name, expected in _expected(users, tool == "rectools").items():
                _check(tool, name, values[name], expected)
            return timing if case == "parquet" else replace(timing, seconds=float(values["seconds"]))
