"""The caches in memory and on disk, and the tokens that key them."""

import os
import stat
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pytest

from metrics.kernels import disk_cache
from metrics.kernels import memo as memo_module
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import Memo, size_of
from metrics.kernels.tokens import token_of


@dataclass
class Holder:
    own: object
    shared: object = field(default=None, compare=False)
    borrowed = ("shared",)


def kilobytes(count):
    return np.zeros(1000 * count, np.uint8)


def kept(memo):
    return [key for key, _ in memo.items()]


def test_a_memo_keeps_its_latest_result_and_the_most_recently_used_that_fit():
    memo = Memo(100_000)
    for key in "abcda":
        memo.put(key, kilobytes(30))
    assert kept(memo) == ["c", "d", "a"]  # each counts 34,096 bytes, so two fit beside the latest
    memo.put("large", kilobytes(500))
    memo.put("small", kilobytes(1))
    assert kept(memo) == ["small"]


def test_a_memo_counts_what_a_result_gained_while_it_was_used():
    memo = Memo(100_000)
    for key in "ab":
        memo.get(key, lambda: Holder([]))
    memo.items()[0][1].own.append(kilobytes(200))
    assert kept(memo) == ["a", "b"]
    memo.grown("a")
    assert kept(memo) == ["b"]


def test_all_memos_share_one_budget_and_the_oldest_result_goes_first(monkeypatch):
    monkeypatch.setattr(memo_module, "_SHARED", memo_module._Budget(100_000))
    first, second = Memo(), Memo()
    for memo, key in [(first, "a"), (second, "b"), (first, "c"), (second, "d"), (second, "e")]:
        memo.put(key, kilobytes(40))
    assert (kept(first), kept(second)) == (["c"], ["b", "d", "e"])
    roomy = Memo(room=50_000)
    second.put("f", kilobytes(40))
    assert kept(second) == ["d", "e", "f"]  # another's room is not theirs to fill
    for memo, key in [(roomy, "x"), (roomy, "y"), (second, "g"), (second, "h"), (second, "i")]:
        memo.put(key, kilobytes(40))
    assert (kept(roomy), kept(second)) == (["x", "y"], ["g", "h", "i"])  # nor do they push out what is in it


def test_a_result_that_made_way_is_found_while_it_is_held():
    memo, held = Memo(0), kilobytes(1)
    memo.put("a", held)
    memo.put("b", kilobytes(1))
    memo.put("c", kilobytes(1))
    assert kept(memo) == ["c"] and memo.find("a") is held and memo.find("b") is None


def test_a_size_counts_each_array_once_and_none_that_is_borrowed():
    array = kilobytes(100)
    assert size_of(Holder({"a": array, "b": (array, pa.array(kilobytes(50)))}, kilobytes(900))) // 1000 == 150


def test_tokens_tell_values_apart():
    values = [None, "None", 1, "1", 1.5, True, ("a", "b"), ("ab",), (("a",), "b"), np.array([1]), np.array([1.0])]
    values += [pa.array(["a", "bc"]), pa.array(["ab", "c"]), Holder(1), Holder(2), {"a": 1}, {"a": 2}]
    assert len(set(map(token_of, values))) == len(values)
    assert token_of(Holder(frozenset("abc"), 1)) == token_of(Holder(frozenset("cba"), 2))


@pytest.fixture(params=["read", "mapped"])
def stored(request, tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAPPED_BYTES", 0 if request.param == "mapped" else 2**30)
    (cache := DiskCache(tmp_path / "cache")).put("key", {"numbers": np.arange(1000), "ids": pa.array(["a", None])})
    cache.flush()
    (path,) = tmp_path.glob("cache/*/*")
    return DiskCache(tmp_path / "cache"), path


def test_another_process_finds_the_value_and_no_other_account_can(stored):
    cache, path = stored
    value = cache.find("key")
    assert value["numbers"].tolist() == list(range(1000)) and value["ids"].to_pylist() == ["a", None]
    assert cache.find("other") is None
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_bytes(path.read_bytes().replace(np.int64(777).tobytes(), bytes(8))),
        lambda path: path.chmod(0o666),
        lambda path: path.unlink(),
    ],
    ids=["emptied", "cut short", "one number changed", "writable by others", "deleted"],
)
def test_a_file_that_is_not_whole_is_computed_again(stored, damage):
    cache, path = stored
    damage(path)
    assert cache.get("key", lambda: "again") == "again"
    cache.flush()
    assert cache.find("key") == "again"


def test_a_file_counts_only_under_its_own_key_and_version(stored, monkeypatch):
    cache, path = stored
    cache._path("other").write_bytes(path.read_bytes())
    assert cache.find("other") is None
    monkeypatch.setattr(disk_cache, "_version", lambda: b"next")
    assert cache.find("key") is None


@pytest.mark.parametrize("stored", ["mapped"], indirect=True)
def test_damage_to_a_mapped_file_is_noticed(stored):
    cache, path = stored
    value = cache.find("key")
    DiskCache(path.parents[1]).find("key")
    assert value and not cache.damaged()
    os.truncate(path, 10)
    assert cache.damaged()


def test_given_arrays_are_not_stored(tmp_path):
    cache, large, again = DiskCache(tmp_path), kilobytes(100), kilobytes(100)
    cache.put("key", (large, None), [None, large])
    cache.flush()
    assert next(tmp_path.glob("*/*")).stat().st_size < 1000
    assert cache.find("key", [None, again])[0] is again


def test_all_studies_together_stay_within_the_limit_and_other_files_stay(tmp_path):
    (own := tmp_path / "mine.study").mkdir()
    (own / "notes.txt").write_bytes(bytes(500_000))
    caches = [DiskCache(tmp_path, name, limit=100_000) for name in "ab"]
    for number in range(40):
        caches[number % 2].put(number, kilobytes(9))
        caches[0].flush()
        assert caches[0].find(0) is not None  # in use, and so kept
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*.cache")) <= 100_000
    assert caches[1].holds(39) and not caches[1].holds(1) and (own / "notes.txt").exists()
