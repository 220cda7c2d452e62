"""From a file of ratings to a study, in memory and on disk."""

import numpy as np
import pandas as pd
import pytest

from metrics.baselines import fit_study, make_study
from metrics.baselines.simple import baseline_runs
from metrics.errors import InputError, Unavailable
from metrics.inputs import read
from metrics.inputs.table import Entry, Upload
from tests.support import START
from tests.support import table as rows_of

RUNS = ["popularity", "recent-popularity", "random", "item-knn", "factors", "bias"]


@pytest.fixture
def ratings():
    """Four groups of users, each keeping to its own 25 items. Ids have leading zeros."""
    rng = np.random.default_rng(0)
    rows = [(f"{u:03}", f"{25 * (u % 4) + i:04}") for u in range(200) for i in rng.choice(25, 15, replace=False)]
    frame = pd.DataFrame(rows, columns=["user", "item"])
    return frame.assign(rating=rng.integers(1, 6, len(frame)), time=1_700_000_000 + rng.permutation(len(frame)))


@pytest.fixture
def source(ratings, tmp_path):
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    return tmp_path / "ratings.csv"


def frames(entries):
    return {entry.system if entry.kind == "run" else entry.kind: entry.source.to_pandas() for entry in entries}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_run_gives_each_truth_user_k_unseen_items(ratings):
    study = frames(fit_study(ratings, k=7).entries)
    for name in RUNS:
        assert study[name].groupby("user")["item"].nunique().to_dict() == dict.fromkeys(study["truth"]["user"], 7)
        assert study[name].merge(study["history"], on=["user", "item"]).empty
    assert study["predictions"][["user", "item"]].equals(study["truth"][["user", "item"]])


def test_personal_models_find_the_groups_and_the_others_cannot(ratings):
    study = frames(fit_study(ratings, k=5).entries)
    own = {name: (study[name].user.astype(int) % 4 == study[name].item.astype(int) // 25).mean() for name in RUNS}
    assert min(own["item-knn"], own["factors"]) > 0.95
    assert max(own["popularity"], own["random"]) < 0.3


def test_the_truth_has_no_bearing_on_the_lists(ratings):
    late = ratings["time"] >= ratings["time"].quantile(0.9)
    before = frames(fit_study(ratings).entries)
    after = frames(fit_study(ratings.assign(rating=ratings["rating"].mask(late, 1))).entries)
    assert not before["truth"].equals(after["truth"])
    assert all(before[name].equals(after[name]) for name in [*RUNS, "predictions"])


def test_a_cold_user_gets_the_popular_items_and_is_reported(ratings):
    ratings.loc[len(ratings)] = ["new", "0001", 5, 1_800_000_000]
    study = fit_study(ratings)
    lists = {name: run[run["user"] == "new"]["item"].tolist() for name, run in frames(study.entries).items()}
    assert lists["item-knn"] == lists["factors"] == lists["popularity"] != []
    assert [(finding.code, finding.count) for finding in study.findings] == [("cold-users", 1)]


@pytest.mark.parametrize(("unit", "order"), [(86_400, ["hot", "warm", "old"]), (60, ["warm", "hot", "old"])])
def test_recent_popularity_counts_14_days_or_the_later_half_of_a_short_history(unit, order):
    rows = rows_of(
        "user item time",
        "a old 0, b old 0, c old 0, d old 0, a warm 80, b warm 85, c warm 86, a hot 99, b hot 100, z hot 200",
    )
    study = frames(fit_study(rows.assign(time=START + unit * rows["time"]), test_share=0.1).entries)
    assert study["recent-popularity"]["item"].tolist() == order
    assert study["popularity"]["item"].tolist() == ["old", "warm", "hot"]


def test_an_upload_with_odd_headers_and_no_ratings(ratings):
    text = ratings[["item", "user"]].to_csv(index=False, header=["what", "who"])
    study = fit_study(Upload("plays.csv", text.encode()), column={"user": "who", "item": "what"})
    assert study.split == "random"
    assert list(frames(study.entries)) == ["history", "truth", "popularity", "random", "item-knn", "factors"]


@pytest.mark.parametrize(
    "options", [{"split": "later"}, {"test_share": 20}, {"test_share": float("nan")}, {"k": 0}, {"seed": -1}]
)
def test_bad_options_are_refused_and_leave_no_folder(source, tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        make_study(source, tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()


def test_the_folder_holds_every_row_with_its_ids_as_text(ratings, source, tmp_path):
    steps = []
    make_study(source, tmp_path / "study", progress=lambda step, done: steps.append(done))
    names = ["history.csv", "truth.csv", "predictions/bias.csv", *(f"runs/{name}.csv" for name in RUNS)]
    assert set(contents(tmp_path / "study")) == set(names)
    sides = pd.concat(pd.read_csv(tmp_path / "study" / name, dtype=str) for name in names[:2])
    assert sorted(sides.to_numpy().tolist()) == sorted(ratings.astype(str).to_numpy().tolist())
    assert steps == sorted(steps) and steps[-1] == 1


def test_a_folder_in_use_is_left_alone_unless_asked(source, tmp_path):
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"not empty.*overwrite="):
        make_study(source, tmp_path)
    assert contents(tmp_path) == before


def test_overwriting_replaces_only_the_studys_own_files(ratings, source, tmp_path):
    make_study(source, tmp_path, overwrite=True)
    (tmp_path / "runs/mine.csv").write_text("user,item\n1,2\n")
    before = contents(tmp_path)
    study = make_study(ratings[["user", "item"]], tmp_path, overwrite=True)
    after = contents(tmp_path)
    assert set(before) - set(after) == {"runs/recent-popularity.csv", "runs/bias.csv", "predictions/bias.csv"}
    assert {name for name in after if after[name] == before[name]} == {"ratings.csv", "runs/mine.csv"}
    assert study.findings[0].code == "other-systems"


def test_the_input_is_never_replaced(source, tmp_path):
    history = source.rename(tmp_path / "history.csv")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="this is the input"):
        make_study(history, tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_truth_in_another_format_is_neither_deleted_nor_left_to_clash(source, tmp_path):
    (tmp_path / "truth.parquet").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"truth\.parquet.*Move it away"):
        make_study(source, tmp_path, overwrite=True)


@pytest.mark.parametrize("below", ["", "study"])
def test_a_file_is_no_folder(source, below):
    with pytest.raises(InputError, match="Choose another folder"):
        make_study(source, source / below)


def table(kind, system=None, **columns):
    return read(Entry(kind, pd.DataFrame(columns), system))[0]


def test_baselines_for_a_loaded_study():
    history = table("history", user=[1, 1, 2, 2, 3], item=[9, 5, 5, 10, 5])
    truth = table("truth", user=["1", "new"], item=["10", "x"])
    runs = frames(baseline_runs([history, truth, table("items", item=["y"], title=["Y"])], k=9))
    lists = {name: run.groupby("user")["item"].agg(list).to_dict() for name, run in runs.items()}
    assert lists["popularity"] == {"1": ["10"], "new": ["5", "10", "9"]}  # "10" is before "9" as text
    assert sorted(lists["random"]["1"]) == ["10", "x", "y"]


def test_a_truth_that_lost_its_leading_zeros_still_finds_the_history():
    tables = [table("history", user=["01", "02"], item=["a", "b"]), table("truth", user=[1], item=["b"])]
    assert frames(baseline_runs(tables))["popularity"].to_numpy().tolist() == [["01", "b", 1]]


def test_with_no_history_there_is_only_random_under_a_free_name():
    tables = [table("truth", user=[1], item=[2]), table("run", "random", user=[1], item=[3])]
    assert [entry.system for entry in baseline_runs(tables)] == ["random-baseline"]
    with pytest.raises(Unavailable, match="needs history"):
        baseline_runs(tables[1:])


def test_a_validation_study_splits_the_history_and_holds_nothing_of_the_truth(tmp_path):
    ratings = pd.DataFrame({"user": np.arange(100) % 10, "item": np.arange(100) * 7 % 31, "time": np.arange(100)})
    make_study(ratings, tmp_path / "test", validation=tmp_path / "tune")
    times = {path.relative_to(tmp_path).as_posix(): pd.read_csv(path)["time"] for path in tmp_path.glob("*/*.csv")}
    assert {name: (own.min(), own.max()) for name, own in times.items()} == {
        "test/history.csv": (0, 79),
        "test/truth.csv": (80, 99),
        "tune/history.csv": (0, 63),
        "tune/truth.csv": (64, 79),
    }
    with pytest.raises(InputError, match="a folder of its own"):
        make_study(ratings, tmp_path / "new", validation=tmp_path / "new" / "tune")
