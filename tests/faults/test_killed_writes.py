"""What a killed writer leaves is cleared, and `baselines --overwrite` is all or nothing."""

import errno
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from metrics import InputError
from metrics.baselines import make_study
from metrics.files import replacing
from metrics.inputs import open_folder

RATINGS = {f"u{user}": [f"i{(user * 3 + step) % 17}" for step in range(6)] for user in range(12)}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_next_write_clears_the_draft_of_a_killed_one(launch, folder):
    kill = "import os, signal; os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    assert launch("evaluate", "study", "--per-user", "out.csv", before=kill).wait() == -signal.SIGKILL
    assert len([*folder.glob(".*")]) == 1 and not (folder / "out.csv").exists()
    (folder / ".mine.tmp").touch()
    with replacing(folder / "other") as stream:
        stream.write(b"other")
    assert [path.name for path in folder.glob(".*")] == [".mine.tmp"]


def test_a_living_writer_keeps_its_draft(tmp_path):
    with replacing(tmp_path / "a") as first:
        first.write(b"a")
        with replacing(tmp_path / "b") as second:
            second.write(b"b")
    assert contents(tmp_path) == {"a": b"a", "b": b"b"}


@pytest.fixture
def studies(tmp_path):
    """A folder with a run of the user's own, its contents, and those that overwriting gives."""
    make_study(RATINGS, old := tmp_path / "old", seeds=2)
    (old / "runs/mine.csv").write_text("user,item\nu1,i1\n")
    make_study(RATINGS, new := shutil.copytree(old, tmp_path / "new"), seed=1, overwrite=True)
    assert contents(old)["truth.csv"] != contents(new)["truth.csv"]
    return old, contents(old), contents(new)


def test_a_kill_at_any_step_leaves_the_old_study_or_the_new(studies, tmp_path, monkeypatch):
    folder, old, new = studies
    copies = []

    def copying(step):
        """A copy of the folder is what a kill at that moment would leave."""

        def run(*arguments, **options):
            copies.append(shutil.copytree(folder, tmp_path / f"killed-{len(copies)}"))
            return step(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for name in ("rename", "unlink", "rmdir", "fsync"):
            patch.setattr(os, name, copying(getattr(os, name)))
        make_study(RATINGS, folder, seed=1, overwrite=True)
    outcomes = []
    for copy in copies:
        assert any(visible(copy).items() <= whole.items() for whole in (old, new)), "never some of each"
        open_folder(copy)
        outcomes.append([old, new].index(visible(copy)))
    assert outcomes == sorted(outcomes) and min(outcomes.count(0), outcomes.count(1)) > 5
    for copy in copies[::6]:
        make_study(RATINGS, copy, seed=1, overwrite=True)
        assert contents(copy) == new


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


def test_a_move_that_fails_is_undone(studies, monkeypatch):
    folder, old, _ = studies
    rename, calls = os.rename, count()

    def failing(*paths):
        if next(calls) == 4:
            raise OSError(errno.EACCES, "Permission denied")
        rename(*paths)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(InputError, match="Permission denied"):
        make_study(RATINGS, folder, seed=1, overwrite=True)
    assert contents(folder) == old


@pytest.mark.parametrize("link", [".recscope-x.tmp/ready", ".recscope-x.tmp/lock", "out"])
def test_a_draft_from_someone_else_moves_nothing_outside_its_folder(folder, link):
    (outside := folder / "outside").mkdir()
    (outside / "mine").write_text("mine")
    (draft := folder / "study/.recscope-x.tmp").mkdir()
    Path(folder, "study", link).symlink_to(outside / "mine" if link.endswith("lock") else outside)
    if not link.endswith("ready"):
        (draft / "ready/out").mkdir(parents=True)
        (draft / "ready/out/theirs").touch()
    with pytest.raises(InputError, match="is a link"):
        open_folder(folder / "study")
    assert contents(outside) == {"mine": b"mine"}
