"""What the dashboard keeps in the disk cache, and what it must not."""

import os

import pytest

from dashboard import server
from dashboard.library.memory import MemoryLibrary
from metrics.engine import contents
from metrics.kernels import disk_cache
from metrics.kernels.disk_cache import DiskCache
from tests import studies
from tests.dashboard.conftest import Visitor
from tests.dashboard.test_session import RUN, TRUTH


@pytest.fixture
def start(serve, tmp_path):
    def start(study=None):
        running = serve(study)
        running.cache = running.library.cache = tmp_path / "cache"
        return running

    return start


def cached(folder):
    DiskCache().flush()
    return sorted(folder.glob("cache/*/*"))


def test_a_kept_study_is_not_read_again_after_a_restart_and_its_cache_goes_with_it(start, tmp_path, monkeypatch):
    start()
    owner = Visitor().upload(**{"test.csv": TRUTH, "als.csv": RUN}).go("overview")
    assert cached(tmp_path)
    start()
    monkeypatch.setattr(contents, "read", lambda entry: pytest.fail(f"{entry} was read again"))
    again = owner.reload()
    assert again.text == owner.text
    server.current().library.delete(again.state.study, [server.current().library.key])
    assert not cached(tmp_path)


def test_the_demo_and_uploads_that_stay_in_memory_are_not_cached(start, tmp_path):
    start().library = MemoryLibrary(2**20)
    assert "als" in Visitor().upload(**{"test.csv": TRUTH, "als.csv": RUN}).go("overview").text
    assert not cached(tmp_path)


def test_a_cache_that_is_damaged_while_the_server_runs_is_rebuilt(start, tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAPPED_BYTES", 0)
    studies.by_hand(folder := tmp_path / "study")
    start(folder)
    expected = Visitor(k="2").text
    start(folder), cached(tmp_path)
    visitor = Visitor()
    for path in cached(tmp_path):
        os.truncate(path, 0)
    assert visitor.set("k", 2).text == expected
