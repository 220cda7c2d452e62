"""The planned split of an A/B test's users among its arms, and the test of the real one against it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from metrics.errors import InputError
from metrics.messages import argument
from metrics.suggest import suggest

MISMATCH_P = 0.001
_CONTROL = re.compile(r"(?i)(?<![a-z])(control|ctrl|base|baseline|old|current|prod|production|incumbent)(?![a-z])")
_SHARE = re.compile(r"\s*(?:([^\d.].*?|[^:,]+?)\s*=)?\s*(\d+\.?\d*|\.\d+)\s*%?\s*(?:[:,/](?!$)|$)")


def read_split(text: str) -> list[tuple[str | None, float]]:
    """Each share of "90:10" or "old=90:new=10", with its arm if that is named. Raises ValueError for other text."""
    shares, at = [], 0
    while at < len(text):
        if not (found := _SHARE.match(text, at)):
            raise ValueError
        shares.append((found[1], float(found[2])))
        at = found.end()
    names = {name for name, _ in shares}
    named_alike = names == {None} or (None not in names and len(names) == len(shares))
    if len(shares) < 2 or not named_alike or not all(0 < share < math.inf for _, share in shares):
        raise ValueError
    return shares


def parse_split(value: Any) -> str:
    """The setting as text, from text, a list of shares, or a mapping from arms to shares."""
    if not isinstance(value, str):
        parts = [f"{arm}={share}" for arm, share in value.items()] if isinstance(value, Mapping) else map(str, value)
        value = ":".join(parts)
    read_split(value)
    return value


@dataclass(frozen=True)
class Allocation:
    """The users of each arm, and the share that was planned for it."""

    users: Mapping[str, int]
    planned: Mapping[str, float]
    by_size: bool  # whether the plan has unequal shares and no names. Saved evaluations hold it under this name

    @classmethod
    def of(cls, users: Mapping[str, int], expected: str | None) -> Allocation:
        """Give each arm its share of the `expected` split, by default an equal one. The control comes first."""
        shares = read_split(expected) if expected else [(None, 1.0)] * len(users)
        if unknown := [name for name, _ in shares if name is not None and name not in users]:
            problem = f" names '{unknown[0]}', which is no arm of the events. {suggest(unknown[0], users)}"
            raise InputError(argument("expected_split") + problem)
        if len(shares) != len(users):
            problem = f" has {len(shares)} shares, but the arms of the events are {', '.join(users)}."
            raise InputError(argument("expected_split") + problem + " Give a share for each arm.")
        sizes = [share for _, share in shares]
        named = {name: share for name, share in shares if name is not None}
        planned = named or dict(zip(sorted(users, key=lambda arm: (not _CONTROL.search(arm), arm)), sizes, strict=True))
        return cls(users, {arm: planned[arm] / sum(sizes) for arm in users}, not named and len(set(sizes)) > 1)

    @property
    def p(self) -> float:
        """The p-value of Pearson's chi-square test of the arms' sizes against the plan."""
        from scipy.special import chdtrc

        seen = np.array(list(self.users.values()))
        expected = seen.sum() * np.array(list(self.planned.values()))
        return float(chdtrc(len(seen) - 1, ((seen - expected) ** 2 / expected).sum()))

    @property
    def mismatched(self) -> bool:
        return self.p < MISMATCH_P
