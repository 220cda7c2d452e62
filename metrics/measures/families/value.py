"""What the recommendations earn: in an A/B test, and offline from the items' prices."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Text
from metrics.measures.registry import family

metric = family("Value", "What do the recommendations earn?", over=Over.EVENTS, cutoff="none")
NO_USERS = "no user has an event under the system"


@metric(
    "Conversion rate",
    needs="events, purchases",
    summary="The share of a system's users who bought something.",
    formula=r"\frac{|\{u : \text{a purchase}\}|}{|\{u : \text{any event}\}|}",
    use="In an A/B test, to see whether clicks lead anywhere.",
    caveat="A small purchase counts as much as a large one.",
    undefined=NO_USERS,
)
def conversion_rate(c: Context) -> Array:
    return c.events.reduce(np.maximum, c.events.of_kind("purchase"), np.nan)


@metric(
    "Revenue per user",
    needs="events, purchase values",
    range="in the unit of the values",
    summary="What a system's users spent, on average, with those who bought nothing.",
    formula=r"\frac{\sum \text{values of purchases} - \sum \text{refunds}}{|\{u : \text{any event}\}|}",
    use="In an A/B test, as the result that clicks and conversions stand in for.",
    caveat="A few large orders make it noisy, so it takes many more users than the click-through rate.",
    undefined=NO_USERS,
)
def revenue_per_user(c: Context) -> Array:
    assert c.events.value is not None
    return c.events.reduce(np.add, c.events.of_kind("purchase", "refund") * np.nan_to_num(c.events.value), np.nan)


@metric(
    "Hit value",
    needs="run, truth",
    over=Over.REL,
    cutoff="list",
    range="in the unit of the column",
    summary="What the recommended items that the user liked are worth together.",
    formula=r"\sum_{i \in L \cap R} \text{price}(i)",
    use="Offline, when hits differ in price or margin.",
    caveat="The user might have bought them anyway. An item with no price counts as 0.",
    options={"column": Text("The column of the items table that holds each item's worth.", "price")},
)
def hit_value(c: Context, column: str) -> Array:
    return c.hits.sum(c.catalog.amounts(column)[c.configured.truth.item[c.hits.row]])
