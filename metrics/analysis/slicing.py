"""Finding the one or two conditions on facts under which some values are furthest below the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from metrics.analysis.facts import BLANK, Fact
from metrics.analysis.view_state import as_text
from metrics.kernels.arrays import Array

MOST_BINS = 64  # of one fact
BEAM = 12  # the best single conditions, each of which is tried with every other
FEWEST_ROWS = 10  # on either side
LEAST_Z = 2.5
SECOND_CONDITION = 9.0  # what it must add to z²: about what the best of many useless ones does


class Cut(NamedTuple):
    """One condition on a fact. Its sign is ":" for a label."""

    fact: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.fact}: {self.value}" if self.sign == ":" else " ".join(self)


class Slicer:
    """Holds some facts in bins, and every condition on them as a set of bins, so that all are summed in one pass."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        parts = [_by_number(fact) if fact.numeric else _by_label(fact) for fact in facts]
        self._bins = sparse.hstack([bins for bins, _, _ in parts], "csr")  # rows × bins
        self._sets = sparse.block_diag([sets for _, sets, _ in parts], "csc")  # bins × conditions
        self._cuts = [cut for _, _, cuts in parts for cut in cuts]

    def flags(self, cuts: Sequence[Cut]) -> Array:
        """Flag the rows that meet all of these conditions."""
        return np.logical_and.reduce(self._meeting(self._bins, [self._cuts.index(cut) for cut in cuts]), axis=1)

    def _meeting(self, bins: sparse.csr_array, places: Sequence[int]) -> Array:
        return bins @ self._sets[:, list(places)].toarray() > 0

    def lowest(self, values: Array, negative: bool = False) -> list[Cut]:
        """Find the conditions whose rows are most clearly below the rest; with `negative`, and below 0.

        Rows whose value is NaN are left out. The list is empty if nothing stands out.
        """
        counted = ~np.isnan(values)
        if counted.sum() < 2 * FEWEST_ROWS or not self._cuts or not (spread := values[counted].std()) > 1e-12:
            return []
        bins, values = self._bins[np.flatnonzero(counted)], values[counted] / spread

        def z_within(flags: Array) -> Array:
            """Score every condition among the rows of each column of flags. Rounding lets the first of equals win."""
            size, total = np.hsplit(self._sets.T @ (bins.T @ np.hstack([flags, flags * values[:, None]])), 2)
            usable = (size >= FEWEST_ROWS) & (size <= len(values) - FEWEST_ROWS)
            size = np.where(usable, size, 1)
            z = (size * values.mean() - total) / np.sqrt(size * (1 - size / len(values)))
            return np.where(usable, np.minimum(z, -total / np.sqrt(size)) if negative else z, 0).round(6)

        def partner(places: Sequence[int]) -> tuple[float, int]:
            """Find the condition that does best together with any one of these."""
            z = z_within(self._meeting(bins, places)).max(axis=1)
            return float(z.max()), int(z.argmax())

        alone, beam = z_within(np.ones((len(values), 1)))[:, 0], dict[tuple[str, ...], int]()
        for place in np.argsort(-alone, kind="stable").tolist():
            cut = self._cuts[place]
            beam.setdefault(cut if cut.sign == ":" else cut[:2], place)  # one threshold each way
        _, second = partner(list(beam.values())[:BEAM])
        _, first = partner([second])  # its threshold was chosen without the second condition
        (z, second), best = partner([first]), int(alone.argmax())
        if z**2 > alone[best] ** 2 + SECOND_CONDITION:
            return [self._cuts[place] for place in sorted((first, second))]
        return [self._cuts[best]] if alone[best] >= LEAST_Z else []


Binned = tuple[sparse.csr_array, sparse.csr_array, list[Cut]]  # rows × bins, bins × conditions, and the conditions


def _by_number(fact: Fact) -> Binned:
    """Cut a numeric fact at its quantiles. The last bin holds the blanks."""
    values, blank = fact.numbers, np.isnan(fact.numbers)
    tops = np.unique(filled := values[~blank])
    if len(tops) > MOST_BINS:
        tops = np.unique(np.quantile(filled, np.linspace(0, 1, MOST_BINS + 1), method="inverted_cdf"))
    edges = [_rounded_up(top, gap) for top, gap in zip(tops[:-1].tolist(), np.diff(tops).tolist(), strict=True)]
    place, bins = np.where(blank, len(edges) + 1, np.searchsorted(edges, values)), np.arange(len(edges) + 2)
    sets = {}
    for at, edge in enumerate(edges):
        sets[Cut(fact.name, "==" if edge == tops[0] else "<=", as_text(edge))] = bins <= at
        sets[Cut(fact.name, ">", as_text(edge))] = (bins > at) & (bins <= len(edges))
    if not fact.built_in:
        sets[Cut(fact.name, ":", BLANK)] = bins > len(edges)
    rows = sparse.csr_array((np.ones(len(place)), place, np.arange(len(place) + 1)), (len(place), len(bins)))
    return rows, sparse.csr_array(np.array(list(sets.values()), float).reshape(-1, len(bins)).T), list(sets)


def _rounded_up(value: float, gap: float) -> float:
    """Shorten a threshold without reaching the next one, which is `gap` above. A whole number stays as it is."""
    digits = -math.floor(math.log10(gap))
    if value % 1 == 0 or digits > 12:
        return value
    return near if (near := round(value, digits)) >= value else round(near + 10.0**-digits, digits)


def _by_label(fact: Fact) -> Binned:
    """Give a bin to each of a fact's commonest labels, and one to the blanks."""
    labels = fact.labels
    common = np.argsort(-np.bincount(labels.sets.item, minlength=len(labels.names)), kind="stable")[:MOST_BINS]
    blank = (labels.sets.lengths == 0) & (not fact.built_in)
    cuts = [Cut(fact.name, ":", name) for name in (*(labels.names[code] for code in common), BLANK)]
    rows = sparse.hstack([labels.matrix[:, common], sparse.csr_array(blank[:, None].astype(float))], "csr")
    return rows, sparse.eye_array(len(cuts), format="csr"), cuts
