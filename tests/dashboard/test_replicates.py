"""Seeds and folds on the pages."""

import json
import tomllib

import pytest

import metrics
from dashboard import server
from dashboard.resources import PACKAGE
from tests.replicates.studies import SEEDS, TRUTH, random_files, stacked, write

PAGES = sorted(path.stem for path in (PACKAGE / "views").glob("[!_]*.py"))


def as_bytes(frame):
    return frame.to_csv(index=False).encode()


def traces(visitor):
    return [trace for chart in visitor.app.get("plotly_chart") for trace in json.loads(chart.proto.spec)["data"]]


def systems(visitor):
    return {name: len(runs) for name, runs in visitor.state.resolved.view.evaluation.metadata.replicates.items()}


@pytest.mark.parametrize("saved", [False, True])
def test_every_page_opens_with_seeds_and_folds(visit, tmp_path, saved):
    files = random_files()
    # One system lacks the first fold.
    study = write(tmp_path / "study", {path: rows for path, rows in files.items() if "fold=0/runs/bpr" not in path})
    if saved:
        metrics.evaluate(study).save(study := tmp_path / "study.recscope")
    visitor = visit(study)
    texts = {page: visitor.go(page).text for page in PAGES}
    assert "Mean ± standard deviation" in texts["overview"] and "t-test over users" in texts["compare"]


def test_dots_bands_and_the_picker(visit, tmp_path):
    write(tmp_path, {"truth.csv": TRUTH[0], "runs/a.csv": stacked("seed", SEEDS)})
    visitor = visit(tmp_path, metric="MRR", k="1").go("overview")
    assert "0.500 ± 0.500" in visitor.text
    assert [1, 0.5, 0] in [trace["x"] for trace in traces(visitor) if trace.get("mode") == "markers"]
    assert any(trace.get("fill") == "toself" for trace in traces(visitor.go("ranking")))
    assert "a shows item a to 100% of users" in visitor.go("items").text
    assert "a shows item b to 100% of users" in visitor.set("replicate", "seed=2").text
    assert "a shows item b to 100% of users" in visitor.link().go("items").text


def test_files_are_grouped_as_seeds_and_stay_so(visit):
    files = {f"bpr_seed{seed + 1}.csv": as_bytes(run.assign(rank=[1, 2] * 2)) for seed, run in enumerate(SEEDS)}
    visitor = visit().upload(**{"truth.csv": as_bytes(TRUTH[0])}, **files)
    assert systems(visitor) == {"bpr_seed1": 1, "bpr_seed2": 1, "bpr_seed3": 1}
    assert systems(visitor.press("Group as seeds of bpr")) == {"bpr": 3} == systems(visitor.reload())
    (settings,) = server.current().library.folder.rglob("recscope.toml")
    assert [file.get("seed") for file in tomllib.loads(settings.read_text())["file"]] == [None, "1", "2", "3"]
    assert metrics.evaluate(settings.parent, metrics="mrr").scores["mrr"].to_dict() == {"bpr": 3 / 4}


def test_any_systems_can_be_grouped_but_not_over_another(visit):
    names = ["monday.csv", "tuesday.csv", "als.csv", "mf_seed=1.csv", "mf_seed=2.csv"]
    files = {name: as_bytes(SEEDS[at % 3].assign(rank=[1, 2] * 2)) for at, name in enumerate(names)}
    visitor = visit().upload(**{"truth.csv": as_bytes(TRUTH[0])}, **files)

    def group(name):
        visitor.app.multiselect(key="seed-systems").set_value(["monday", "tuesday"])
        visitor.app.text_input(key="seed-name").set_value(name)
        return visitor.press("Group")

    assert "Nothing was grouped" in group("als").text and len(systems(visitor)) == 4
    assert systems(group("bpr")) == {"bpr": 2, "als": 1, "mf": 2}
