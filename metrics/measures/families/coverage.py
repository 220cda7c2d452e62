"""How much of the catalogue and of the audience a system reaches."""

from __future__ import annotations

import numpy as np

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, divide
from metrics.lacks import Lack
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number, choice
from metrics.measures.outcomes import Tally
from metrics.measures.registry import family

metric = family("Coverage", "How much of the catalogue and the audience is reached?", needs="run", over=Over.POOL)


def _reach(c: Context, among: Array, total: int) -> Tally:
    return c.tally(c.exposure[among], lambda tally: float(divide(np.count_nonzero(tally.counts), total, np.nan)))


@metric(
    "Catalogue coverage",
    summary="The share of the catalogue that is recommended to at least one user.",
    formula=r"\frac{|\bigcup_u L_u|}{|I|}",
    use="To see whether most of the catalogue ever gets a chance.",
    caveat="One showing counts as much as a million, and it grows with the number of users. Random lists score best.",
    source="Herlocker et al. 2004",
)
def catalog_coverage(c: Context) -> Tally:
    return _reach(c, c.catalog.member, c.catalog.size)


@metric(
    "Useful coverage",
    needs="run, truth",
    summary="Catalogue coverage that counts only the items that somebody liked.",
    formula=r"\frac{|\bigcup_u L_u \cap \bigcup_u R_u|}{|I|}",
    use="To keep a system from gaining coverage with items that nobody wants.",
    caveat="The item need not have been shown to the user who liked it.",
    options={"denominator": choice("catalog relevant", "Divide by the catalogue, or by the items that anyone liked.")},
    undefined="no item is relevant to anyone",
    source="Ge et al. 2010",
)
def weighted_catalog_coverage(c: Context, denominator: str) -> Tally:
    useful = c.configured.is_relevant(c.catalog.top_rating)
    return _reach(c, useful, c.catalog.size if denominator == "catalog" else int(useful.sum()))


@metric(
    "User coverage",
    over=Over.AUDIENCE,
    summary="The share of users who get recommendations at all.",
    formula=r"\frac{|\{u : |L_u| \ge \text{min items}\}|}{|U|}",
    use="To find systems that fail new or unusual users. Some texts call it prediction coverage.",
    caveat="A fallback to popular items reaches 1.",
    options={"min_items": Number(1, "The shortest list that counts.", 1, whole=True)},
    every_slot=True,
    source="Shani and Gunawardana 2011",
)
def user_coverage(c: Context, min_items: int) -> Array:
    return (c.lengths >= min_items).astype(float)


@metric(
    "Unknown items",
    over=Over.LIST,
    direction="lower",
    summary="The share of the list that is not in the catalogue, such as titles that a language model made up.",
    formula=r"\frac{|L \setminus I|}{|L|}",
    use="For any system that writes its lists as text. Metrics that describe lists leave these items out.",
    caveat="An items table that is out of date makes real items unknown.",
    every_slot=True,
)
def unknown_rate(c: Context) -> Array:
    if "items" not in c.study.kinds:
        raise Unavailable(Lack("needs an items table", ("items",)))
    return c.lists.mean(~c.catalog.member[c.lists.item])
