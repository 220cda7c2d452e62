"""The findings about a run's off-policy estimates."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from metrics.errors import Unavailable
from metrics.findings import Finding
from metrics.measures.context import Context
from metrics.measures.families.off_policy import predicted_rewards
from metrics.measures.needs import require
from metrics.measures.overlap import FEW_REWARDS, FEWEST_REWARDS, FEWEST_ROWS, Overlap

LITTLE_OVERLAP = "little-overlap"


def check_predicted_rewards(context: Context) -> Iterator[Finding]:
    """For one partition of the users."""
    try:
        require(context.configured, context.run, ["run", "logged", "predictions"])
        blank = np.isnan(predicted_rewards(context))
    except Unavailable:
        return
    assert context.study.logged is not None
    if count := int(context.study.logged.sum(blank)[context.configured.segment].sum()):
        summary = "in some logged slots the run lists an item that has no prediction"
        effect = "The doubly robust estimate stays unbiased, but is no steadier than IPS there."
        yield Finding("missing-predictions", "warning", summary, count, "slot", "Those count as 0.", effect)


def check_overlap(overlap: Overlap | None) -> Iterator[Finding]:
    """For all users together."""
    if overlap is None or not overlap.rows or not overlap.doubt:
        return
    rows = f"an effective {overlap.effective_rows:,.0f} of {overlap.rows:,.0f} logged rows"
    cure = "Log more traffic, or let the logging system show this run's lists more often."
    if overlap.effective_rows < FEWEST_ROWS:
        cause = f"its estimates rest on {rows}, and need {FEWEST_ROWS}"
    elif overlap.doubt == FEW_REWARDS:
        cause = (
            f"among {rows}, {overlap.expected_rewards:.1f} rewards are to be expected, and it takes {FEWEST_REWARDS}"
        )
    else:
        cause = f"its mean weight is {overlap.mean_weight:.2f}, where 1 is expected"
        cure = "Check that each propensity is the chance of that item at that position, and that no rows were dropped."
        if overlap.mean_weight < 1:
            cure = "Check that it has a list for each logged user, of items that the logging system could show there."
    effect = "Its off-policy estimates are given, but are not tested and win nothing."
    yield Finding(LITTLE_OVERLAP, "warning", f"{overlap.doubt}: {cause}", action=cure, effect=effect)
