"""`result.show()`: the dashboard gets the data that was scored, and leaves nothing behind."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from scipy import sparse

import recscope
from dashboard.library.study_files import as_zip
from dashboard.state.workspace import Workspace
from recscope.showing import job_of
from tests.support import DEMO, pairs

RUN = pd.DataFrame({"user": [0, 0, 1], "item": [2, 0, 1], "score": [0.9, 0.5, 0.8]})
TRUTH = sparse.csr_array([[1, 0, 0], [0, 1, 0]])  # so the MRR is 0.75


def workspace_of(result):
    return Workspace(job_of(result._scored, result._origin))


@pytest.mark.parametrize(
    "run",
    [
        RUN.set_index(["user", "item"])["score"],
        RUN.to_numpy(),
        pl.from_pandas(RUN).lazy(),
        {0: [2, 0], 1: [1]},
        {0: {0: 0.5, 2: 0.9}, 1: {1: 0.8}},
        sparse.csr_array([[0.5, 0, 0.9], [0, 0.8, 0]]),
        recscope.from_arrays(np.array([[2, 0], [1, -1]])),
    ],
    ids=lambda run: type(run).__name__,
)
def test_any_table_in_memory_reaches_the_dashboard_and_its_zip(run, tmp_path):
    workspace = workspace_of(recscope.evaluate({"s": run}, truth=TRUTH, blocked={2}))
    (tmp_path / "study.zip").write_bytes(as_zip(workspace.job))
    assert recscope.evaluate(tmp_path / "study.zip", metrics=["mrr", "blocked_count"]).scores.loc["s"].tolist() == [
        0.75,
        1,
    ]


def test_settings_and_the_metric_of_the_verdict_are_the_opening_view(tmp_path):
    result = recscope.evaluate({"s": RUN}, truth=TRUTH, metrics="recall", k=1, preset="ranx")
    assert workspace_of(result).view.to_dict() == {"metric": ["Recall"], "k": ["1"], "preset": ["ranx"]}
    result.save(tmp_path / "saved.recscope")
    assert workspace_of(recscope.load(tmp_path / "saved.recscope")).saved


def test_a_folder_keeps_its_other_files(demo):
    assert workspace_of(demo).table("interleaving").data.num_rows == len(pd.read_parquet(DEMO / "interleaving.parquet"))


def test_inputs_that_changed_since_are_refused(tmp_path):
    pairs(u="x y").to_csv(tmp_path / "run.csv", index=False)
    result = recscope.evaluate(tmp_path / "run.csv", truth=pairs(u="x"))
    pairs(u="y x").to_csv(tmp_path / "run.csv", index=False)
    with pytest.raises(recscope.InputError, match=r"run\.csv: has changed since it was scored"):
        workspace_of(result)


def test_lists_that_changed_since_are_refused_and_a_frame_is_shown_as_it_was_scored():
    lists, frames = {0: [2, 0], 1: [1]}, [RUN.copy(), pl.from_pandas(RUN)]
    of_lists, *of_frames = (recscope.evaluate({"s": run}, truth=TRUTH) for run in (lists, *frames))
    lists[0].reverse()
    frames[0].loc[0, "score"] = frames[1][0, "score"] = 0.1
    with pytest.raises(recscope.InputError, match="has changed since it was scored"):
        workspace_of(of_lists)
    for evaluation in (workspace_of(result).evaluation() for result in of_frames):
        assert evaluation.scores(evaluation.spec("mrr"), ["s"])["s"].value == 0.75


def test_a_server_that_does_not_start_is_not_waited_for_without_end(monkeypatch):
    monkeypatch.setattr("recscope.showing.START_SECONDS", 0.01)
    before = psutil.Process().children()
    with pytest.raises(recscope.InputError, match="did not start"):
        recscope.evaluate({"s": RUN}, truth=TRUTH).show("none")
    assert psutil.Process().children() == before


def test_it_serves_own_metrics_on_loopback_until_it_is_closed(own_metrics, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("RECSCOPE_LIBRARY", str(tmp_path))
    monkeypatch.setenv("RECSCOPE_CACHE", str(tmp_path))
    recscope.register("length")(lambda slots: slots.groupby("user").size())
    result = recscope.evaluate({"s": RUN}, truth=TRUTH, metrics="length")
    with result.show("none") as dashboard:
        server = psutil.Process(dashboard._process.pid)
        (place,) = [one.laddr for one in server.net_connections() if one.status == "LISTEN"]
        assert re.fullmatch(rf"http://127.0.0.1:{place.port}/\?study=[0-9a-f]{{32}}", dashboard.url)
        assert place.ip == "127.0.0.1"
        assert urlopen(dashboard.url).status == 200
        with pytest.raises(recscope.InputError, match="Cannot listen"):
            result.show("none", port=place.port)
    dashboard.close()
    assert not server.is_running() and not list(tmp_path.iterdir())


def test_the_server_ends_when_python_is_killed():
    code = "import recscope as r; print(r.evaluate({'s': {1: [2]}}).show('none').url, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdout.readline().startswith(b"http://127.0.0.1:")
        (server,) = psutil.Process(python.pid).children()
        python.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while server.status() != psutil.STATUS_ZOMBIE:  # in a container, nothing may collect it
            assert time.monotonic() < deadline
            time.sleep(0.05)
