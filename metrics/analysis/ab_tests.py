"""An A/B test: its arms on clicks, conversion and revenue, their totals, and the users that an unclear gap needs."""

from __future__ import annotations

from collections.abc import Sequence

from metrics.analysis.comparing import Comparison, users_to_show
from metrics.analysis.defaults import AB_METRICS
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.view import View
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec


def ab_specs(evaluation: Evaluation, arms: Sequence[str]) -> list[Spec]:
    """List the metrics of an A/B test on which some arm has a value other than 0.

    Where every user has one impression, clicks per user are the click rate over again, and are left out.
    """
    columns = {c.spec.metric.name: c for c in leaderboard(evaluation, [*map(evaluation.spec, AB_METRICS)], arms)}
    if columns["clicks_per_user"].values == columns["ctr"].values:
        del columns["clicks_per_user"]
    return [column.spec for column in columns.values() if any(column.values.values())]


def totals(evaluation: Evaluation, arm: str) -> dict[str, float]:
    """Add up an arm's users, and those of its clicks, buyers and revenue that the events tell of."""
    found = dict[str, float]()
    for name, noun in {"clicks_per_user": "clicks", "conversion_rate": "buyers", "revenue_per_user": "revenue"}.items():
        if (score := evaluation.scores(evaluation.spec(name), [arm])[arm]).value is not None:
            found |= {"users": score.count, noun: score.value * score.count}
    return found


def arms_against(view: View) -> dict[str, list[Comparison]]:
    """Test each arm of the view against its baseline on `ab_specs`. There must be two arms or more."""
    if not (specs := ab_specs(view.evaluation, view.systems)):
        raise Unavailable("the events hold no click and no purchase")
    rows = view.compare(specs)
    return {own[0].system: list(own) for own in zip(*rows, strict=True)}


def offline_metric(evaluation: Evaluation, main: Spec, arms: Sequence[str]) -> Spec | None:
    """What to set against the online results: the main metric, or else nDCG, if it is offline and two arms have it."""
    specs = [spec for spec in (main, evaluation.spec("ndcg")) if spec.sign and "events" not in spec.needs]
    return next((column.spec for column in leaderboard(evaluation, specs, arms) if len(column.values) > 1), None)


def users_to_settle(one: Comparison) -> int | None:
    """The users of both arms that would show an unclear gap, if it is as large as it looks."""
    return users_to_show(one, abs(one.difference.estimate), one.corrected) if one.status == "unclear" else None
