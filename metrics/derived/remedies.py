"""Recipes that are tried unasked. They are chosen on one half of the users, and reported on the other half."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metrics.analysis.comparing import FEWEST_USERS, NUMBERS, Comparison, compare_within
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.what_if import Helps, NothingHelps
from metrics.analysis.wording import counted, listed, named
from metrics.derived.recipes import Recipe
from metrics.derived.systems import possible, with_trials
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import Lack, lack_of
from metrics.measures.outcomes import Mean
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent
from metrics.stats.significance import TestConfig
from metrics.study.study import DAY

WINDOWS = (3, 7, 14, 30, 90)  # days of recent popularity
MOST_CHOSEN = 3
MOST_USERS = 20_000  # in both halves together; a larger study is sampled
FULL_FOLDS = 3  # with more folds, each of which scores the sample again, it shrinks in proportion


@dataclass(frozen=True)
class Candidate:
    """A recipe to try. Its variants share an `idea`, which names the system if it is added; one at most is chosen."""

    idea: str
    recipe: Recipe
    words: str


@dataclass(frozen=True)
class Remedies:
    """What a search found. `offered` beat the system in the reporting half, and has the order of the choosing half."""

    system: str
    spec: Spec
    tried: tuple[Candidate, ...]
    chosen: int
    sample: int | None  # the users in both halves, if those are a sample
    offered: tuple[tuple[Candidate, Comparison], ...]

    @property
    def statement(self) -> Statement:
        if not self.offered:
            return NothingHelps(self.system, self.spec, len(self.tried))
        return Helps(self.system, self.offered[0][0].words, self.offered[0][1])

    def to_list(self) -> list[dict[str, Any]]:
        """List the offered recipes, as `explain --format json` prints them."""
        return [
            {"system": self.system, "recipe": str(candidate.recipe), "metric": str(self.spec)}
            | {key: value for key, value in comparison.to_dict("").items() if key in (*NUMBERS, "users")}
            for candidate, comparison in self.offered
        ]


def accuracy_metric(evaluation: Evaluation, spec: Spec) -> Spec:
    """The metric itself if it judges each user's list by the truth; otherwise nDCG at its cut-off.

    It must have a cut-off, or a recipe would win merely by its longer lists.
    """
    needs = set(spec.needs)
    if spec.sign and spec.k and {"truth", "run"} <= needs and not {"two runs", "snapshots"} & needs:
        outcomes = evaluation.outcomes(spec, evaluation.metadata.systems_with("run")).values()
        if any(isinstance(outcome, Mean) for outcome in outcomes):
            return spec
    return evaluation.spec("ndcg").at(spec.k or evaluation.settings.k)


def candidates(evaluation: Evaluation, system: str, rivals: Sequence[str]) -> Iterator[Candidate]:
    """What is worth trying for any system. `rivals` are the other systems with lists, best first."""
    study = evaluation.raw.configured.study
    log, always = study.catalog.dated_history, Recipe("popular")
    span = 0 if log is None else (log.end - np.nanmin(log.time)) / DAY
    popular = {
        f"the most popular items of the last {n} days": Recipe.of("popular", days=n) for n in WINDOWS if n < span
    }
    popular["the most popular items"], own = always, named(system)
    for words, recipe in popular.items():
        idea = "popular" if recipe == always else "recent"
        yield Candidate(idea, recipe, f"recommend {words}")
        if recipe.options["days"] in (None, 7, 30):
            yield Candidate(f"{system}+{idea}", Recipe("fuse", (system, recipe)), f"fuse {own} with {words}")
    filling = f"fill the short and missing lists of {own} with the most popular items"
    yield Candidate(f"{system}-filled", Recipe("fallback", (system, always)), filling)
    if study.history is not None:
        few = int(np.quantile(study.history.lengths[evaluation.raw.configured.audience], 0.25)) + 1
        routing = f"give the most popular items to users with fewer than {counted(few, 'history item')}"
        yield Candidate(f"{system}-routed", Recipe.of("route", system, always, history_below=few), routing)
    dropping = f"drop the known items from the lists of {own}"
    yield Candidate(f"{system}-unseen", Recipe.of("without", system, seen="true"), dropping)
    for count in range(1, min(len(rivals), 2) + 1):
        fusing = f"fuse {own} with {listed([*map(named, rivals[:count])])}"
        yield Candidate(f"{system}-fused", Recipe("fuse", (system, *rivals[:count])), fusing)


def halves(evaluation: Evaluation, scored: Array) -> tuple[Array, Array]:
    """Split these rows by user, into those to choose on and those to report on. The seed and the ids alone decide."""
    study, user_of = evaluation.raw.configured.study, evaluation.metadata.user_of
    ids, (users, rows) = (study.requests or study).users, np.unique(user_of[scored], return_counts=True)
    order = np.random.default_rng(evaluation.settings.seed).permutation(np.argsort(ids.text_rank[users]))
    most = MOST_USERS * FULL_FOLDS // max(len(evaluation.raw.study.folds), FULL_FOLDS)
    drawn = users[order][: max(np.searchsorted(np.cumsum(rows[order]), most, "right"), 2 * FEWEST_USERS)]
    half, chosen = np.full(len(ids), -1), np.full(len(user_of), -1)
    half[drawn] = np.arange(len(drawn)) % 2
    chosen[scored] = half[user_of[scored]]
    return chosen == 0, chosen == 1


def find_remedies(
    evaluation: Evaluation,
    metric: Spec,
    systems: Sequence[str],
    system: str,
    alpha: float = 0.05,
    progress: Progress = silent,
) -> Remedies:
    """Find what would beat `system`, given the other `systems`. Raises Unavailable if nothing can be tried."""
    spec = accuracy_metric(evaluation, metric)
    if not (column := leaderboard(evaluation, [spec], [system])[0]).values:
        raise Unavailable(column.lack)
    rivals = tuple(name for name in systems if name != system)
    key = "remedies", spec, str(spec), system, rivals, alpha
    return evaluation.memo.get(key, lambda: _search(evaluation, spec, system, rivals, alpha, progress))


def _mean(values: Array) -> float:
    return float(np.nansum(values)) / (int(np.count_nonzero(~np.isnan(values))) or 1)


def _search(
    evaluation: Evaluation, spec: Spec, system: str, rivals: Sequence[str], alpha: float, progress: Progress
) -> Remedies:
    outcomes = evaluation.outcomes(spec, [system, *rivals]).items()
    values = {name: outcome.per_user for name, outcome in outcomes if isinstance(outcome, Mean)}
    scored = np.flatnonzero(~np.isnan(values.get(system, np.empty(0))))
    if np.count_nonzero(np.bincount(evaluation.metadata.user_of[scored])) < 2 * FEWEST_USERS:
        raise Unavailable(Lack(f"trying remedies takes {2 * FEWEST_USERS} scored users or more"))
    choosing, reporting = halves(evaluation, scored)
    # The partners for a fusion are a choice too, so the reporting half has no say in it.
    partners = sorted(set(rivals) & set(values))
    rivals = sorted(partners, key=lambda name: -spec.sign * _mean(values[name][choosing]))
    tried = tuple(one for one in candidates(evaluation, system, rivals) if possible(evaluation, one.recipe))
    if not tried:
        raise Unavailable(lack_of("history"))
    trial, names = with_trials(evaluation, [one.recipe for one in tried], choosing | reporting)
    answers = trial.ask([spec], names, progress)
    by_name = {name: one for name, one in zip(names, tried, strict=True) if isinstance(answers[name][0], Mean)}

    def test(among: Sequence[str], users: Array, config: TestConfig) -> list[Comparison]:
        found = compare_within(trial, spec, [(name, system, users) for name in among], config) if among else []
        return [one for one in found if one.status == "better"]

    # A one-sided test at alpha keeps hopeless recipes from diluting the correction in the second half.
    promising = test(list(by_name), choosing, TestConfig("t", "none", min(2 * alpha, 0.5)))
    best: dict[str, str] = {}
    for one in sorted(promising, key=lambda one: -spec.sign * one.difference.estimate):
        best.setdefault(by_name[one.system].idea, one.system)
    chosen = list(best.values())[:MOST_CHOSEN]
    # Nobody asked for this advice, so two lucky halves are not enough: the gain must be very clear over both together.
    clear = {one.system for one in test(list(by_name), choosing | reporting, TestConfig("t", "holm", alpha / 10))}
    confirmed = [one for one in test(chosen, reporting, TestConfig("t", "holm", alpha)) if one.system in clear]
    offered = tuple((by_name[one.system], replace(one, system=str(by_name[one.system].recipe))) for one in confirmed)
    drawn = evaluation.metadata.user_of[choosing | reporting]
    sample = len(np.unique(drawn)) if len(drawn) < len(scored) else None
    return Remedies(system, spec, tried, len(chosen), sample, offered)
