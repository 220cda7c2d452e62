"""Two metrics of one system, re-ranked at every strength."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from metrics.analysis.statements.what_if import Buys, Move
from metrics.analysis.wording import inline
from metrics.derived.recipes import Recipe
from metrics.derived.systems import missing_inputs, with_trials
from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import OverallScore
from metrics.errors import Unavailable
from metrics.lacks import Lack, lack_of
from metrics.measures.spec import Spec
from metrics.progress import Progress, silent

STEP = 0.05
STRENGTHS = tuple(round(STEP * steps, 2) for steps in range(1, round(1 / STEP) + 1))
# Each method of re-ranking, and the metric that it is meant to improve.
AIMS = {"popularity": "catalog_coverage", "mmr": "ild", "calibrated": "miscalibration"}
USUAL_PRICE = 0.05  # the share of the main metric that the opening strength may cost


@dataclass(frozen=True)
class Curve:
    """A re-ranking's trade-off: `points` has `across` and `up` by strength. At 0 they are the system's own."""

    system: str
    method: str
    across: Spec
    up: Spec
    points: Mapping[float, tuple[float, float]]

    def recipe(self, strength: float) -> Recipe:
        return Recipe.of("rerank", self.system, method=self.method, strength=strength)

    def nearest(self, strength: float) -> float:
        """The nearest strength that was tried."""
        return min(STRENGTHS, key=lambda tried: abs(tried - strength))

    def statement(self, strength: float) -> Buys:
        (x0, y0), (x, y) = self.points[0], self.points[strength]
        return Buys(self.system, strength, Move(self.up, y0, y), Move(self.across, x0, x))

    @property
    def usual_strength(self) -> float:
        """The strength that does most for `across` at the usual price, or else the weakest."""
        own, sign = self.points[0][1], self.up.sign or 1
        cheap = [s for s in STRENGTHS if sign * (own - self.points[s][1]) <= USUAL_PRICE * abs(own)]
        return max(cheap, key=lambda s: (self.across.sign or 1) * self.points[s][0], default=STRENGTHS[0])


def trade_off_curve(
    evaluation: Evaluation, system: str, method: str, across: Spec, up: Spec, progress: Progress = silent
) -> Curve:
    """Score a system re-ranked at each strength. Raises Unavailable if the method or a metric lacks an input."""
    if needs := missing_inputs(Recipe.of("rerank", system, method=method), evaluation.raw.configured.study):
        raise Unavailable(lack_of(*needs))
    for spec in (across, up):
        if (own := evaluation.scores(spec, [system])[system]).value is None:
            raise Unavailable(own.lack or Lack())
        if "run" not in spec.needs or "two runs" in spec.needs:
            raise Unavailable(f"{inline(spec.label)} does not depend on one system's lists alone. Pick another metric")
    # A greedy method gives the same top k wherever it stops after that, so it need not go on.
    stops = method != "popularity" and across.k and up.k
    depth = {"depth": max(across.k or 0, up.k or 0)} if stops else {}
    recipes = [Recipe.of("rerank", system, method=method, strength=strength, **depth) for strength in STRENGTHS]
    trial, names = with_trials(evaluation, recipes)
    answers = trial.ask([OverallScore(across), OverallScore(up)], [system, *names], progress)
    if lacking := next((score for pair in answers.values() for score in pair if score.value is None), None):
        raise Unavailable(lacking.lack or Lack())
    points = [(x.value, y.value) for x, y in answers.values()]
    return Curve(system, method, across, up, dict(zip((0, *STRENGTHS), points, strict=True)))
