"""Whether the lists show users something new."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.families.graded import HALF_LIFE, half_life_terms
from metrics.measures.options import SIMILARITY, Flag, choice
from metrics.measures.registry import Options, family

metric = family("Novelty", "Do users see something new?", needs="run, history", over=Over.LIST)
RANDOM_WINS = "Random lists score highest, so read it beside accuracy."
MODEL = {
    "discount": choice("log none", "Weigh ranks by 1/log2(r + 1), or equally."),
    "relevance": Flag("Count only the novelty of hits."),
}


@metric(
    "Novelty",
    aliases=("novelty", "list_personalization"),
    range="0 or more, in bits",
    summary="How little known the recommended items are: each step of 1 means half as many people have had them.",
    formula=r"\operatorname{mean}_{i \in L} \log_2 \frac{n}{n_i}",
    use="As the usual measure of how far a system strays from the bestsellers. Also called self-information.",
    caveat=RANDOM_WINS,
    source="Zhou et al. 2010",
)
def self_information(c: Context) -> Array:
    return c.lists.mean(c.catalog.surprise[c.lists.item])


@metric(
    "Discovery",
    needs="run, known",
    summary="The share of the list that is new to the user.",
    formula=r"\frac{|L \setminus \text{known}|}{|L|}",
    use="When you know what users have seen or heard of.",
    caveat="It is 1 for any system that filters the history, unless a known table says more.",
)
def discovery(c: Context) -> Array:
    return c.lists.mean(~c.known)


@metric(
    "Novelty precision",
    needs="run, truth, known",
    summary="The share of the list that is both new to the user and liked.",
    formula=r"\frac{|C \cap L|}{|L|}, \quad C = R \setminus \text{known}",
    use="To give no credit for what the user would have found anyway.",
    caveat="Users with nothing relevant count as 0 here, so it differs from precision even when nothing is known.",
)
def novelty_precision(c: Context) -> Array:
    return divide(c.hits.sum(c.configured.novel[c.hits.row]), c.lengths)


@metric(
    "Novelty recall",
    needs="run, truth, known",
    over=Over.NOVEL,
    summary="Of the liked items that the user did not know yet, the share that were recommended.",
    formula=r"\frac{|C \cap L|}{|C|}, \quad C = R \setminus \text{known}",
    use="Where repeat use makes plain recall easy.",
    caveat="It equals recall when no relevant item is known.",
)
def novelty_recall(c: Context) -> Array:
    return divide(c.hits.sum(c.configured.novel[c.hits.row]), c.configured.truth.sum(c.configured.novel))


@metric(
    "Item novelty",
    needs="run, similarity",
    range="0 to 1; up to 2 with embeddings",
    summary="How unlike the rest of its list each item is.",
    formula=r"\operatorname{mean}_{i \in L}\ \operatorname{mean}_{j \in L,\, j \ne i} d(i, j)",
    use="Item by item in one user's list, to see which items widen it.",
    caveat="Averaged over a list it equals intra-list diversity.",
    options={"similarity": SIMILARITY},
    undefined="no list has two items",
    source="Zhang and Hurley 2008",
)
def item_novelty(c: Context, similarity: str) -> Array:
    return 1 - c.similarity_within(similarity)


@metric(
    "Novel half-life utility",
    needs="run, truth, history",
    over=Over.REL,
    range="0 or more",
    summary="Half-life utility in which a little-known item earns more than a famous one.",
    formula=r"\sum_r \text{HLU}_r \cdot \log_2 \frac{n}{n_{i_r}}",
    use="To reward accuracy on items that popularity would not have found.",
    caveat="A few hits on very rare items can dominate it.",
    options=HALF_LIFE,
)
def nhlu(c: Context, half_life: float, neutral: float | None) -> Array:
    return c.rated.sum(
        half_life_terms(c, half_life, neutral) * c.catalog.surprise[c.configured.truth.item[c.rated.row]]
    )


def _model_needs(options: Options) -> str:
    return "run, truth, history" if options["relevance"] else "run, history"


def _weighted(novelty: str) -> str:
    return rf"\frac{{\sum_r w_r {novelty}}}{{\sum_r w_r}}, \quad w_r = \frac{{1}}{{\log_2(r+1)}}"


def _expected(c: Context, novelty: Array, discount: str, relevance: bool) -> Array:
    weight = 1 / np.log2(c.lists.rank + 1) if discount == "log" else np.ones(c.lists.size)
    return divide(c.lists.sum(weight * novelty * (c.is_hit if relevance else 1)), c.lists.sum(weight))


@metric(
    "Expected popularity complement",
    needs=_model_needs,
    summary="The chance that an item seen in the list is one that a random user has not had.",
    formula=_weighted(r"(1 - n_{i_r}/n)"),
    use="For novelty that weighs the top of the list and, if asked, only hits.",
    caveat="In a large, sparse catalogue every system scores close to 1.",
    options=MODEL,
    source="Vargas and Castells 2011",
)
def epc(c: Context, discount: str, relevance: bool) -> Array:
    return _expected(c, 1 - c.catalog.popularity[c.lists.item] / c.catalog.history_users, discount, relevance)


@metric(
    "Expected free discovery",
    needs=_model_needs,
    range="0 or more, in bits",
    summary="How unlikely users are to come upon the listed items by themselves.",
    formula=_weighted(r"\log_2 (\sum_j n_j / n_{i_r})"),
    use="Like expected popularity complement, with more spread among rare items.",
    caveat=RANDOM_WINS,
    options=MODEL,
    source="Vargas and Castells 2011",
)
def efd(c: Context, discount: str, relevance: bool) -> Array:
    popularity = c.catalog.popularity
    return _expected(c, np.log2(popularity.sum() / popularity.clip(1))[c.lists.item], discount, relevance)


@metric(
    "Expected profile distance",
    needs=_model_needs,
    range="0 to 1; up to 2 with embeddings",
    summary="How far the listed items lie from what this user has had before.",
    formula=_weighted(r"\operatorname{mean}_{j \in H} d(i_r, j)"),
    use="For novelty to this user, not to the crowd.",
    caveat=RANDOM_WINS,
    options={**MODEL, "similarity": SIMILARITY},
    undefined="no user with a list has a history",
    source="Vargas and Castells 2011",
)
def epd(c: Context, discount: str, relevance: bool, similarity: str) -> Array:
    return _expected(c, 1 - c.similarity_to_history(similarity), discount, relevance)
