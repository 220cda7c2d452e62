"""The committed demo: it is clean, its script makes it, and it tells the story that its README tells."""

from pathlib import Path

import pandas as pd
import pytest

from demo_data.make import make_tables
from metrics.inputs import Entry, read
from metrics.interleaving import judge
from metrics.interleaving.persistence import estimate_persistence

DEMO = Path(__file__).parents[1] / "demo_data"
SYSTEMS = ["content", "diverse", "factors", "item-knn", "popularity", "random"]


@pytest.fixture(scope="module")
def users():
    return pd.read_csv(DEMO / "users.csv", index_col="user")


@pytest.fixture(scope="module")
def hits():
    """The top-10 rows of every snapshot that are relevant to their user, with the time of the rating."""
    relevant = pd.read_parquet(DEMO / "truth.parquet").query("rating >= 4")
    runs = [pd.read_parquet(DEMO / f"runs/{name}.parquet").assign(system=name) for name in SYSTEMS]
    return pd.concat(run.query("rank <= 10").merge(relevant) for run in runs)


def test_it_is_under_five_megabytes():
    assert sum(path.stat().st_size for path in DEMO.rglob("*.*") if path.suffix != ".pyc") < 5_000_000


def test_the_script_makes_the_committed_files():
    made = make_tables()
    data = [path for path in DEMO.rglob("*") if path.suffix in (".csv", ".parquet")]
    assert set(made) == {path.relative_to(DEMO).as_posix() for path in data}
    assert made["items.csv"]["title"].tolist() == pd.read_csv(DEMO / "items.csv")["title"].tolist()
    for name in ["history", "truth", *(f"runs/{system}" for system in SYSTEMS)]:
        # Another processor may round a near tie the other way.
        assert (made[f"{name}.parquet"]["item"] == pd.read_parquet(DEMO / f"{name}.parquet")["item"]).mean() > 0.95


def test_no_list_at_any_snapshot_holds_a_history_item_and_the_truth_comes_later():
    history = pd.read_parquet(DEMO / "history.parquet")
    for name in SYSTEMS:
        run = pd.read_parquet(DEMO / f"runs/{name}.parquet")
        assert run.merge(history).empty
        assert run.groupby(["user", "snapshot"])["item"].nunique().tolist() == [20] * 2000 * 7
    assert history["time"].max() < run["snapshot"].min() <= pd.read_parquet(DEMO / "truth.parquet")["time"].min()


def test_the_leader_loses_among_the_youngest_and_the_oldest(hits, users):
    latest = hits[hits["snapshot"] == hits["snapshot"].max()].join(users, on="user")
    counts = latest.groupby(["age_group", "system"]).size().unstack()
    assert counts.sum().idxmax() == "factors"
    assert counts.idxmax(axis=1)[["18-24", "55+"]].tolist() == ["popularity", "content"]


def test_after_a_change_of_taste_content_recovers_before_factors(hits, users):
    timely = hits[(hits["time"] - hits["snapshot"]).dt.days.between(0, 13)]
    changed = timely[timely["user"].isin(users.index[users["changed_at"].notna()])]
    counts = changed.groupby(["snapshot", "system"]).size().unstack()
    before, change, later, last = (counts.iloc[n] for n in (1, 2, 4, 6))
    assert str(change.name.date()) == users["changed_at"].dropna().iloc[0]
    assert change["factors"] < before["factors"] / 3 and change["content"] < before["content"] / 3
    assert later["content"] > before["content"]
    assert later["factors"] < last["factors"] < before["factors"]


def test_the_online_tests_show_what_was_simulated():
    result = judge(DEMO / "interleaving.parquet")
    assert result.comparisons["winner"].tolist() == ["factors"] and result.findings == []
    estimate = estimate_persistence(read(Entry("events", DEMO / "events.parquet"))[0], "random")
    assert abs(estimate.p - 0.8) < 2.5 * estimate.standard_error < 0.1
