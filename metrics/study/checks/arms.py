"""Checks on an A/B test: how users were split among its arms, and whether purchases have values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from metrics.findings import Finding
from metrics.inputs.columns.headers import normalized
from metrics.messages import argument
from metrics.study.allocation import MISMATCH_P, Allocation
from metrics.study.checks.files import examples
from metrics.study.study import Events, Study

SAMPLE_RATIO, ASSUMED_SPLIT, SEVERAL_ARMS = "sample-ratio", "assumed-split", "several-arms"
QUOTED_ARMS = 4


def _purchases(events: Mapping[str, Events]) -> tuple[int, int]:
    """The number of purchases, and of those with a blank value."""
    values = [own.value[own.of_kind("purchase")] for own in events.values() if own.value is not None]
    return sum(map(len, values)), sum(int(np.isnan(own).sum()) for own in values)


def logged_outcomes(events: Mapping[str, Events], roles: Mapping[str, str]) -> frozenset[str]:
    """What a log has a column or an event for. Of anything else it cannot say that there was none."""

    def has(*kinds: str) -> bool:
        return any(own.of_kind(*kinds).any() for own in events.values())

    purchases, blank = _purchases(events)
    paid = "value" in roles and not has("survey") and ("event" not in roles or normalized(roles["value"]) != "price")
    sold = has("purchase", "refund") or "purchased" in roles or paid
    told = {
        "clicks": has("click") or "clicked" in roles,
        "purchases": sold,
        "purchase values": sold and "value" in roles and not 0 < blank == purchases,
    }
    return frozenset(outcome for outcome, known in told.items() if known)


def check_events(study: Study, source: str | None) -> Iterator[Finding]:
    """The findings that depend on no setting."""
    events = study.events or {}
    if len(shared := np.flatnonzero(np.sum([own.lengths > 0 for own in events.values()], axis=0) > 1)):
        yield Finding(
            SEVERAL_ARMS,
            "warning",
            "some users have events in several arms",
            len(shared),
            "user",
            "They count in each. In an A/B test, assign by user and not by session or request.",
            "What they met in one arm may change what they do in another, which blurs the difference.",
            examples(user=(study.users, shared)),
            source=source,
        )
    if "purchase values" in study.outcomes and (blank := _purchases(events)[1]):
        action, effect = "They count as purchases worth 0.", "Revenue per user is too low."
        yield Finding(
            "missing-values", "warning", "some purchases have no value", blank, "row", action, effect, source=source
        )


def check_split(split: Allocation | None) -> Iterator[Finding]:
    """The findings about the arms' sizes."""
    if split is None:
        return
    total = sum(split.users.values())
    rows = tuple(
        {"arm": arm, "users": n, "expected": round(total * split.planned[arm])} for arm, n in split.users.items()
    )
    if split.mismatched:
        furthest = sorted(split.users, key=lambda arm: -abs(split.users[arm] - total * split.planned[arm]))[
            :QUOTED_ARMS
        ]
        sizes = "; ".join(
            f"{arm} has {split.users[arm]:,} users, where {total * split.planned[arm]:,.0f} were expected"
            for arm in sorted(furthest)
        )
        yield Finding(
            SAMPLE_RATIO,
            "serious",
            f"the A/B test's split of users is off: {sizes} (p < {MISMATCH_P})",
            action="If another split was planned, give it with "
            + argument("expected_split")
            + ". Otherwise look for users who were lost in assignment or logging.",
            effect="The arms may hold different kinds of users, so no difference between them can be trusted.",
            examples=rows,
        )
    if split.by_size:
        plan = ":".join(f"{arm}={100 * share:.4g}" for arm, share in split.planned.items())
        yield Finding(
            ASSUMED_SPLIT,
            "info",
            "the expected split names no arms",
            action="Its shares went to the control first, and then by name, as in "
            + argument("expected_split", plan)
            + ".",
            effect="If another order was meant, name the arms.",
            examples=rows,
        )
