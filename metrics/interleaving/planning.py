"""Plan an experiment: the users that interleaving and an A/B test each need, under simulated clicks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding, merge_findings
from metrics.interleaving.mixing import EMPTY, MIXERS
from metrics.interleaving.options import check_choice, check_share
from metrics.interleaving.pair import LIST_FAULTS, choose_pair, input_findings, padded_lists
from metrics.interleaving.power import Signal, ab_signals, interleaving_signals
from metrics.messages import argument

if TYPE_CHECKING:
    import pandas as pd

CURVE_POINTS = 80


@dataclass(frozen=True, eq=False)
class Plan:
    """The users that an interleaving test and an A/B test would each need. Every figure is simulated.

    Attributes:
        needs: A row per click model: click_model, system, baseline, interleaving_users, ab_users, ratio,
            interleaving_favours, ab_favours and simulated (always true). The users are totals, rounded to at most
            two significant digits, and missing where a design finds no difference.
        curves: The power as the test grows: click_model, design ("interleaving" or "A/B"), users and power.
        findings: What was noticed in the inputs and in the simulation.
    """

    needs: pd.DataFrame
    curves: pd.DataFrame
    findings: list[Finding]


def plan_test(
    evaluation: Evaluation,
    systems: Sequence[str] | None = None,
    *,
    method: str = "team-draft",
    power: float = 0.8,
    alpha: float = 0.05,
    click_relevant: float = 0.8,
    click_other: float = 0.05,
    most_users: int | None = None,
) -> Plan:
    """Plan a test on an evaluation, which gives k and the seed. `metrics.interleaving.plan` describes the rest.

    A larger audience than `most_users` is simulated by a random sample of that many.
    """
    import pandas as pd

    _check_options(method, power, alpha, click_relevant, click_other)
    pair, configured = choose_pair(evaluation, systems), evaluation.raw.configured
    if configured.study.truth is None:
        raise InputError(
            "A plan simulates clicks from the truth, and there is none. Give it with " + argument("truth") + "."
        )
    audience = np.flatnonzero(configured.audience & (configured.truth.lengths > 0))
    if not configured.relevant_count[audience].any():
        raise InputError(
            "No user has a relevant item, so no system can earn more clicks. Lower " + argument("threshold") + "."
        )
    if most_users and len(audience) > most_users:
        audience = np.sort(np.random.default_rng(evaluation.settings.seed).choice(audience, most_users, replace=False))
    relevant = np.append(configured.relevant, False)  # for the -1 of a pair that is not in the truth

    def attraction(rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        owner = np.repeat(audience[rows], items.shape[1])
        liked = relevant[configured.truth.find(owner, np.maximum(items, 0).ravel())].reshape(items.shape)
        return np.where(items == EMPTY, 0.0, np.where(liked, click_relevant, click_other))

    baseline, system = (
        padded_lists(lists, audience) for lists in evaluation.raw.lists(pair, evaluation.settings.k).values()
    )
    rng = np.random.default_rng(evaluation.settings.seed)
    mixed = interleaving_signals(baseline, system, attraction, MIXERS[method], evaluation.settings.k, rng)
    split = ab_signals(baseline, system, attraction)
    rows = [_needs(model, pair, mixed[model], split[model], power, alpha) for model in mixed]
    needs = pd.DataFrame(rows).astype({"interleaving_users": "Int64", "ab_users": "Int64"})

    designs = {"interleaving": mixed, "A/B": split}
    most = max((row[key] or 0 for row in rows for key in ("interleaving_users", "ab_users")), default=0)
    sizes = np.unique(np.geomspace(2, 4 * max(most, 250), CURVE_POINTS).round().astype(np.int64)).tolist()
    points = [(m, d, n, designs[d][m].power(n, alpha)) for m in mixed for d in designs for n in sizes]
    curves = pd.DataFrame(points, columns=["click_model", "design", "users", "power"])
    findings = [*input_findings(evaluation, pair, LIST_FAULTS | {"missing-lists", "short-lists"}), *_caveats(rows)]
    return Plan(needs, curves, merge_findings(findings))


def _check_options(method: str, power: float, alpha: float, click_relevant: float, click_other: float) -> None:
    check_choice("method", method, MIXERS)
    check_share("power", power, 0.8)
    check_share("alpha", alpha, 0.05)
    check_share("click_relevant", click_relevant, 0.8, ends=True)
    check_share("click_other", click_other, 0.05, ends=True)
    if click_relevant <= click_other:
        raise InputError(
            argument("click_relevant")
            + " must be above "
            + argument("click_other")
            + ", or a better list would earn no more clicks."
        )


def _needs(
    model: str, pair: tuple[str, str], mixed: Signal, split: Signal, power: float, alpha: float
) -> dict[str, Any]:
    exact = [(signal.users(power, alpha), signal.digits) for signal in (mixed, split)]
    few, many = (users and int(_rounded(users, digits)) for users, digits in exact)
    return {
        "click_model": model,
        "system": pair[1],
        "baseline": pair[0],
        "interleaving_users": few,
        "ab_users": many,
        "ratio": _rounded(many / few, mixed.digits) if few and many else np.nan,
        "interleaving_favours": pair[mixed.effect > 0] if few else None,
        "ab_favours": pair[split.effect > 0] if many else None,
        "simulated": True,
    }


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _caveats(rows: list[dict[str, Any]]) -> Iterator[Finding]:
    effect = "Real users click otherwise, and the truth is only a sample of them: read the figures as rough sizes."
    yield Finding("simulated", "info", "these figures come from clicks simulated from the truth", effect=effect)
    for row in rows:
        under, mixed, split = f"under {row['click_model']} clicks", row["interleaving_favours"], row["ab_favours"]
        if mixed is None or split is None:
            design = "an A/B test finds no" if mixed else "interleaving finds no" if split else "neither test finds a"
            action = "No number of users is given for it."
            yield Finding("no-difference", "warning", f"{under} {design} difference", action=action)
        elif mixed != split:
            summary = f"{under} interleaving favours {mixed}, but an A/B test favours {split}"
            effect = "They would answer different questions, so the ratio is no saving."
            yield Finding("designs-disagree", "warning", summary, effect=effect)
