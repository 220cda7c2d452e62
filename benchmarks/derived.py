"""Time a fusion beside ranx's, an MMR re-ranking, and the misses with their remedies. Prints a Markdown table."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.cases import study
from benchmarks.data import USERS
from benchmarks.peers import python_of
from benchmarks.timing import timed
from metrics.analysis.misses import by_system
from metrics.derived.recipes import parse_recipes
from metrics.derived.remedies import find_remedies
from metrics.derived.systems import with_derived
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import make_job
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.engine.starting import read_tables
from metrics.kernels.ragged import Lists
from metrics.study.coding import StudyBuilder

FUSION = "fuse(als,bpr)"
MMR = "rerank(als,method=mmr,strength=0.3,depth=20,similarity={})"


def _loaded(folder: Path) -> Evaluation:
    """The study in memory, with nothing sorted or cached yet."""
    job = make_job(folder)
    return RawEvaluation(StudyBuilder().build(read_tables(job)), job.settings)


def _lists(recipe: str, evaluation: Evaluation) -> Lists:
    return with_derived(evaluation, parse_recipes({"new": recipe})).raw.lists(["new"], None)["new"]


def _explain(evaluation: Evaluation) -> None:
    by_system(evaluation, evaluation.systems, 10)
    find_remedies(evaluation, evaluation.spec("ndcg"), evaluation.systems, evaluation.systems[0])


def _seconds(work: Callable[[Evaluation], object], folder: Path) -> tuple[float, float]:
    """The time on the clock, and that of the processor."""
    evaluation = _loaded(folder)
    clock, processor = time.perf_counter(), time.process_time()
    work(evaluation)
    return time.perf_counter() - clock, time.process_time() - processor


def _check(evaluation: Evaluation, fused: dict[str, dict[str, float]]) -> None:
    """Our lists must hold ranx's items, in the order of its scores."""
    lists, metadata = _lists(FUSION, evaluation), evaluation.metadata
    code = {str(user): at for at, user in enumerate(metadata.users["user"].to_pylist())}
    for user, scores in fused.items():
        items = metadata.items["item"].take(lists.between(code[user], code[user] + 1).item).to_pylist()
        if {*map(str, items)} != set(scores) or np.diff([scores[str(item)] for item in items]).max() > 1e-12:
            sys.exit(f"The fusion differs from ranx's for user {user}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.derived", description=__doc__)
    parser.add_argument("--users", type=int, default=USERS, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="runs for each median; default: %(default)s")
    options = parser.parse_args()
    folder = study(options.users, five=True)
    cases: dict[str, Callable[[Evaluation], object]] = {
        f"`{recipe}`": partial(_lists, recipe) for recipe in (FUSION, MMR.format("category"), MMR.format("history"))
    }
    print("| Case | Time | Processor time |\n|---|---|---|")
    for name, work in (cases | {"Misses of five systems, and remedies": _explain}).items():
        clock, processor = map(median, zip(*(_seconds(work, folder) for _ in range(options.repeats)), strict=True))
        print(f"| {name} | {clock:.2f} s | {processor:.2f} s |", flush=True)
    script = Path(__file__).with_name("ranx_fusion.py")
    theirs = json.loads(timed([python_of("ranx"), "-P", script, folder]).output)
    _check(_loaded(folder), theirs["fused"])
    print(f"| The same fusion in ranx, once | {theirs['clock']:.2f} s | {theirs['processor']:.2f} s |")


if __name__ == "__main__":
    main()
