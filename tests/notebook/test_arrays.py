"""Arrays, factors, sparse matrices and .npz files as inputs."""

import tracemalloc
from math import log2

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

import recscope
from metrics.kernels import top_k
from recscope import InputError, from_arrays, from_factors

IDS, SCORES = np.array([[2, 0, 1], [1, 3, -1]]), np.array([[0.9, 0.5, 0.1], [0.8, 0.7, 0.0]], np.float32)
TRUTH = sparse.csr_matrix([[1, 0, 0, 0], [0, 1, 0, 0]])
NDCG = (1 / log2(3) + 1) / 2  # the hits are at ranks 2 and 1


def ndcg(run, truth=TRUTH, **more):
    return recscope.evaluate({"s": run}, truth=truth, metrics="ndcg", **more).scores.iloc[0, 0]


def test_ids_are_looked_up_and_padding_is_left_out():
    run = from_arrays(IDS, users=["u", "007"], items=list("abcd"))
    assert run.to_numpy().tolist() == [["u", "c", 1], ["u", "a", 2], ["u", "b", 3], ["007", "b", 1], ["007", "d", 2]]


def test_the_order_of_the_ids_wins_over_distances():
    assert ndcg(from_arrays(IDS, -SCORES)) == ndcg(from_arrays(IDS, SCORES)) == pytest.approx(NDCG)


def test_flat_pairs_are_ordered_by_score():
    assert ndcg(from_arrays([0, 1, 2, 3], [0.5, 0.8, 0.9, 0.7], users=[0, 1, 0, 1])) == pytest.approx(NDCG)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: from_arrays(SCORES, IDS), "the other way round"),
        (lambda: from_arrays(IDS, SCORES[:, :2]), "a number for each id"),
        (lambda: from_arrays(IDS, users=[1]), "a user for each row"),
        (lambda: from_arrays(IDS, users=[1, 1]), "twice"),
        (lambda: from_arrays(IDS, items=["a", "b"]), "only 2 ids"),
        (lambda: from_arrays(IDS, items={"a": 0}), "flat sequence"),
        (lambda: from_arrays([[1, 2], [3]]), "Pad the short ones"),
        (lambda: from_factors(np.ones((2, 3)), np.ones((3, 4))), "a column for each factor"),
        (lambda: from_factors([[1.0], [np.nan]], [[1.0]]), "row 1: holds NaN"),
        (lambda: from_factors([[1.0]], [[1.0]], 0), "k cannot be 0"),
        (lambda: from_factors([[1.0]], [[1.0]], exclude=TRUTH), "1 users × 1 items"),
        (lambda: ndcg((IDS, SCORES)), "from_arrays"),
        (lambda: recscope.evaluate((IDS, SCORES), truth=TRUTH), "from_arrays"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


@pytest.mark.parametrize("k", [3, 4, 5, 20])
@pytest.mark.parametrize("dtype", [np.int32, float])
def test_a_bare_array_of_ids_is_refused(k, dtype):
    ids = np.random.default_rng(0).random((200, 50)).argsort()[:, :k].astype(dtype)
    with pytest.raises(InputError, match=r"recscope\.from_arrays"):
        ndcg(ids)


@pytest.mark.parametrize("form", [pd.DataFrame, np.ndarray.tolist])
def test_so_is_a_frame_or_a_list_made_from_one(form):
    with pytest.raises(InputError, match=r"recscope\.from_arrays"):
        ndcg(form(np.random.default_rng(0).random((200, 50)).argsort()[:, :20]))


def test_an_array_of_user_item_and_score_is_still_read():
    assert ndcg(np.array([[0, 2, 0.9], [0, 0, 0.5], [1, 1, 0.8]])) == pytest.approx(NDCG)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix])
def test_a_stored_zero_is_no_interaction(form):
    history = form(sparse.coo_array(([1, 0], ([0, 1], [2, 1])), shape=(2, 4)))
    result = recscope.evaluate({"s": from_arrays(IDS)}, truth=form(TRUTH), history=history, metrics="familiarity")
    assert result.per_user("familiarity")["s"].to_dict() == pytest.approx({"0": 1 / 3, "1": 0})
    assert history.nnz == 2


def test_a_study_folder_of_npz_files(tmp_path):
    (tmp_path / "runs").mkdir()
    np.savez(tmp_path / "runs/lists.npz", ids=IDS, scores=SCORES)
    np.savez_compressed(tmp_path / "runs/columns.npz", user=[0, 0, 1], item=[2, 0, 1], rank=[1, 2, 1])
    sparse.save_npz(tmp_path / "truth.npz", TRUTH)
    assert recscope.evaluate(tmp_path).scores["ndcg@10"].to_dict() == pytest.approx({"lists": NDCG, "columns": NDCG})


@pytest.mark.parametrize(
    ("arrays", "words"),
    [({"ids": IDS.astype(object)}, "pickles"), ({"arr_0": IDS}, "Name them"), ({"ids": SCORES}, "ids")],
)
def test_an_npz_that_makes_no_table_is_refused(tmp_path, arrays, words):
    np.savez(tmp_path / "run.npz", **arrays)
    with pytest.raises(InputError, match=rf"run\.npz.*{words}"):
        ndcg(tmp_path / "run.npz")


@pytest.mark.parametrize("seed", range(20))
def test_factors_rank_as_a_full_sort_does(seed, monkeypatch):
    monkeypatch.setattr(top_k, "BLOCK_CELLS", 1)
    random = np.random.default_rng(seed)
    users, items, k = random.integers(1, [60, 400, 30])
    left, right, biases = random.normal(size=(users, 3)), random.normal(size=(items, 3)), random.normal(size=items)
    seen = random.random((users, items)) < random.random((users, 1)) * 1.1  # some users have seen everything
    run = from_factors(left, right, k, exclude=sparse.csr_array(seen), item_biases=biases)
    products = left @ right.T + biases
    order = [[item for item in np.argsort(-row) if not seen[user, item]][:k] for user, row in enumerate(products)]
    assert run[["user", "item"]].to_numpy().tolist() == [[user, item] for user, row in enumerate(order) for item in row]
    assert run["score"].to_numpy() == pytest.approx(products[run["user"], run["item"]])


def test_factors_never_make_the_whole_product(monkeypatch):
    monkeypatch.setattr(top_k, "BLOCK_CELLS", 2**16)
    factors = np.random.default_rng(0).normal(size=(4000, 2))
    tracemalloc.start()
    from_factors(factors, factors, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 2


def test_the_output_of_implicit_goes_in_as_it_is():
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.evaluation import ndcg_at_k

    draws = np.random.default_rng(0).random((80, 30))
    draws[0, :25] = 0  # fewer than ten items are left, so implicit fills the list with seen ones
    train, test = sparse.csr_matrix(draws < 0.3, dtype=np.float32), sparse.csr_matrix(draws > 0.85, dtype=np.float32)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(4, iterations=3, random_state=0, num_threads=1)
        model.fit(train, show_progress=False)
    users = np.arange(80)
    run = from_arrays(*model.recommend(users, train[users], N=10), users=users)
    assert not train[run["user"], run["item"]].any()
    assert ndcg(run, test, history=train) == pytest.approx(ndcg_at_k(model, train, test, 10, show_progress=False))
    assert from_factors(model.user_factors, model.item_factors, 10, exclude=train)["item"].equals(
        run["item"].astype(int)
    )
