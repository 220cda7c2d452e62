"""Systems against a baseline, or each against each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.stats.significance import Difference, TestConfig, adjust, measure_differences
from metrics.suggest import suggest

NUMBERS = ("difference", "low", "high", "p", "p_adjusted")
COUNTS = ("wins", "ties", "losses", "users")
KEYS = ("metric", "system", "baseline", *NUMBERS, *COUNTS)


@dataclass(frozen=True)
class Comparison:
    spec: Spec
    system: str
    baseline: str
    difference: Difference
    p_adjusted: float
    alpha: float

    @property
    def significant(self) -> bool:
        return self.p_adjusted < self.alpha

    @property
    def lift(self) -> float:
        """The difference as a share of the baseline's score."""
        return self.difference.estimate / abs(self.difference.base) if self.difference.base else math.nan

    @property
    def standing(self) -> str:
        """better, worse, unclear or untested; higher or lower where neither direction is better."""
        if math.isnan(self.p_adjusted):
            return "untested"
        if not self.significant or not self.difference.estimate:
            return "unclear"
        if self.spec.metric.direction == "neither":
            return "higher" if self.difference.estimate > 0 else "lower"
        return "better" if self.difference.estimate * self.spec.sign > 0 else "worse"

    def reversed(self) -> Comparison:
        difference = self.difference
        turned = (
            -difference.estimate,
            difference.base + difference.estimate,
            -difference.high,
            -difference.low,
            difference.p,
            difference.detectable,
        )
        counts = difference.losses, difference.ties, difference.wins, difference.users
        return Comparison(
            self.spec, self.baseline, self.system, Difference(*turned, *counts), self.p_adjusted, self.alpha
        )

    def to_dict(self, metric: str) -> dict[str, Any]:
        """As `--format json` prints it, with None for what cannot be had."""
        names = {"metric": metric, "system": self.system, "baseline": self.baseline}
        values = vars(self.difference) | names | {"difference": self.difference.estimate, "p_adjusted": self.p_adjusted}
        return {key: None if isinstance(v := values[key], float) and not math.isfinite(v) else v for key in KEYS}


def choose_system(keyword: str, name: str | None, systems: Sequence[str]) -> str:
    """The system named, or the first."""
    if name is not None and name not in systems:
        raise InputError(
            argument(keyword) + f" names '{name}', which is not a loaded system. {suggest(str(name), systems)}"
        )
    return systems[0] if name is None else name


def compare_pairs(
    evaluation: Evaluation, specs: Sequence[Spec], pairs: Sequence[tuple[str, str]], test_config: TestConfig
) -> list[list[Comparison]]:
    """Per metric, a comparison for each (system, baseline), corrected across those pairs."""

    def compute() -> list[list[Comparison]]:
        answers = evaluation.ask(specs, list(dict.fromkeys(name for pair in pairs for name in pair)))
        tested = [(spec, answers[a][at], answers[b][at]) for at, spec in enumerate(specs) for a, b in pairs]
        measured = iter(measure_differences(tested, test_config, evaluation.settings.seed))
        result = []
        for spec in specs:
            own = [next(measured) for _ in pairs]
            rows = zip(
                pairs, own, adjust([difference.p for difference in own], test_config.correction).tolist(), strict=True
            )
            result.append([Comparison(spec, *pair, difference, p, test_config.alpha) for pair, difference, p in rows])
        return result

    return evaluation.memo.get(("compare", tuple(specs), tuple(map(str, specs)), tuple(pairs), test_config), compute)


def against_baseline(
    evaluation: Evaluation, specs: Sequence[Spec], systems: Sequence[str], baseline: str, test_config: TestConfig
) -> list[list[Comparison]]:
    return compare_pairs(evaluation, specs, [(name, baseline) for name in systems if name != baseline], test_config)


def all_pairs(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], test_config: TestConfig
) -> dict[tuple[str, str], Comparison]:
    """Both ways round, corrected for the number of pairs."""
    comparisons = compare_pairs(evaluation, [spec], list(combinations(sorted(systems), 2)), test_config)[0]
    return {(c.system, c.baseline): c for one in comparisons for c in (one, one.reversed())}
