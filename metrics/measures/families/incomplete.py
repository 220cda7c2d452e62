"""Metrics for a truth in which most items were never judged."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.registry import family

metric = family("Incomplete truth", "What if unrated items are unknown, not bad?", needs="run, truth", over=Over.REL)
EPSILON = 1e-5


def _rejected_above(c: Context) -> Array:
    """Per hit, the judged but not relevant items above it."""
    relevant = c.configured.relevant[c.rated.row]
    return c.rated.count_before(c.configured.judged[c.rated.row] & ~relevant)[relevant]


@metric(
    "bpref",
    summary="How rarely an item that the user disliked stands above one that they liked; unrated items do not count.",
    formula=r"\frac{1}{|R|} \sum_{\text{hits}} \left(1 - "
    r"\frac{\min(\text{dislikes above},\, |R|)}{\min(\text{all dislikes},\, |R|)}\right)",
    use="When the truth holds dislikes as well as likes, and covers few of the listed items.",
    caveat="Without dislikes in the truth it equals recall.",
    source="Buckley and Voorhees 2004",
)
def bpref(c: Context) -> Array:
    relevant, user = c.configured.relevant_count, c.hits.owner
    rejected = c.configured.truth.sum(c.configured.judged & ~c.configured.relevant)
    penalty = divide(np.minimum(_rejected_above(c), relevant[user]), np.minimum(rejected, relevant)[user])
    return divide(c.hits.sum(1 - penalty), relevant)


@metric(
    "Inferred AP",
    summary="Average precision, estimated when only a random sample of the candidates was judged.",
    formula=r"\frac{1}{|R|} \sum_{\text{hits}} \left(\frac{1}{r} + \frac{\text{truth rows above}}{r} \cdot "
    r"\frac{\text{hits above} + \varepsilon}{\text{judged rows above} + 2\varepsilon}\right)",
    use="With pooled judgements in which unjudged rows are marked.",
    caveat="Without unjudged rows it equals MAP, and users do not rate a random sample.",
    source="Yilmaz and Aslam 2006",
)
def infap(c: Context) -> Array:
    hits = c.hits
    pooled = c.rated.position[c.configured.relevant[c.rated.row]]
    share = (hits.position + EPSILON) / (hits.position + _rejected_above(c) + 2 * EPSILON)
    return divide(hits.sum((1 + pooled * share) / hits.rank), c.configured.relevant_count)


@metric(
    "Judged share",
    over=Over.LIST,
    summary="The share of the recommended items that the user has rated at all.",
    formula=r"\frac{|\{i \in L : i \text{ is judged}\}|}{|L|}",
    use="To see how much of each list the other metrics can speak of.",
    caveat="A low value may mean a bold system, not a bad one.",
)
def judged(c: Context) -> Array:
    return divide(c.rated.sum(c.configured.judged[c.rated.row]), c.lengths)
