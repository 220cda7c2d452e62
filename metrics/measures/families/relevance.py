"""How many relevant items a list holds, wherever they stand in it."""

from __future__ import annotations

from metrics.kernels.arrays import Array, divide
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import choice, share
from metrics.measures.outcomes import Ratio
from metrics.measures.registry import family

metric = family("Relevance", "Does the list hold what the user wants?", needs="run, truth", over=Over.REL)
ALPHA = share(0.5, "The weight of precision; recall gets the rest.")


@metric(
    "Precision",
    summary="The share of the recommended items that the user liked.",
    formula=r"\frac{h}{k}",
    use="When every slot on the screen counts equally.",
    caveat="A user with two relevant items can score no more than 2/k, so values look low and fall as k grows.",
    options={"denominator": choice("k list min", "Divide by k, by the list's length, or by min(k, |R|).")},
    source="Manning, Raghavan and Schütze 2008",
)
def precision(c: Context, denominator: str) -> Array:
    if denominator == "list":
        return divide(c.hits.lengths, c.lengths)
    return divide(c.hits.lengths, c.depth if denominator == "k" else c.depth.clip(max=c.configured.relevant_count))


@metric(
    "Recall",
    summary="The share of the items that the user liked that were recommended.",
    formula=r"\frac{h}{|R|}",
    use="When the aim is to find everything, as in the first stage of a pipeline.",
    caveat="It can only rise with k, and users with more than k relevant items cannot reach 1.",
    options={"denominator": choice("relevant min", "Divide by |R|, or by min(k, |R|).")},
    source="Manning, Raghavan and Schütze 2008",
)
def recall(c: Context, denominator: str) -> Array:
    relevant = c.configured.relevant_count
    return divide(c.hits.lengths, relevant if denominator == "relevant" else c.capped(relevant))


@metric(
    "F-measure",
    aliases=("f1",),
    summary="Precision and recall in one number, which is high only if both are.",
    formula=r"\frac{1}{\alpha/\text{precision} + (1-\alpha)/\text{recall}}",
    use="To choose a list length, or when one number must stand for both.",
    caveat="It is taken per user and then averaged, so it is not the F of mean precision and mean recall.",
    options={"alpha": ALPHA},
    source="van Rijsbergen 1979",
)
def f(c: Context, alpha: float) -> Array:
    return divide(c.hits.lengths, alpha * c.depth + (1 - alpha) * c.configured.relevant_count)


@metric(
    "E-measure",
    direction="lower",
    empty=1.0,
    summary="The F-measure as an error: how far the list is from perfect precision and recall.",
    formula=r"1 - F",
    use="To match texts that follow van Rijsbergen.",
    caveat="It says nothing that F does not.",
    options={"alpha": ALPHA},
    source="van Rijsbergen 1979",
)
def e_measure(c: Context, alpha: float) -> Array:
    return 1 - f(c, alpha)


@metric(
    "R-precision",
    cutoff="none",
    summary="Precision when each user is shown as many items as they liked.",
    formula=r"\frac{|\{\text{hits at rank} \le |R|\}|}{|R|}",
    use="When users differ widely in how many relevant items they have.",
    caveat="With one or two relevant items per user it looks at the very top only, and is noisy.",
    source="Manning, Raghavan and Schütze 2008",
)
def r_precision(c: Context) -> Array:
    relevant = c.configured.relevant_count
    return divide(c.hits.sum(c.hits.rank <= relevant[c.hits.owner]), relevant)


@metric(
    "Hit rate",
    aliases=("success", "hr"),
    summary="The share of users who were shown at least one item that they liked.",
    formula=r"[h > 0]",
    use="When one good item is enough, and to explain results to anyone.",
    caveat="It ignores where the hit stands and how many there are, and nears 1 on long lists.",
    source="Deshpande and Karypis 2004",
)
def hit_rate(c: Context) -> Array:
    return (c.hits.lengths > 0).astype(float)


@metric(
    "Item hit rate",
    summary="The share of all liked items, over all users, that were recommended.",
    formula=r"\frac{\sum_u h_u}{\sum_u |R_u|}",
    use="When each purchase or play counts equally, whoever makes it.",
    caveat="The most active users dominate it.",
)
def item_hit_rate(c: Context) -> Ratio:
    return Ratio(c.hits.lengths, c.configured.relevant_count)
