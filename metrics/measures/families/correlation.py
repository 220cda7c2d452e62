"""Whether the system orders a user's rated items as the user does."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.kernels.order_statistics import PairCounts, average_ranks, count_pairs
from metrics.kernels.ragged import Ragged
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import choice
from metrics.measures.registry import family

metric = family(
    "Rank correlation",
    "Does the system order items as the user would?",
    needs=lambda options: "run, truth" if options["on"] == "list" else "predictions, truth",
    cutoff=lambda options: "list" if options["on"] == "list" else "none",
    over=Over.AUDIENCE,
    range="−1 to 1",
    undefined="no user has two items that both they and the system tell apart",
)
ON = choice("predictions list", "Take the system's order from its predictions, or from its list.")


def _rated(c: Context, on: str) -> tuple[Ragged, Array, Array]:
    """Each user's items that both the user and the system have scored, with both scores."""
    if on == "predictions":
        return c.pairs, c.pairs.rating, c.pairs.prediction
    judged = c.rated.where(c.configured.judged[c.rated.row])
    return judged, c.configured.truth.rating[judged.row], -judged.rank


def _pairs(c: Context, on: str) -> PairCounts:
    return c.shared(("pair counts", on), lambda: count_pairs(*_rated(c, on)))


@metric(
    "Spearman's ρ",
    summary="How closely the system's order of a user's items follows the user's own: 1 is the same, −1 reversed.",
    formula=r"\operatorname{corr}(\text{rank by rating},\ \text{rank by the system})",
    use="When the whole order matters and the scale of the predictions does not.",
    caveat="A swap at the bottom costs as much as one at the top. On short lists it rests on few users.",
    options={"on": ON},
    source="Spearman 1904",
)
def spearman(c: Context, on: str) -> Array:
    rows, rating, value = _rated(c, on)
    middle = (rows.lengths[rows.owner] + 1) / 2
    x, y = average_ranks(rows, rating) - middle, average_ranks(rows, value) - middle
    return divide(rows.sum(x * y), np.sqrt(rows.sum(x * x) * rows.sum(y * y)), np.nan)


@metric(
    "Kendall's τ",
    summary="The share of pairs of items that the system orders as the user does, less the share that it reverses.",
    formula=r"\frac{\text{agreeing pairs} - \text{reversed pairs}}"
    r"{\sqrt{\text{pairs the user tells apart} \cdot \text{pairs the system tells apart}}}",
    use="When you want a correlation that reads as a share of pairs.",
    caveat="Star ratings tie often, and the variants treat ties very differently.",
    options={
        "on": ON,
        "variant": choice("b a strict", "Leave ties out of the divisor, keep them in, or count them as reversed."),
    },
    source="Kendall 1938 and 1945",
)
def kendall(c: Context, on: str, variant: str) -> Array:
    n = _pairs(c, on)
    if variant == "strict":
        return divide(2 * n.concordant, n.total, np.nan) - 1
    untied = n.total if variant == "a" else np.sqrt((n.total - n.tied_x) * (n.total - n.tied_y))
    return divide(n.concordant - n.discordant, untied, np.nan)


@metric(
    "NDPM",
    aliases=("ndmp",),
    direction="lower",
    range="0 to 1",
    summary="The share of the user's preferences between two items that the system gets wrong; a tie is half wrong.",
    formula=r"\frac{\text{reversed pairs} + \frac12\,\text{pairs the system ties}}{\text{pairs the user tells apart}}",
    use="With star ratings, as it does not punish ordering items that the user rated alike.",
    caveat="Some texts count the agreeing pairs in place of the tied ones, so that a perfect order scores 0.5.",
    options={"on": ON, "count": choice("tied agreeing", "The pairs that count as half wrong.")},
    undefined="no user has two differently rated items with a system value",
    source="Yao 1995",
)
def ndpm(c: Context, on: str, count: str) -> Array:
    n = _pairs(c, on)
    preferred = n.total - n.tied_x
    half_wrong = preferred - n.concordant - n.discordant if count == "tied" else n.concordant
    return divide(2 * n.discordant + half_wrong, 2 * preferred, np.nan)
