"""The groups of users by one fact, and how each is served."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metrics.analysis.comparing import FEWEST_USERS, Comparison, compare_within, subset
from metrics.analysis.facts import groupings, groups, leading_groupings
from metrics.analysis.user_scores import per_user_outcomes
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.measures.averaging import Over
from metrics.measures.outcomes import Mean, Ratio, present
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig, interval


def users_among(outcome: Mean | Ratio, flags: Array) -> int:
    """Count the users of an outcome's flagged rows."""
    return outcome.units.having(flags) if outcome.units else int(np.count_nonzero(flags))


def all_groups(evaluation: Evaluation, named: str = "") -> dict[str, Array]:
    """Flag the users of each group of the leading groupings, and of the `named` one's, by the group's condition."""
    metadata, leading = evaluation.metadata, leading_groupings(evaluation.metadata)
    split = {by: groups(metadata, by) for by in groupings(metadata) if by in leading or named.startswith(f"{by}: ")}
    return {f"{by}: {name}": flags for by in split if len(split[by]) > 1 for name, flags in split[by].items()}


def by_segment(evaluation: Evaluation, spec: Spec, systems: Sequence[str], grouping: str, alpha: float) -> pd.DataFrame:
    """Each system's score in each group, with the columns group, system, value, low, high and users."""
    outcomes, rows = per_user_outcomes(evaluation, spec, systems), []
    for group, flags in groups(evaluation.metadata, grouping).items():
        for system, outcome in outcomes.items():
            part = subset(outcome, flags)
            if (value := part.score("").value) is not None:
                rows.append((group, system, value, *interval(part, alpha), int((~np.isnan(part.per_user)).sum())))
    if not rows:
        raise Unavailable("no user of these groups has a value")
    return pd.DataFrame(rows, columns=["group", "system", "value", "low", "high", "users"])


def challengers(
    evaluation: Evaluation, spec: Spec, table: pd.DataFrame, grouping: str, leader: str, test_config: TestConfig
) -> dict[str, Comparison]:
    """For each large group of `by_segment`'s table, test the best other system there against the leader.

    The tests are always corrected for the number of groups.
    """
    others = table[table["system"] != leader].sort_values("value", ascending=spec.sign < 0, kind="stable")
    best = others.drop_duplicates("group").set_index("group")["system"]
    outcomes = per_user_outcomes(evaluation, spec, [leader, *best.unique()])
    join, pairs = np.logical_or if spec.over is Over.EVENTS else np.logical_and, {}
    for group, flags in groups(evaluation.metadata, grouping).items():
        if group in best:
            counted = join(present(outcomes[best[group]]), present(outcomes[leader])) & flags
            if users_among(outcomes[leader], counted) >= FEWEST_USERS:
                pairs[group] = best[group], leader, flags
    strict = replace(test_config, test="t", correction="bh" if test_config.correction == "bh" else "holm")
    found = zip(pairs, compare_within(evaluation, spec, list(pairs.values()), strict), strict=True)
    return {group: one for group, one in found if one.status != "untested"}
