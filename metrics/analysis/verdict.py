"""The verdict: the statements that answer "which system is better?", and the other choices that it is tried under."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from metrics.analysis.ab_tests import ab_specs, arms_against, split_is_off
from metrics.analysis.aggregations.list_counts import CUTOFFS
from metrics.analysis.chart_data import cutoffs
from metrics.analysis.comparing import Comparison, against_baseline
from metrics.analysis.defaults import AB_METRICS, COSTS, suggested_threshold
from metrics.analysis.leaderboard import column_of, leaderboard, top
from metrics.analysis.statements.ab_tests import ArmsCompared
from metrics.analysis.statements.base import RIVAL, Statement, at_chance, focus_on, skipped_rows
from metrics.analysis.statements.off_policy import support
from metrics.analysis.statements.replicates import training_luck
from metrics.analysis.statements.scores import unfair_winner
from metrics.analysis.statements.verdict import Certainty, Costs, Headline, Margin, OwnInterval, RestsOn
from metrics.analysis.wording import formatter, named, sample_size
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig

NOTABLE = 0.05  # a cost counts from this share below the best rival
MOST_RIVALS = 20  # of a large sweep, costs are measured against only this many of the closest
EXACT = "{:.12g}".format  # equal but for rounding error


@dataclass(frozen=True)
class Verdict:
    """`clear` says whether `leader` is named the winner."""

    headline: Statement
    points: Mapping[str, Statement]  # by the question that each answers
    leader: str
    clear: bool


def verdict(
    evaluation: Evaluation,
    spec: Spec,
    systems: Sequence[str],
    baseline: str,
    test_config: TestConfig,
    costs: bool = True,
) -> Verdict:
    """The verdict on one metric, without the slower `rests_on`. Raises Unavailable if no system has a value.

    Without `costs` it does not say what the leader gives up, which takes three more metrics.
    """
    if (everyone := column_of(evaluation, spec, systems)).doubts:
        if len(trusted := [name for name in everyone.values if name not in everyone.doubts]) < 2:
            return Verdict(support(everyone), {}, next(iter(everyone.values)), False)
        found = verdict(evaluation, spec, trusted, baseline, test_config, costs)
        return replace(found, points={**found.points, "Left out": support(everyone)})
    headline = _headline(evaluation, spec, systems, test_config)
    column, leader = column_of(evaluation, spec, systems, test_config.alpha), headline.leader
    if len(headline.values) == 1:
        return Verdict(
            headline, {"How sure": OwnInterval(test_config.level, column.intervals.get(leader))}, leader, False
        )
    first_two = list(headline.values)[:2]
    hit_rates = {}
    if spec.k and {"run", "truth"} <= set(spec.needs):
        hit_rates = leaderboard(evaluation, [evaluation.spec("hit_rate").at(spec.k)], first_two)[0].values
    quoted = {name: column.values[name] for name in (*first_two, baseline) if name in column.values}
    points: dict[str, Statement] = {"How much": Margin(quoted, hit_rates, spec.k)}
    skipped = skipped_rows(evaluation, [spec], systems)
    if unfair := unfair_winner([column], skipped):
        return Verdict(unfair, points, leader, False)
    if spec.sign:
        points["How sure"] = Certainty(headline, test_config.level)
        if (luck := training_luck([headline.doubt or headline.against[0]])) and luck.notable:
            points[luck.title] = luck
        if costs and (given_up := _costs(evaluation, headline)):
            points["What it gives up" if headline.clear else f"What {named(leader)} gives up"] = given_up
    if skipped:
        points["Skipped rows"] = skipped
    if spec.metric.name in AB_METRICS and ab_specs(evaluation, list(headline.values)):
        rows = arms_against(evaluation, list(headline.values), leader, test_config).values()
        arms = ArmsCompared([[one.reversed() for one in row] for row in rows], split_is_off(evaluation))
        if arms.disagreeing:
            return Verdict(arms, points, leader, False)
    return Verdict(headline, points, leader, headline.clear)


def _headline(evaluation: Evaluation, spec: Spec, systems: Sequence[str], test_config: TestConfig) -> Headline:
    values = column_of(evaluation, spec, systems).values
    aside: tuple[str, ...] = ()
    if "truth" not in spec.needs:
        # Random lists would win on coverage or novelty. On accuracy they lose, and stay in the tests.
        _, aside = focus_on(evaluation, spec, systems, systems[0]).best(values, formatter(values.values()), spec.sign)
        values = {name: value for name, value in values.items() if name not in aside}
    leader = next(iter(values))
    if not spec.sign:
        return Headline(spec, values, top(values, formatter(values.values()))[1:], [], aside)
    # Picking the leader from the data needs no further correction: it must beat the runner-up on a two-sided test.
    against = [one.reversed() for one in against_baseline(evaluation, [spec], list(values), leader, test_config)[0]]
    alike = top(values, formatter(values.values()), spec.sign)

    def is_beaten(one: Comparison) -> bool:
        """One number for all users, from runs that do not vary, is taken as it prints."""
        exact = one.standing == "untested" and one.difference.users is None and one.difference.estimate * spec.sign > 0
        return one.standing == "better" or (exact and one.baseline not in alike)

    return Headline(spec, values, tuple(one.baseline for one in against if not is_beaten(one)), against, aside)


def _costs(evaluation: Evaluation, headline: Headline) -> Costs | None:
    """A rival is the runner-up, or any system with half the leader's score, unless it is at chance level."""
    values, spec = headline.values, headline.spec
    leader, second, *rest = values
    worst = values[leader] * RIVAL if spec.sign > 0 else values[leader] / RIVAL
    rivals = [second, *(name for name in rest if (values[name] - worst) * spec.sign >= 0)]
    rivals = [name for name in rivals if name not in at_chance(evaluation)][:MOST_RIVALS]
    specs = {word: evaluation.spec(text) for word, text in COSTS.items() if text != spec.metric.name}
    measured, losses = [], {}
    for word, column in zip(specs, leaderboard(evaluation, list(specs.values()), [leader, *rivals]), strict=True):
        if leader in column.values and len(column.values) > 1:
            measured.append(word)
            own, (rival, best) = column.values[leader], next(iter(column.values.items()))
            if best - own > NOTABLE * abs(best):
                losses[word] = own, rival, best
    return Costs(losses, tuple(measured), tuple(rivals)) if measured else None


def rests_on(evaluation: Evaluation, spec: Spec, systems: Sequence[str], test_config: TestConfig) -> RestsOn | None:
    """Try the verdict under each other reasonable choice, one at a time. None where it compares nothing."""
    headline = _headline(evaluation, spec, systems, test_config)
    if not headline.against or "logged" in spec.needs or ("run" not in spec.needs and "predictions" not in spec.needs):
        return None
    skipped = skipped_rows(evaluation, [spec], systems)
    if unfair_winner([column_of(evaluation, spec, systems)], skipped):
        headline = replace(headline, level=tuple(headline.values)[1:])
    try:
        choices = list(_other_choices(evaluation, spec, list(headline.values)))
    except Unavailable:
        return RestsOn(headline, None)
    tried: dict[str, Headline] = {}
    for words, variant, own_spec in choices:
        values = leaderboard(variant, [own_spec], list(headline.values))[0].values
        # A choice that moves no score, as the threshold does not move RMSE, is no evidence that the verdict holds.
        if len(values) > 1 and any(EXACT(value) != EXACT(headline.values[name]) for name, value in values.items()):
            other = _headline(variant, own_spec, systems, test_config)
            tried |= {words: other} if other.against else {}
    return RestsOn(headline, tried)


def _other_choices(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str]
) -> Iterator[tuple[str, Evaluation, Spec]]:
    """Each choice in words, with the evaluation and the metric under it. Raises Unavailable for a saved evaluation."""
    settings, scale = evaluation.settings, evaluation.configured.study.scale
    findings = [finding for finding in evaluation.findings() if finding.system in systems]
    if missing := {finding.count for finding in findings if finding.code == "missing-lists"}:
        who = f"the {sample_size(max(missing))}" if len(missing) == 1 else "the users"
        skip = settings.missing == "zero"
        words = f"without {who} for whom a system has no list" if skip else "with missing lists scored as 0"
        yield words, evaluation.under(replace(settings, missing="skip" if skip else "zero")), spec
    if (skipped := skipped_rows(evaluation, [spec], systems)) and skipped.complete.any():
        who = sample_size(int(skipped.complete.sum()))
        yield f"for the {who} of whom no system skips a row", evaluation.within(skipped.complete), spec
    if any(finding.code == "tied-scores" for finding in findings):
        for ties, place in (("worst", "last"), ("best", "first")):
            yield f"with liked items {place} among ties", evaluation.under(replace(settings, ties=ties)), spec
    if spec.k:
        depths = cutoffs(evaluation) if "run" in spec.needs else CUTOFFS
        for k in [k for k in depths if k < spec.k][-1:] + [k for k in depths if k > spec.k][:1]:
            yield f"at k = {k}", evaluation, spec.at(k)
    if scale is not None and "truth" in spec.needs:
        if settings.threshold is None:
            thresholds = list(filter(None, [suggested_threshold(scale)]))
        else:
            # A step is one star, or a tenth of a finer scale.
            levels = scale.levels
            step = max((levels[-1] - levels[0]) / 10, 1e-12) if len(levels) else 0
            lower, higher = levels[levels <= settings.threshold - step], levels[levels >= settings.threshold + step]
            thresholds = [*lower[-1:].tolist(), *higher[:1].tolist()]
        for threshold in thresholds:
            yield f"with a threshold of {threshold:g}", evaluation.under(replace(settings, threshold=threshold)), spec
