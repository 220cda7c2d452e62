"""Edits as a user makes them on the pages: renames, replacements, undoing, and uploads that go elsewhere."""

import shutil
import threading
import tomllib
from pathlib import Path

import pytest

import metrics
from dashboard import server
from dashboard.library.disk import DiskLibrary
from dashboard.state.workspace import Workspace
from metrics.engine import contents
from tests import studies
from tests.dashboard.conftest import Visitor
from tests.dashboard.test_library import WORSE, folder_of, mrr
from tests.dashboard.test_session import RUN, TRUTH, choose, edit, loaded

BEST = b"user,item,score\n1,a,2\n2,b,2\n"  # MRR 1
BLEND = {"page.builder": "Type a recipe", "page.recipe": "fuse(ease,popular)", "page.new-name": "blend"}


@pytest.fixture
def owner(visit):
    return visit().upload(**{"test.csv": TRUTH, "als.csv": RUN, "ease.csv": BEST, "popular.csv": WORSE})


def rename(visitor, file, name):
    choose(visitor.go("data"), edit(visitor, file), "System name", name)
    return visitor


def remove(visitor, file):
    token = edit(visitor.go("data"), file)
    visitor.app.button(key=f"once-remove-{token}").click()
    return visitor.set(f"file-{token}", True)


def add_blend(visitor):
    visitor.state.choose(BLEND)
    return visitor.go("what_if").press("Add the system")


def kept(visitor):
    return tomllib.loads((folder_of(visitor) / "recscope.toml").read_text())


def shown(visitor):
    return visitor.state.resolved.view.systems, visitor.state.resolved.view.baseline


def menu(visitor):
    return [option for box in visitor.app.selectbox if box.label == "Study" for option in box.options]


def test_a_tab_keeps_its_own_view_and_says_when_that_is_not_the_kept_one(owner):
    other = owner.reload()
    owner.set("threshold", 1.0)
    assert "differs from the study as it is kept, in threshold" in other.set("k", 1).text
    assert (kept(owner)["threshold"], kept(owner)["k"], other.state.view.get("threshold")) == (1, 1, None)
    assert "differs" not in other.press("Show it as it is kept").text and other.state.view.get("threshold") == "1"


def test_the_baseline_that_was_shown_stays_through_a_rename_an_upload_and_in_older_links(owner):
    link = dict(owner.app.query_params) | {"system": ["popular", "ease"]}
    rename(owner, "popular.csv", "Most watched").upload(**{"baseline.csv": RUN})
    assert shown(owner) == (["als", "ease", "Most watched", "baseline"], "Most watched")
    rename(owner, "als.csv", "popular")
    assert shown(Visitor(**link)) == (["ease", "Most watched"], "Most watched")


def test_a_taken_name_is_refused_and_the_recipe_stays(owner):
    add_blend(owner.set("baseline", "ease"))
    for name in ("ease", "blend"):
        assert f"there is a system '{name}' already" in rename(owner, "als.csv", name).text
    assert (kept(owner)["derive"], kept(owner)["baseline"]) == ({"blend": "fuse(ease,popular)"}, "ease")
    assert next(box.value for box in owner.app.text_input if box.label == "System name") == "als"


def test_next_weeks_run_can_replace_the_old_one_and_that_can_be_undone(owner):
    assert "Replace als?" in owner.set("baseline", "als").upload(**{"als.csv": BEST}).text
    assert "Replace" not in owner.reload().go("data").press("Replace").text
    assert mrr(folder_of(owner)) == {"als": 1, "ease": 1, "popular": 0.5}
    assert shown(owner.run()) == (["als", "ease", "popular"], "als")
    owner.press("Undo")
    assert mrr(folder_of(owner)) == {"als": 0.75, "als (2)": 1, "ease": 1, "popular": 0.5} and shown(owner)[1] == "als"
    assert "Replace" not in owner.upload(**{"ease.csv": WORSE}).press("Keep both").text
    assert mrr(folder_of(owner))["ease (2)"] == 0.5


def test_a_newer_truth_takes_the_place_of_the_old_one_and_a_newer_run_its_name_and_columns(owner):
    owner.upload(**{"x.csv": b"who,what\n1,a\n2,b\n"})
    token = edit(owner, "x.csv")
    for label, value in (("Role", "run"), ("User column", "who"), ("Item column", "what"), ("System name", "mine")):
        choose(owner, token, label, value)
    owner.upload(**{"x.csv": b"who,what\n1,b\n2,b\n", "truth.csv": b"user,item\n1,b\n2,a\n"}).press("Replace")
    assert mrr(folder_of(owner)) == {"als": 0.75, "ease": 0, "popular": 1, "mine": 0.5}


def test_a_removed_file_and_recipe_come_back_after_a_restart_and_are_in_no_copy(owner, serve):
    remove(add_blend(owner).press("Remove"), "popular.csv")
    assert "'popular', which is not a loaded system" in owner.text and list(mrr(folder_of(owner))) == ["als", "ease"]
    assert len(list((folder_of(owner.reload().go("data").press("Copy")) / "files").iterdir())) == 3
    serve()
    again = owner.reload().go("data").press("Undo").press("Undo")
    assert shown(again) == (["als", "ease", "popular", "blend"], "popular")


def test_files_that_recscope_did_not_write_are_never_deleted(owner):
    folder = folder_of(owner)
    mine = [folder / "files/mine.csv", folder / "files/0123456789ab.csv", folder / "runs/manual.csv"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(RUN)
    assert "files/mine.csv" in owner.set("k", 1).go("data", unfold=True).text
    remove(remove(owner, "manual.csv"), "als.csv").press("Delete these for good")
    assert shown(owner.reload())[0] == ["ease", "popular"] and "only you delete it" in owner.text
    assert "are still there" in owner.press("Delete it for good").text
    assert sorted(path for path in folder.rglob("*") if path.is_file()) == sorted(mine)


def test_what_a_killed_edit_left_is_cleared_at_the_next_start(owner, serve, monkeypatch):
    before = set(folder_of(owner).rglob("*"))
    with monkeypatch.context() as killed:
        killed.setattr("dashboard.library.disk._tidy", lambda *_: None)
        killed.setattr("dashboard.library.disk.settings_text", lambda *_: Path("/").read_bytes())
        owner.upload(**{"next.csv": BEST}).press("Copy")
    assert set(folder_of(owner).rglob("*")) > before and len(list(folder_of(owner).parent.glob("*/files"))) == 2
    serve()
    assert set(folder_of(owner).rglob("*")) == before and len(list(folder_of(owner).parent.glob("*/files"))) == 1


def test_a_copy_and_its_folder_are_two_choices_in_the_menu(visit, tmp_path):
    folder = studies.by_hand(tmp_path / "Demo")
    visitor = visit(folder).go("data").press("Keep a copy")
    next(box for box in visitor.app.text_input if box.label == "Name").set_value("Demo")
    assert len(set(menu(visitor.run()))) == 3


def test_several_edits_wait_together_for_the_copy_of_a_folder(visit, tmp_path):
    visitor = rename(visit(studies.by_hand(tmp_path)), "good.csv", "best").upload(**{"baseline.csv": RUN})
    assert shown(visitor.press("Keep a copy with this change")) == (["best", "poor", "baseline"], "best")


def test_a_run_that_is_added_while_only_some_systems_are_shown_is_shown(owner):
    owner.set("system", ["als", "popular"]).upload(**{"next.csv": BEST})
    assert shown(owner)[0] == kept(owner)["view"]["system"] == ["als", "popular", "next"]


def test_an_upload_that_starts_a_new_study_says_why(owner):
    assert "someone else's, so your upload has started a new study" in owner.link().upload(**{"a.csv": RUN}).text
    stale = owner.reload().go("data")
    owner.press("Delete it for good")
    assert "no longer on this server, so your upload" in stale.upload(**{"a.csv": RUN}).text
    assert loaded(stale) == [("a.csv", "run")]


def test_the_library_itself_refuses_all_but_the_owner(owner):
    library, guest, before = server.current().library, owner.link(), kept(owner)
    keys, change = guest.app.session_state["cookies"].values(), lambda workspace: workspace.changed(title="Mine")
    for attempt in (
        lambda: library.edit(owner.state.study, keys, change),
        lambda: library.delete(owner.state.study, keys),
    ):
        with pytest.raises(metrics.InputError, match="someone else's"):
            attempt()
    assert kept(owner) == before and "?key=" in guest.text and "?key=" in Visitor().text and "?key=" not in owner.text


def test_a_guest_downloads_no_lists(owner):
    def downloads(visitor):
        pages = (visitor.go(page, unfold=True).app for page in ("what_if", "interleaving"))
        return [
            any(word in (button.key or "") for button in app.get("download_button"))
            for app, word in zip(pages, ("run-blend", "interleaved"), strict=True)
        ]

    assert downloads(add_blend(owner)) == [True, True] and downloads(owner.link()) == [False, False]


def test_edits_from_two_servers_at_once_are_all_kept(tmp_path):
    libraries = [DiskLibrary(tmp_path, 2**30) for _ in range(2)]
    id = libraries[0].create(Workspace().changed(title="-"), "key").id

    def append(library):
        for _ in range(15):
            library.edit(id, ["key"], lambda workspace: workspace.changed(title=workspace.title + "x"))

    threads = [threading.Thread(target=append, args=(library,)) for library in libraries * 2]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert libraries[1].open(id).workspace.title == "-" + "x" * 60


def test_an_edit_on_another_server_makes_this_one_read_no_file_again(owner, monkeypatch):
    other = DiskLibrary(folder_of(owner).parent, 2**30)
    other.edit(owner.state.study, [other.key], lambda workspace: workspace.changed(title="Week 2"))
    monkeypatch.setattr(contents, "read", lambda entry: pytest.fail(f"{entry} was read again"))
    assert "Week 2" in rename(owner, "als.csv", "mine").text and shown(owner)[0][0] == "mine"


def test_a_kept_study_whose_file_is_now_refused_opens_with_the_error_beside_it_and_loses_nothing(owner, serve):
    path = folder_of(add_blend(owner)) / next(
        file["path"] for file in kept(owner)["file"] if file["name"] == "ease.csv"
    )
    mixture = b"user,item,score,lr\n1,a,2,0.1\n1,b,1,0.1\n2,b,2,0.1\n1,a,1,0.5\n1,b,2,0.5\n2,b,1,0.5\n"
    path.write_bytes(mixture)
    serve()
    again = owner.reload().set("k", 1).go("data")
    assert "Not used. ease.csv" in again.text and "'lr'" in again.text and shown(again)[0] == ["als", "popular"]
    assert path.read_bytes() == mixture and kept(again)["derive"] == {"blend": "fuse(ease,popular)"}
    path.write_bytes(BEST)
    assert shown(again.run())[0] == ["als", "ease", "popular", "blend"]
    assert list(mrr(folder_of(again))) == ["als", "ease", "popular", "blend"]


def test_a_served_folder_is_seen_only_through_its_link(serve, tmp_path):
    one, two = (studies.by_hand(tmp_path / name) for name in ("private-one", "private-two"))
    running = serve(one, more=[two], public=False)
    stranger = Visitor()
    assert stranger.state.workspace.demo and "open the link that it printed" in stranger.text
    assert "private-" not in str(stranger.go("experiments").app.main) + str(menu(stranger))
    assert "names no study" in Visitor(study="folder-private-two").text
    link = running.datasets["private-one"]
    serve(one, public=False)
    assert (
        shown(Visitor(study=link))[0] == shown(Visitor({"recscope_owner": running.library.key}))[0] == ["good", "poor"]
    )


def test_a_link_made_by_the_first_release_with_a_library_follows_a_later_rename(serve):
    library = serve().library
    shutil.copytree(Path(__file__).with_name("library-version2"), library.folder, dirs_exist_ok=True)
    link = {"study": library.listings()[0].id, "view": "whole", "k": "2", "baseline": "popular", "metric": "MRR"}
    account = Visitor({"recscope_owner": library.key}, **link)
    before = kept(account)
    rename(account, "pop.csv", "Most watched")
    assert shown(Visitor(**link)) == (["mine", "Most watched"], "Most watched")
    after = kept(account)
    assert {key for key in after if after[key] != before.get(key)} == {"version", "baseline", "edits", "file"}
    assert [file["path"] for file in after["file"]] == [file["path"] for file in before["file"]]


def test_a_version_3_library_opens_whole(serve):
    """The fixture is never written again. Its als of MRR 0.75 was replaced, and popular is now Most watched."""
    library = serve().library
    shutil.copytree(Path(__file__).with_name("library-version3"), library.folder, dirs_exist_ok=True)
    link = {"study": library.listings()[0].id, "view": "whole", "baseline": "popular"}
    account = Visitor({"recscope_owner": library.key}, **link).go("data")
    assert shown(account) == (["als", "ease", "Most watched", "ease (2)"], "Most watched")
    assert "Replace ease?" in account.text and mrr(folder_of(account))["als"] == 1
    scores = mrr(folder_of(account.press("Undo").press("Undo")))
    assert (scores["als"], scores["als (2)"]) == (0.75, 1)
    assert kept(account)["derive"] == {"blend": "fuse(ease,Most watched)"}


def test_a_finding_can_be_accepted_as_a_saved_evaluation_is_served(tmp_path):
    metrics.evaluate(studies.by_hand(tmp_path / "study")).save(tmp_path / "saved")
    assert Workspace.open(tmp_path / "saved", {"allow": ["no-overlap"]}).view.value("allow") == ("no-overlap",)


def test_a_run_that_the_settings_refuse_is_set_aside_and_the_others_are_scored(visit):
    """Each of 30 users likes a. constant gives a and b one score, with a first; sound puts a second."""
    rows = {"truth": "{0},a,1\n", "constant": "{0},a,1\n{0},b,1\n", "sound": "{0},b,2\n{0},a,1\n"}
    files = {name: "".join(map(row.format, range(30))) for name, row in rows.items()}
    heads = {name: "user,item,rating\n" if name == "truth" else "user,item,score\n" for name in rows}
    owner = visit().upload(**{f"{name}.csv": (heads[name] + text).encode() for name, text in files.items()})
    again = owner.reload().set("k", 2).go("data")
    assert shown(again)[0] == ["sound"] and "Not used. constant.csv: wherever relevant" in again.text
    assert "Not used: constant.csv" in again.go("overview").text and not any("unused" in f for f in kept(again)["file"])
    assert shown(again.set("ties", "worst"))[0] == ["constant", "sound"]
    assert mrr(folder_of(again)) == {"constant": 0.5, "sound": 0.5}
