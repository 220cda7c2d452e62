"""The verdict: the statements that answer "which system is better?", and the other choices that it is tried under."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from metrics.analysis.ab_tests import ab_specs, arms_against
from metrics.analysis.aggregations.list_counts import CUTOFFS
from metrics.analysis.chart_data import cutoffs, longest_list
from metrics.analysis.defaults import AB_METRICS, COSTS
from metrics.analysis.eligibility import RIVAL, skipped_rows
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.standing import Standing
from metrics.analysis.statements.ab_tests import ArmsCompared
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.off_policy import support
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.statements.scores import RowsDiffer, no_contest
from metrics.analysis.statements.verdict import Accepted, Certainty, Costs, Headline, Lead, OwnInterval, RestsOn
from metrics.analysis.view import View
from metrics.analysis.wording import named, sample_size
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec

NOTABLE = 0.05  # a cost counts from this share below the best rival
MOST_RIVALS = 20  # of a large sweep, costs are measured against only this many of the closest
RESTS_ON = "What it rests on"
EXACT = "{:.12g}".format  # equal but for rounding error
Point = TypeVar("Point", bound=Statement)


@dataclass(frozen=True)
class Ruling:
    """The headline on the main metric, and the answers to the questions that follow from it."""

    headline: Statement
    points: Mapping[str, Statement]  # by the question that each answers
    leader: str | None  # None where the standing allows no winner at all
    clear: bool  # whether the leader is named the winner

    def point(self, kind: type[Point]) -> Point | None:
        """The statement of this kind among the points, if there is one."""
        return next((one for one in self.points.values() if isinstance(one, kind)), None)


def verdict(view: View, costs: bool = True) -> Ruling:
    """Say which system is better, as scored. Raises Unavailable if no system has a value.

    Without `costs` it does not say what the leader gives up, which takes four more metrics.
    """
    standing, level = view.lead(intervals=True), view.test_config.level
    notes: dict[str, Statement] = {"Accepted": Accepted(view.serious)} if view.serious and not view.withholding else {}
    if skipped := skipped_rows(view.evaluation, [view.metric], view.systems):
        notes["Skipped rows"] = RowsDiffer(skipped)
    if barred := no_contest(standing):
        return Ruling(barred, notes, None, False)
    if standing.doubts:
        notes["Left out"] = support(standing)
    headline, leader = Headline(standing), standing.leader
    if len(standing.ranked) == 1:
        return Ruling(
            headline, {"How sure": OwnInterval(level, standing.intervals.get(leader)), **notes}, leader, False
        )
    points: dict[str, Statement] = {"How much": _margin(view, standing)}
    if view.metric.sign:
        points["How sure"] = Certainty(standing, level)
        if (luck := training_luck([standing.obstacle or standing.against[0]])) and luck.notable:
            points[luck.title] = luck
        if costs and (given_up := _costs(view, standing)):
            points["What it gives up" if standing.clear else f"What {named(leader)} gives up"] = given_up
    if view.metric.metric.name in AB_METRICS and ab_specs(view.evaluation, list(standing.ranked)):
        rows = arms_against(replace(view, systems=list(standing.ranked), baseline=leader)).values()
        if (arms := ArmsCompared([[one.reversed() for one in row] for row in rows])).disagreeing:
            return Ruling(arms, points | notes, leader, False)
    return Ruling(headline, points | notes, leader, standing.clear)


def whole_verdict(view: View) -> Ruling:
    """Give the verdict with what it rests on, which is slower. The headline says if the lead is fragile."""
    found = verdict(view)
    if not (others := rests_on(view)):
        return found
    headline = (
        replace(found.headline, fragile=others.fragile) if isinstance(found.headline, Headline) else found.headline
    )
    return replace(found, headline=headline, points={**found.points, RESTS_ON: others})


def _margin(view: View, standing: Standing) -> Lead:
    spec, first_two, hit_rates = standing.spec, list(standing.ranked)[:2], {}
    if spec.k and {"run", "truth"} <= set(spec.needs):
        hit_rates = leaderboard(view.evaluation, [view.spec("hit_rate").at(spec.k)], first_two)[0].values
    quoted = {name: standing.ranked[name] for name in (*first_two, view.baseline) if name in standing.ranked}
    units = view.evaluation.metadata.units
    whose = f"a {units.noun}'s " if units and units.average == "users" else ""
    return Lead(quoted, hit_rates, spec.k, f"{whose}requests have a hit" if units else view.worded(Lead.found))


def _costs(view: View, standing: Standing) -> Costs | None:
    """Find what the leader gives up, beside the one rival against which that is most.

    Its rivals are the runner-up and any system with half its score, but none at chance level. The most accurate system
    comes before them all, since it may be far behind on another main metric.
    """
    values, spec = standing.ranked, standing.spec
    leader, second, *rest = values
    worst = values[leader] * RIVAL if spec.sign > 0 else values[leader] / RIVAL
    rivals = [second, *(name for name in rest if (values[name] - worst) * spec.sign >= 0)]
    rivals = [name for name in rivals if name not in view.focus.aside][:MOST_RIVALS]
    accuracy = view.spec("ndcg").at(spec.k or view.k)
    specs = {word: view.spec(text) for word, text in COSTS.items() if text != spec.metric.name}
    columns = {}
    if spec.metric.name != accuracy.metric.name:
        columns["Accuracy"] = leaderboard(view.evaluation, [accuracy], list(values))[0]
    beside = list(dict.fromkeys([leader, *rivals, *(name for c in columns.values() for name in list(c.values)[:1])]))
    columns |= zip(specs, leaderboard(view.evaluation, list(specs.values()), beside), strict=True)
    measured = {word: c.values for word, c in columns.items() if leader in c.values and len(c.values) > 1}

    def losses(rival: str) -> dict[str, tuple[float, float]]:
        pairs = {word: (own[leader], own[rival]) for word, own in measured.items() if rival in own}
        return {word: (own, theirs) for word, (own, theirs) in pairs.items() if theirs - own > NOTABLE * abs(theirs)}

    most_accurate = [name for name in list(measured.get("Accuracy", ()))[:1] if "Accuracy" in losses(name)]
    rivals = most_accurate or sorted(rivals or [second], key=lambda name: -len(losses(name)))
    return Costs(losses(rivals[0]), tuple(measured), tuple(rivals), accuracy.label) if measured else None


def rests_on(view: View) -> RestsOn | None:
    """Try the verdict under each other reasonable choice, one at a time. None where it compares nothing."""
    standing, needs = view.lead(), set(view.metric.needs)
    compares = standing.against or standing.unfair
    if standing.withholding or not compares or "logged" in needs or not {"run", "predictions"} & needs:
        return None
    if not view.evaluation.has_raw:
        return RestsOn(standing, None)
    tried, unmoved = dict[str, Standing](), []
    for words, variant, spec in _other_choices(view, list(standing.values)):
        values = leaderboard(variant, [spec], list(standing.values))[0].values
        # A choice that moves no score, as the threshold does not move RMSE, is no evidence that the verdict holds.
        if values and all(EXACT(value) == EXACT(standing.values[name]) for name, value in values.items()):
            unmoved.append(words)
            continue
        with suppress(Unavailable):
            other = replace(view, evaluation=variant, checked=view.evaluation, metrics=view.metrics or [view.metric])
            tried |= {words: found} if (found := replace(other, metric=spec).lead()).against else {}
    return RestsOn(standing, tried, unmoved)


def _other_choices(view: View, systems: list[str]) -> Iterator[tuple[str, Evaluation, Spec]]:
    """Give each other choice in words, with the evaluation and the metric under it."""
    evaluation, spec = view.evaluation.raw, view.metric
    settings, scale = evaluation.settings, evaluation.configured.study.scale
    findings = [finding for finding in view.findings if finding.system in systems]
    if missing := {finding.count for finding in findings if finding.code == "missing-lists"}:
        who = f"the {sample_size(max(missing))}" if len(missing) == 1 else "the users"
        skip = settings.missing == "zero"
        words = f"without {who} for whom a system has no list" if skip else "with missing lists scored as 0"
        yield view.worded(words), evaluation.under(replace(settings, missing="skip" if skip else "zero")), spec
    if (skipped := skipped_rows(evaluation, [spec], systems)) and skipped.complete.any():
        who = sample_size(int(skipped.complete.sum()))
        yield view.worded(f"for the {who} of whom no system skips a row"), evaluation.within(skipped.complete), spec
    if units := evaluation.metadata.units:
        average, each = ("users", units.noun) if units.average == "requests" else ("requests", "request")
        yield f"with each {each} counted once", evaluation.under(replace(settings, average=average)), spec
    if any(finding.code == "tied-scores" for finding in findings):
        for ties in ("worst", "best"):
            yield f"with equal scores in the {ties} order", evaluation.under(replace(settings, ties=ties)), spec
    if spec.k:
        depths = cutoffs(evaluation) if "run" in spec.needs else CUTOFFS
        # Past the end of the lists, the next lower cut-off would cut nothing off.
        reach = min(spec.k, longest_list(evaluation)) if "run" in spec.needs else spec.k
        for k in [k for k in depths if k < reach][-1:] + [k for k in depths if k > spec.k][:1]:
            yield f"in the top {k}", evaluation, spec.at(k)
    if scale is not None and "truth" in spec.needs:
        if settings.threshold is None:
            thresholds = list(filter(None, [scale.suggested_threshold]))
        else:
            # A step is one star, or a tenth of a finer scale.
            levels = scale.levels
            step = max((levels[-1] - levels[0]) / 10, 1e-12) if len(levels) else 0
            lower, higher = levels[levels <= settings.threshold - step], levels[levels >= settings.threshold + step]
            thresholds = [*lower[-1:].tolist(), *higher[:1].tolist()]
        for threshold in thresholds:
            yield f"counting ratings from {threshold:g}", evaluation.under(replace(settings, threshold=threshold)), spec
