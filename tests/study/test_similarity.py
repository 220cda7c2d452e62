"""Every blocked path of the similarities against scikit-learn's full matrix."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from metrics.kernels.ragged import Lists, Sets
from metrics.measures.families import list_diversity
from metrics.study import similarity
from metrics.study.similarity import DenseVectors, FewVectors, Reduce, SharedUsers, SparseVectors
from tests.kernels.segments import flat, nested, random_lists
from tests.support import evaluate, pairs, score, table

ITEMS = 40
rng = np.random.default_rng(0)
# Item 0 has more users than a byte can count, and the last has none.
HAS = rng.random((ITEMS, 300)) < np.append(0.95 / np.arange(1, ITEMS), 0)[:, None]
FULL = cosine_similarity(HAS)
LISTED, OWNED = random_lists(rng, 25, 30, ITEMS), random_lists(rng, 25, 20, ITEMS)
LISTS, SETS = Lists(*flat(LISTED, np.int32), None), Lists(*flat(OWNED, np.int32), None)
SMALLEST = Reduce(lambda sims: sims.min(axis=1), np.inf)


def shared_users():
    item, user = np.nonzero(HAS)
    return SharedUsers(Sets.of(user, item, HAS.shape[1]), np.argsort(np.argsort(-HAS.sum(axis=1))).astype(np.int32))


KINDS = {
    "dense": lambda: DenseVectors(normalize(HAS)),
    "few": lambda: FewVectors(*np.unique(normalize(HAS), axis=0, return_inverse=True)),
    "sparse": lambda: SparseVectors(csr_array(normalize(HAS))),
    "shared users": shared_users,
}
TINY = {"CELLS": 600, "BLOCK": 200, "BAND": 150, "KEPT_CELLS": 5 * ITEMS}


AS_BITS = {"LONG_HISTORY": 3, "MOST_LONG_HISTORIES": 10_000}  # over a hundred of the users
OF_SHARED_USERS = product(["shared users"], [TINY | {"SORT_COST": 0}, AS_BITS, TINY | AS_BITS])


@pytest.mark.parametrize(("kind", "sizes"), [*product(KINDS, [{}, TINY]), *OF_SHARED_USERS])
def test_it_equals_the_full_matrix(kind, sizes, monkeypatch):
    for name, size in sizes.items():
        monkeypatch.setattr(similarity, name, size)
    measure = KINDS[kind]()
    assert "LONG_HISTORY" not in sizes or len(measure.bits) > 1
    first = measure.among(matrix := np.arange(ITEMS).reshape(-1, 8))(np.zeros(len(matrix), int))
    assert first == pytest.approx(FULL[matrix[:, :1], matrix])
    to_sets = [FULL[item, owned] for row, owned in zip(LISTED, OWNED, strict=True) for item in row]
    earlier = [FULL[item, row[:at]] for row in LISTED for at, item in enumerate(row)]
    assert measure.sum_to_sets(LISTS, SETS) == pytest.approx([sum(sims) for sims in to_sets])
    assert measure.to_sets(LISTS, SETS, SMALLEST) == pytest.approx([min(sims, default=0) for sims in to_sets])
    assert measure.to_earlier(LISTS, SMALLEST) == pytest.approx([min(sims, default=0) for sims in earlier])
    within = [sum(row) for row in nested(LISTS, np.array([sum(sims) for sims in earlier]))]
    assert measure.sum_within(LISTS) == pytest.approx(within)


@pytest.mark.parametrize("kind", ["embedding", "category", "history"])
def test_a_long_list_and_a_long_history_never_make_a_matrix(kind, monkeypatch):
    for name, size in {"CELLS": 1 << 16, "BLOCK": 1 << 13, "BAND": 1 << 16, "KEPT_CELLS": 0}.items():
        monkeypatch.setattr(similarity, name, size)
    size = 1200
    rows = pd.DataFrame({"user": "u", "item": range(size)})
    items = rows[["item"]].assign(categories=[f"all|c{n % 100}" for n in range(size)], emb_0=1, emb_1=rows["item"])
    result = evaluate("user_coverage", run=rows, truth=rows, history=rows, items=items)
    tracemalloc.start()
    try:
        values = [result.per_user(f"{name}(similarity={kind})@all").iloc[0, 0] for name in ("confidence", "mmr", "epd")]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.isfinite(values).all() and peak < size * size * 4


@pytest.mark.parametrize(
    ("width", "most", "kind"),
    [(5, 32, FewVectors), (64, ITEMS, FewVectors), (64, 5, DenseVectors), (65, ITEMS, SparseVectors)],
)
def test_categories_give_the_same_similarities_in_every_form(width, most, kind, monkeypatch):
    monkeypatch.setattr(similarity, "MOST_COMBINATIONS", most)
    has = HAS[:, :width].copy()
    has[::2, -1] = True  # as bits in a float, the last category would swallow the first
    measure = similarity._by_categories(Sets.of(*np.nonzero(has), ITEMS), width)
    full = cosine_similarity(has)
    expected = [full[item, owned].sum() for row, owned in zip(LISTED, OWNED, strict=True) for item in row]
    assert type(measure) is kind
    assert measure.to_sets(LISTS, SETS, similarity.SUM) == pytest.approx(expected)
    assert measure.sum_to_sets(LISTS, SETS) == pytest.approx(expected)


def test_confidence_leaves_out_the_padding_of_short_histories():
    inputs = {"run": pairs(u="a", v="a"), "history": pairs(u="a b c d", v="a b c d e")}
    assert score("confidence", **inputs) == pytest.approx((1 + (4 + 0.5**0.5) / 5) / 2)


def test_the_ideal_of_alpha_ndcg_is_the_same_in_blocks(monkeypatch):
    rows = pd.DataFrame({"user": SETS.owner, "item": SETS.item})
    items = pd.DataFrame({"item": range(ITEMS), "categories": [f"a{n % 3}|b{n % 5}" for n in range(ITEMS)]})
    whole = score("alpha_ndcg", run=rows, truth=rows, items=items)
    monkeypatch.setattr(list_diversity, "BLOCK", 40)
    assert score("alpha_ndcg", run=rows, truth=rows, items=items) == whole < 1


def test_embeddings_come_first_then_categories_then_history():
    inputs = {"run": pairs(u="a b"), "history": pairs(u="a b", v="a", w="a", x="a")}
    items = table("item categories emb_0 emb_1", "a G 1 0, b G -3 4")
    assert score("ils", **inputs, items=items) == pytest.approx(-0.6)
    assert score("ils", **inputs, items=items[["item", "categories"]]) == pytest.approx(1)
    assert score("ils", **inputs) == pytest.approx(0.5)
    assert evaluate("ils(similarity=embedding)", **inputs).unavailable.iloc[0, 0] == "needs item embeddings"
