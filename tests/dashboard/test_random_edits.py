"""Random edits from two tabs on two servers, with Back and reloads, against a model that knows systems by number."""

import random
import tomllib
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import pytest

import metrics
from dashboard import server
from dashboard.library.disk import DiskLibrary
from dashboard.session import identity
from dashboard.session.visit import Visit
from dashboard.state import edits
from dashboard.state.resolving import resolve
from metrics.derived.recipes import Recipe
from metrics.inputs import Upload
from metrics.progress import silent

NAMES = ("als", "ease", "popular", "baseline", "Most watched")  # some would become the default baseline
STEPS = 70


def run_with_hit_at(rank):
    """Its MRR is 1 / rank, which tells it from every other run."""
    return ("user,item\n" + "".join(f"u,x{at}\n" for at in range(1, rank)) + "u,a\n").encode()


@dataclass(eq=False)
class System:
    file: str
    name: str
    rank: int
    token: str
    seed: str | None = None
    removed: bool = False


@dataclass(eq=False)
class Tab:
    server: server.Server
    visit: Visit
    view: dict  # as the model has it, with a System for the baseline
    shown: dict = field(default_factory=dict)  # the systems as they were last drawn, by name
    history: list = field(default_factory=list)  # links, each with its view


class Machine:
    def __init__(self, seed, folder):
        self.rng, self.folder, self.ranks = random.Random(seed), folder, count(1)
        self.systems, self.recipes, self.removed_recipes, self.title = [], {}, {}, "Untitled study"
        self.tabs = [Tab(self.start_server(), Visit(), {"add": []}) for _ in range(2)]
        first, second = self.tabs
        server.run_as(first.server)
        first.visit.add_uploads([Upload("truth.csv", b"user,item,rating\nu,a,9\n")], silent)
        for _ in range(3):
            self.upload(first)
        self.study = folder / first.visit.study
        self.view = {"add": [], "baseline": self.systems[0]}  # the first one that was shown
        first.view = dict(self.view)
        self.draw(first)
        server.run_as(second.server)
        self.open_anew(second)
        self.draw(second)

    def start_server(self):
        return server.Server(library=DiskLibrary(self.folder, 2**30))

    @property
    def live(self):
        return [system for system in self.systems if not system.removed]

    def pick(self, tab):
        """A system that the tab shows. Another tab may have changed or removed it since."""
        name = self.rng.choice(list(tab.shown))
        return name, tab.shown[name]

    def draw(self, tab):
        """What a page does on every run."""
        visit = tab.visit
        visit.refresh()
        visit.resolved = resolve(visit.workspace, visit.view)
        visit.keep_view()
        tab.shown = {system.name: system for system in self.live}
        tab.history.append((visit.link(), dict(tab.view)))

    def choose(self, tab, name, value, text=None):
        if tab.view.get(name) != value:
            tab.view[name] = self.view[name] = value
        tab.visit.choose({name: text or value})

    def set_number(self, tab):
        self.choose(tab, self.rng.choice(["k", "threshold"]), self.rng.choice([None, 2, 3, 8]))

    def set_baseline(self, tab):
        name, system = self.pick(tab)
        self.choose(tab, "baseline", system, name)

    def toggle_metric(self, tab):
        metric = self.rng.choice(["Hit rate", "MAP", "DCG"])
        adding = metric not in tab.view["add"]
        for view in (tab.view, self.view):
            view["add"] = sorted({*view["add"], metric} if adding else {*view["add"]} - {metric})
        tab.visit.choose({"add": tab.view["add"]})

    def set_title(self, tab):
        self.title = title = f"Week {self.rng.randrange(50)}"
        tab.visit.edit(lambda workspace: workspace.changed(title=title))

    def upload(self, tab):
        rank = next(self.ranks)
        tab.visit.add_uploads([Upload(f"run{rank}.csv", run_with_hit_at(rank))], silent)
        self.systems.append(System(f"run{rank}.csv", f"run{rank}", rank, tab.visit.workspace.files[-1].token))

    def replace(self, tab):
        system = self.rng.choice(self.live)
        system.rank = next(self.ranks)
        tab.visit.add_uploads([Upload(system.file, run_with_hit_at(system.rank))], silent)
        system.token = tab.visit.workspace.files[-1].token
        tab.visit.edit(partial(edits.decided, token=system.token, replacing=True))

    def file_shown(self, tab):
        """A system with the token that the tab has for its file, and whether that file is still there."""
        name, system = self.pick(tab)
        token = next(file.token for file in tab.visit.workspace.files if file.system == name)
        return system, token, token == system.token and not system.removed

    def rename(self, tab):
        system, token, there = self.file_shown(tab)
        name = self.rng.choice(NAMES)
        holder = next((other for other in self.systems if other.name == name and other is not system), None)
        if holder and (holder.removed or holder.seed != system.seed):  # that would be taking its place, or joining it
            return False
        tab.visit.edit(partial(edits.renamed, token=token, name=name))
        if there and not holder:
            system.name = name
        return not there or bool(holder)

    def set_seed(self, tab):
        system, token, there = self.file_shown(tab)
        tab.visit.edit(partial(edits.with_fields, token=token, seed=(seed := self.rng.choice([None, "1"]))))
        if there:
            system.seed = seed
        return not there

    def remove(self, tab):
        system, token, there = self.file_shown(tab)
        if len(self.live) > 2:
            tab.visit.edit(partial(edits.without_file, token=token))
            system.removed |= there

    def undo(self, tab):
        for system in [system for system in self.systems if system.removed][:1]:
            tab.visit.edit(partial(edits.with_file_again, token=system.token))
            system.removed = False

    def add_recipe(self, tab):
        self.draw(tab)  # the button makes its recipe as the page is drawn
        name, parents = f"blend{next(self.ranks)}", self.rng.sample(self.live, 2)
        tab.visit.edit(partial(edits.with_recipe, name=name, recipe=Recipe.of("fuse", *(one.name for one in parents))))
        self.recipes[name] = parents

    def remove_recipe(self, tab):
        for name in list(tab.visit.workspace.recipes)[:1]:
            tab.visit.edit(partial(edits.without_recipe, name=name))
            self.removed_recipes |= {name: self.recipes.pop(name)} if name in self.recipes else {}

    def undo_recipe(self, tab):
        self.draw(tab)
        for name, text in tab.visit.workspace.job.edits.removed_recipes[:1]:
            tab.visit.edit(partial(edits.with_recipe_again, name=name, text=text))
            self.recipes[name] = self.removed_recipes.pop(name)

    def back(self, tab):
        link, view = self.rng.choice(tab.history)
        tab.visit.arrive(link)
        tab.view = dict(view)

    def reload(self, tab):
        tab.visit = Visit()
        tab.visit.arrive(tab.history[-1][0])

    def restart(self, tab):
        tab.server = self.start_server()
        server.run_as(tab.server)
        self.reload(tab)

    def open_anew(self, tab):
        tab.visit, tab.view = Visit(), dict(self.view)
        tab.visit.arrive({"study": [self.study.name]})

    def step(self):
        tab = self.rng.choice(self.tabs)
        server.run_as(tab.server)
        choosing = [self.set_number, self.set_baseline, self.toggle_metric, self.set_title]
        of_files = [self.upload, self.replace, *[self.rename] * 4, self.set_seed, self.remove, self.undo]
        of_recipes = [self.add_recipe, self.remove_recipe, self.undo_recipe]
        moving = [self.back, self.back, self.reload, self.restart, self.open_anew]
        refused = (action := self.rng.choice([*choosing, *choosing, *of_files, *of_recipes, *moving]))(tab)
        self.draw(tab)
        assert len(tab.visit.messages) == bool(refused), action
        tab.visit.messages.clear()
        self.check_view(tab.visit.view.to_dict(), tab.view)
        self.check_folder()

    def check_view(self, found, view):
        assert found["baseline"] == [view["baseline"].name] and sorted(found.get("add", [])) == view["add"]
        for name in ("k", "threshold"):
            assert [float(text) for text in found.get(name, [])] == [view.get(name)] * bool(view.get(name))

    def check_folder(self):
        kept = tomllib.loads((self.study / "recscope.toml").read_text())
        flags = {name: [kept[name]] for name in ("k", "threshold", "baseline") if name in kept}
        self.check_view(kept.get("view", {}) | flags, self.view)
        runs = [file for file in kept["file"] if file["role"] == "run" and not file.get("removed")]
        assert [
            (file.get("system", file["name"][:-4]), file.get("seed"), (self.study / file["path"]).read_bytes())
            for file in runs
        ] == [(system.name, system.seed, run_with_hit_at(system.rank)) for system in self.live]
        recipes = {name: str(Recipe.of("fuse", a.name, b.name)) for name, (a, b) in self.recipes.items()}
        assert (kept["title"], kept.get("derive", {})) == (self.title, recipes)


@pytest.mark.parametrize("seed", range(8))
def test_an_edit_changes_only_what_was_edited(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_running", [])
    monkeypatch.setattr(identity, "_cookies", lambda: {"recscope_owner": "0" * 32})
    machine = Machine(seed, tmp_path)
    for _ in range(STEPS):
        machine.step()
    while len(machine.live) < len(machine.systems):
        machine.undo(machine.tabs[0])
    scores = metrics.evaluate(machine.study, metrics="mrr@all").scores["mrr@all"]
    assert [scores[system.name] for system in machine.live] == pytest.approx([1 / one.rank for one in machine.live])
