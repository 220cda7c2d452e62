"""An A/B test: its arms on clicks, conversion and revenue, and the users that an unclear difference needs."""

from __future__ import annotations

import math
from collections.abc import Sequence

from metrics.analysis.comparing import Comparison
from metrics.analysis.defaults import AB_METRICS
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.view import View
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec
from metrics.stats.significance import POWER


def ab_specs(evaluation: Evaluation, arms: Sequence[str]) -> list[Spec]:
    """Those of click rate, conversion and revenue that the events tell of: some arm has a value other than 0."""
    columns = leaderboard(evaluation, [evaluation.spec(name) for name in AB_METRICS], arms)
    return [column.spec for column in columns if any(column.values.values())]


def arms_against(view: View) -> dict[str, list[Comparison]]:
    """Test each arm of the view against its baseline on `ab_specs`. There must be two arms or more."""
    if not (specs := ab_specs(view.evaluation, view.systems)):
        raise Unavailable("the events hold no click on an impression, and no purchase")
    rows = view.compare(specs)
    return {own[0].system: list(own) for own in zip(*rows, strict=True)}


def offline_metric(evaluation: Evaluation, main: Spec, arms: Sequence[str]) -> Spec | None:
    """What to set against the online results: the main metric, or else nDCG, if it is offline and two arms have it."""
    specs = [spec for spec in (main, evaluation.spec("ndcg")) if spec.sign and "events" not in spec.needs]
    return next((column.spec for column in leaderboard(evaluation, specs, arms) if len(column.values) > 1), None)


def users_to_settle(one: Comparison) -> int | None:
    """The users of both arms that would show an unclear gap four times in five, if it is as large as it looks.

    It is rounded up to two digits, and allows for the comparison's correction as Bonferroni's would.
    """
    from scipy.special import ndtri

    gap = one.difference
    if one.standing != "unclear" or not gap.estimate or not gap.users:
        return None
    error = gap.detectable / (ndtri(1 - one.alpha / 2) + ndtri(POWER))
    alpha = one.alpha / (one.family if one.corrected else 1)
    users = gap.users * ((ndtri(1 - alpha / 2) + ndtri(POWER)) * error / gap.estimate) ** 2
    step = 10 ** max(0, math.floor(math.log10(users)) - 1)
    return math.ceil(users / step) * step
