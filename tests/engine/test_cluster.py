"""Dask gives what the in-memory engine gives. Every scheduler and worker here is started by the test, on loopback."""

import asyncio
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest
from distributed import Client, Security

import metrics
from metrics.engine.executors import dask as on_dask
from metrics.engine.executors import dask_connection, partitioned
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.measures.registry import FAMILIES, REGISTRY
from tests.derived.helpers import EVERY_RECIPE, assert_same_derived
from tests.engine.studies import assert_same, every_query, write_full
from tests.replicates.studies import random_files, write

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
RECSCOPE = str(Path(sys.executable).with_name("recscope"))


class Machines:
    """A scheduler and its workers, each a process that runs Dask's own command."""

    def __init__(self, folder):
        self.folder, self.workers = folder, []
        card = folder / "scheduler.json"
        self.scheduler = self.launch("scheduler", "--port", "0", "--scheduler-file", str(card))
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]

    def launch(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def staff(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = "--no-nanny", "--nthreads", "1", "--local-directory", str(self.folder)
        self.workers += [self.launch("worker", self.address, *options) for _ in range(2 - len(self.workers))]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        return self

    def stop(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    machines = Machines(tmp_path_factory.mktemp("machines"))
    yield machines
    machines.stop()


@pytest.fixture
def cluster(machines):
    return machines.staff()


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return write_full(tmp_path_factory.mktemp("full"))


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 150)
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 400)
    with mock.patch.dict(REGISTRY), mock.patch.dict(FAMILIES):
        yield


def test_every_metric_and_finding_with_no_run_read_here(cluster, full, monkeypatch):
    theirs = start(make_job(full))
    monkeypatch.chdir(full.parent)  # the workers have another working folder
    monkeypatch.setattr("metrics.inputs.Chunk.read", None)
    ours = start(make_job(full.name, scheduler=cluster.address))
    assert_same(ours, theirs, every_query(theirs))
    ours._executor.close()
    with Client(cluster.address, set_as_default=False) as client:
        assert len(client.nthreads()) == 2, "someone else's cluster stays up"


def test_seeds_and_folds(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 1500)
    folder = write(tmp_path, random_files())
    ours, theirs = start(make_job(folder, scheduler=cluster.address)), start(make_job(folder))
    assert_same(ours, theirs, [theirs.spec(text) for text in ("ndcg", "gini", "rmse")])
    ours._executor.close()


def test_derived_systems_and_misses(cluster, full):
    ours = start(make_job(full, scheduler=cluster.address))
    assert_same_derived(ours, start(make_job(full)), EVERY_RECIPE)
    ours._executor.close()


def test_a_worker_that_dies_during_the_version_check(cluster, full):
    def die_when_asked():
        importlib.metadata.version = lambda _: os.kill(os.getpid(), signal.SIGKILL)

    with Client(cluster.address, set_as_default=False) as client:
        client.run(die_when_asked, workers=[min(client.nthreads())])
    ours, theirs = start(make_job(full, scheduler=cluster.address)), start(make_job(full))
    assert_same(ours, theirs, [theirs.spec("ndcg")])
    assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}


def test_a_worker_killed_during_the_shuffle(cluster, full):
    def kill(step, done):
        if step == "Sorting the runs by user" and done > 0:
            cluster.workers[0].kill()
            cluster.workers[0].wait()

    ours, theirs = start(make_job(full, scheduler=cluster.address), kill), start(make_job(full))
    assert_same(ours, theirs, [theirs.spec(text) for text in ("ndcg", "gini", "rmse")])
    assert cluster.workers[0].poll() == -signal.SIGKILL


def test_a_worker_killed_while_it_computes(cluster, full, tmp_path):
    last_words, here = tmp_path / "pid", os.getpid()
    last_words.touch()

    @metrics.register("fatal")
    def fatal(slots):
        if os.getpid() != here:
            try:
                last_words.unlink()  # only one worker succeeds
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        return slots.groupby("user")["rank"].sum()

    ours, theirs = start(make_job(full, scheduler=cluster.address)), start(make_job(full))
    assert_same(ours, theirs, [theirs.spec(text) for text in ("fatal", "map@all", "prediction_auc")])
    assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}


def test_frames_and_a_metric_from_a_module_that_the_workers_lack(cluster, tmp_path, monkeypatch):
    (tmp_path / "house_metrics.py").write_text(
        "import metrics\nBONUS = 10\n@metrics.register('size')\n"
        "def size(slots):\n    return slots.groupby('user').size() + BONUS\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("house_metrics")
    result = metrics.evaluate({"a": {"u": ["x", "y"], "v": ["x"]}}, metrics="size", scheduler=cluster.address)
    assert result.per_user("size")["a"].to_dict() == {"u": 12, "v": 11}


def test_a_metric_that_cannot_travel(cluster):
    lock = threading.Lock()
    metrics.register("locked")(lambda slots: lock)
    with pytest.raises(InputError, match=r"\(locked\) cannot be sent to the workers"):
        metrics.evaluate({"a": {"u": ["x"]}}, metrics="locked", scheduler=cluster.address)


def test_a_workers_refusal_reads_as_our_own(cluster, tmp_path):
    (tmp_path / "a.csv").write_text("user,item,score\n" + "u,a,1\n" * 2000 + "u,b,high\n")
    with pytest.raises(InputError, match=r"a.csv, line 2002, column 'score'"):
        metrics.evaluate(tmp_path / "a.csv", scheduler=cluster.address)


def test_a_file_that_the_workers_cannot_see(cluster, tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("user,item\nu,a\n")
    portable = on_dask._portable
    monkeypatch.setattr(on_dask, "_portable", lambda chunk: (portable(chunk), path.unlink())[0])
    with pytest.raises(InputError, match=r"a.csv: the workers cannot see it"):
        metrics.evaluate(path, scheduler=cluster.address)


def test_another_version_on_the_cluster(cluster, full, monkeypatch):
    version = importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "99" if name == "recscope" else version(name))
    with pytest.raises(InputError, match=r"the scheduler has Recscope .* this machine has Recscope 99"):
        metrics.evaluate(full, scheduler=cluster.address)


def test_a_scheduler_with_no_workers_that_then_dies(full, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(dask_connection, "CONNECT_SECONDS", 2)
    empty = Machines(tmp_path)
    try:
        with pytest.raises(InputError, match="has had no worker"), mock.patch.object(on_dask, "NO_WORKER_SECONDS", 0):
            metrics.evaluate(full, scheduler=empty.address)
        with pytest.raises(InputError, match="the connection to the scheduler was lost"):
            start(make_job(full, scheduler=empty.address), lambda step, _: step == "Reading the runs" and empty.stop())
    finally:
        empty.stop()
    assert "Traceback" not in caplog.text


def test_an_unreachable_scheduler(full, monkeypatch):
    monkeypatch.setattr(dask_connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with pytest.raises(InputError, match=f'scheduler="tcp://127.0.0.1:{port}": no Dask scheduler answers'):
        metrics.evaluate(full, scheduler=f"tcp://127.0.0.1:{port}")


def test_a_port_that_accepts_and_stays_silent_ends_the_command(full):
    code = (
        "from metrics.engine.executors import dask_connection; dask_connection.CONNECT_SECONDS = 0.5; "
        "from recscope.cli import main; main()"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        command = [sys.executable, "-c", code, "evaluate", full, "--scheduler", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert f"--scheduler {address}: no Dask scheduler answers there (no reply in 0.5 s)" in done.stderr


def test_a_port_that_answers_in_another_protocol(full):
    def refuse():
        with server.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=refuse, daemon=True).start()
        with pytest.raises(InputError, match="no Dask scheduler answers there"):
            metrics.evaluate(full, scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}")


def test_connecting_inside_a_running_event_loop(cluster):
    async def notebook_cell():
        with dask_connection.connected(cluster.address) as client:
            return len(client.nthreads())

    assert asyncio.run(notebook_cell()) == 2


def test_without_the_extra(full, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install 'recscope\[dask\]'"):
        metrics.evaluate(full, engine="dask")


def test_the_local_cluster_from_a_script_with_no_guard(full, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import json, sys, metrics, psutil\n"
        "result = metrics.evaluate(sys.argv[1], metrics='ndcg', engine='dask')\n"
        "family = [psutil.Process(), *psutil.Process().children(recursive=True)]\n"
        "ports = [c.laddr.ip for p in family for c in p.net_connections() if c.status == 'LISTEN']\n"
        "print(json.dumps([result.scores['ndcg'].tolist(), ports, [p.pid for p in family]]))\n"
    )
    done = subprocess.run([sys.executable, script, full], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    scores, ports, pids = json.loads(done.stdout)
    assert scores == pytest.approx(metrics.evaluate(full, metrics="ndcg").scores["ndcg"].tolist())
    # The scheduler, and for each worker itself and its nanny: none is left for a dashboard.
    assert ports == ["127.0.0.1"] * (1 + 2 * dask_connection.local_workers())
    left = [process for process in psutil.process_iter() if process.pid in pids]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in psutil.wait_procs(left, 1)[1])


def test_the_local_cluster_runs_tasks_only_for_the_holder_of_its_credentials():
    with dask_connection.connected(None) as client:
        assert client.submit(sum, [1, 2]).result() == 3
        assert all(address.startswith("tls://") for address in client.nthreads())
        with pytest.raises(OSError):
            Client(client.scheduler.address, timeout=1, set_as_default=False, security=Security.temporary())


def test_a_local_cluster_that_does_not_start_in_time_is_an_error(monkeypatch):
    monkeypatch.setattr(dask_connection, "START_SECONDS", 0)
    with pytest.raises(InputError, match=r"did not start \(no reply in 0 s\)"), dask_connection.connected(None):
        pass


def test_the_command_beside_a_users_own_metrics_py(full, tmp_path):
    (tmp_path / "metrics.py").write_text("raise RuntimeError('the wrong metrics')\n")
    (tmp_path / "plugin.py").write_text(
        "import metrics\nmetrics.register('one')(lambda slots: slots.groupby('user')['rank'].min())\n"
    )
    command = [RECSCOPE, "evaluate", full, "--engine", "dask", "--plugin", "plugin.py", "-m", "one", "--format", "json"]
    done = subprocess.run([*command, "--save", "saved"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert json.loads(done.stdout)["scores"] == {name: {"one": 1} for name in ("few", "parts", "timed")}
    assert metrics.load(tmp_path / "saved").scores["one"].tolist() == [1, 1, 1]
    assert {path.name for path in tmp_path.iterdir()} == {"metrics.py", "plugin.py", "saved"}
