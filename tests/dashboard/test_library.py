"""Kept studies: what survives, who may do what, and what is on disk."""

import errno
import gc
import json
import os
import shutil
import stat
import weakref
from pathlib import Path

import pytest
from typer.testing import CliRunner

import metrics
from dashboard import server
from dashboard.library.disk import DiskLibrary
from dashboard.library.memory import MemoryLibrary
from dashboard.library.study_files import as_zip
from dashboard.state.resolving import resolve
from recscope.cli.commands import app
from tests import studies
from tests.dashboard.test_session import RUN, TRUTH, choose, edit, loaded

WORSE = b"user,item,score\n1,b,2\n1,a,1\n2,a,2\n2,b,1\n"  # MRR 1/2
FIXTURE = Path(__file__).with_name("library-version2")


@pytest.fixture
def owner(visit):
    return visit().upload(**{"test.csv": TRUTH, "als.csv": RUN, "pop.csv": WORSE})


def folder_of(visitor):
    return server.current().library.folder / visitor.state.study


def mrr(folder):
    return metrics.evaluate(folder, metrics="mrr").scores["mrr"].to_dict()


def test_every_edit_survives_a_restart_and_the_folder_gives_the_same_numbers(owner, serve):
    owner.upload(**{"x.csv": b"who,what\n1,a\n2,b\n", "bad.csv": b"user,item,score\n1,a,x\n"}).set("baseline", "pop")
    token = edit(owner, "x.csv")
    for label, value in (("Role", "run"), ("User column", "who"), ("Item column", "what")):
        choose(owner, token, label, value)
    choose(owner, edit(owner, "pop.csv"), "System name", "popular")
    owner.set("k", 1)
    serve()
    again = type(owner)(owner.app.session_state["cookies"], study=owner.state.study)
    view = again.state.resolved.view
    assert loaded(again) == loaded(owner) and (view.systems, view.baseline, view.k) == (
        ["als", "popular", "x"],
        "popular",
        1,
    )
    assert "Not used: bad.csv" in again.text and owner.app.query_params["baseline"] == "popular"
    assert mrr(folder_of(again)) == {"als": 0.5, "popular": 0, "x": 1}


def test_files_are_kept_as_they_came_in_private_under_names_of_our_own(visit):
    visitor = visit().upload(**{"../../truth.csv": TRUTH, "../run.sh": RUN})
    folder = folder_of(visitor)
    assert sorted(path.read_bytes() for path in (folder / "files").iterdir()) == sorted([TRUTH, RUN])
    assert not [path for path in folder.parent.parent.rglob("*") if path.name == "run.sh"] and not list(
        folder.parent.rglob("truth*")
    )
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))} == {0o700, 0o600}


def test_a_link_lets_others_look_but_changes_nothing(owner):
    before, guest = (folder_of(owner) / "recscope.toml").read_bytes(), owner.link().set("k", 1).go("data")
    assert guest.state.resolved.view.k == 1 and "someone else's" in guest.text
    assert not {"Delete it for good", "Copy", "Add a random baseline"} & {button.label for button in guest.app.button}
    guest.upload(**{"mine.csv": RUN})
    assert guest.state.study != owner.state.study and loaded(guest) == [("mine.csv", "run")]
    assert (folder_of(owner) / "recscope.toml").read_bytes() == before


def test_only_its_owner_and_the_account_see_a_study_listed(owner, visit):
    def listed(visitor):
        return [option for box in visitor.app.selectbox if box.label == "Study" for option in box.options]

    assert listed(visit()) == [] and listed(visit(key="0" * 32)) == []
    assert listed(type(owner)(owner.app.session_state["cookies"])) == ["Demo", "Untitled study"]
    assert listed(type(owner)({"recscope_owner": server.current().library.key})) == ["Demo", "Untitled study"]


@pytest.mark.parametrize("id", ["0" * 32, "..", "a/b"])
def test_a_link_to_no_study_says_so_and_shows_no_demo(visit, id):
    text = type(visit())(study=id).text
    assert "names no study" in text and "factors" not in text


def test_a_study_is_named_copied_zipped_and_deleted(owner, tmp_path):
    first = folder_of(owner)
    next(box for box in owner.app.text_input if box.label == "Name").set_value("Week 1")
    owner.run().set("k", 1).press("Copy").upload(**{"next.csv": RUN + b"2,c,0\n"})
    listing = CliRunner().invoke(app, ["studies", "--library", str(first.parent), "--format", "json"])
    assert {(s["name"], s["files"]) for s in json.loads(listing.stdout)["studies"]} == {
        ("Week 1", 3),
        ("Copy of Week 1", 4),
    }
    (tmp_path / "study.zip").write_bytes(packed := as_zip(owner.state.workspace.job))
    assert mrr(tmp_path / "study.zip") == {"als": 0.5, "pop": 0, "next": 0.5}
    second, files = folder_of(owner), loaded(owner)
    assert owner.press("Delete it for good").state.workspace.demo and not second.exists() and first.exists()
    assert loaded(owner.upload(**{"study.zip": packed})) == files and owner.state.view.get("k") == "1"


def test_the_servers_folder_is_never_written_to_and_an_edit_offers_a_copy(visit, tmp_path):
    before = {path: path.read_bytes() for path in studies.by_hand(tmp_path).rglob("*.*")}
    visitor = visit(tmp_path).go("data")
    choose(visitor, edit(visitor, "good.csv"), "System name", "best")
    assert "Keep a copy?" in visitor.text and visitor.state.kept is None
    assert mrr(folder_of(visitor.press("Keep a copy with this change"))) == pytest.approx(
        {"best": 5 / 6, "poor": 1 / 6}
    )
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("writes", [1, 2, 3], ids=["the note of it", "the file", "recscope.toml"])
def test_a_full_disk_loses_nothing_and_names_what_was_not_kept(owner, monkeypatch, writes):
    before, allowed = {path: path.read_bytes() for path in folder_of(owner).rglob("*.*")}, iter(range(writes))

    def fill(_):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)
    assert "next.csv: not kept" in owner.upload(**{"next.csv": RUN + b"2,c,0\n"}).text and len(loaded(owner)) == 3
    assert {path: path.read_bytes() for path in folder_of(owner).rglob("*.*")} == before


def test_a_library_in_memory_survives_a_reload_and_refuses_past_its_limit(visit):
    visit()
    server.current().library = MemoryLibrary(len(TRUTH + RUN) + 10)
    visitor = visit().upload(**{"test.csv": TRUTH, "als.csv": RUN, "pop.csv": WORSE})
    assert "pop.csv: not kept" in visitor.text and "until it stops" in visitor.text
    assert loaded(visitor.reload()) == [("test.csv", "truth"), ("als.csv", "run")]


def test_a_removed_file_leaves_the_memory_at_once_and_the_disk_when_it_is_deleted_for_good(owner):
    rows = weakref.ref(owner.state.workspace.files[2].contents.parts[0])
    token = edit(owner, "pop.csv")
    owner.app.button(key=f"once-remove-{token}").click()
    owner.set(f"file-{token}", True)
    gc.collect()
    assert rows() is None and len(list((folder_of(owner) / "files").iterdir())) == 3
    assert len(list((folder_of(owner.press("Delete these for good")) / "files").iterdir())) == 2


def test_a_file_put_into_the_folder_by_hand_is_taken_up(owner):
    (folder_of(owner) / "runs").mkdir()
    (folder_of(owner) / "runs" / "manual.csv").write_bytes(RUN + b"2,c,0\n")
    assert owner.run().set("k", 2).state.resolved.view.systems == ["als", "pop", "manual"]
    assert list(mrr(folder_of(owner))) == ["als", "pop", "manual"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [("version = 4", "Upgrade Recscope"), ('[[file]]\npath = "../x.csv"\nrole = "run"', "not inside the folder")],
)
def test_a_wrong_list_of_files_is_refused(tmp_path, settings, words):
    (studies.by_hand(tmp_path) / "recscope.toml").write_text(settings)
    with pytest.raises(metrics.InputError, match=words):
        metrics.evaluate(tmp_path)


def test_a_version_2_library_opens_whole(tmp_path):
    """The fixture is never written again. At k = 2, mine has hits at ranks 1 and 2, and popular at 2 and 2."""
    library = DiskLibrary(shutil.copytree(FIXTURE, tmp_path / "library"), 2**30)
    (listing,) = library.listings()
    kept = library.open(listing.id)
    resolved = resolve(kept.workspace, kept.workspace.view)
    view, files = resolved.view, kept.workspace.files
    assert (kept.workspace.title, kept.owner, resolved.problems) == ("Week 1", "an owner", {})
    assert [file.name for file in files] == ["test.csv", "Läufe.csv", "pop.csv", "bad.csv", "what.csv"] and files[
        -1
    ].entry.unsure
    assert (view.systems, view.baseline, view.metric.label, view.test_config.test) == (
        ["mine", "popular"],
        "popular",
        "MRR@2",
        "wilcoxon",
    )
    assert kept.workspace.view.get("page.points") == "5" and "Hit rate@2" in [
        spec.label for spec in resolved.view.metrics
    ]
    assert mrr(listing.folder) == {"mine": 0.75, "popular": 0.5}
