"""A study as the dashboard holds it: its files, and their evaluation."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from dashboard.state.files import File, Place
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.derived.recipes import Recipe, parse_recipes
from metrics.derived.systems import refusals, with_derived
from metrics.engine.cache import AnswerCache
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import Job, make_job
from metrics.engine.metadata import Source
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import Entry, Table
from metrics.inputs.sources.storage import Location
from metrics.kernels.disk_cache import DiskCache
from metrics.kernels.memo import MIB, Memo, lazy
from metrics.kernels.threads import in_order
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.saved import is_saved, open_saved
from metrics.study.coding import StudyBuilder
from metrics.study.settings import Settings

MANY_FILES = 40


@dataclass(frozen=True, eq=False)
class Workspace:
    """It never changes: an edit makes a new one that shares the files and what was computed from them.

    A workspace with a `saved_file` is a saved evaluation, and has no other files.
    """

    title: str = "Untitled study"
    files: tuple[File, ...] = ()
    saved_file: File | None = None
    view: ViewState = field(default_factory=ViewState)  # the one that came with it
    metrics: tuple[str, ...] = ()  # those that its recscope.toml names
    findings: tuple[Finding, ...] = ()  # about its folder
    recipes: Mapping[str, Recipe] = field(default_factory=dict)  # of its derived systems
    demo: bool = False
    builder: StudyBuilder = field(default_factory=StudyBuilder)
    cache: AnswerCache = field(default_factory=AnswerCache)

    @classmethod
    def open(cls, path: Location, flags: Mapping[str, Any] | None = None) -> Workspace:
        """A study folder, a zip of one or a saved evaluation. `flags` are the command line's."""
        if is_saved(path):
            return cls.of_saved(File(Entry("run", path)))
        return cls.of_job(make_job(path, **flags or {}), path.resolve().name)

    @classmethod
    def of_job(cls, job: Job, title: str) -> Workspace:
        stored, listed = job.folder.settings, job.folder.listed
        if not isinstance(chosen := stored.get("view", {}), Mapping):
            raise InputError("recscope.toml: view must be a table. Write its choices under a line [view].")
        view = ViewState().changed(chosen) | ViewState.of({**job.given, **job.comparing, "segment": job.segment})
        # Files that are set aside keep their places, and the others are as the job's flags left them.
        used = {
            entry.source if isinstance(entry.source, Location) else id(entry.source): entry for entry in job.entries
        }
        files, saved = [], None
        for record, entry in listed:
            entry = used.pop(entry.source if isinstance(entry.source, Location) else id(entry.source), entry)
            files.append(File(entry, unsure=record.role is None))
            saved = files.pop() if record.role == "saved" else saved
        files += [File(entry) for entry in job.entries if not listed or entry in used.values()]
        findings = () if listed else job.findings
        title, recipes = str(stored.get("title", title)), parse_recipes(*job.derive)
        return cls(title, tuple(files), saved, view, job.metrics, findings, recipes)

    @classmethod
    def of_saved(cls, file: File) -> Workspace:
        saved = open_saved(file.entry.source)
        return cls(file.name, saved_file=file, view=ViewState.of(saved.comparing) | saved.view)

    @lazy
    def saved(self) -> ScoreTable | None:
        return None if self.saved_file is None else open_saved(self.saved_file.entry.source)

    def with_files(self, files: Iterable[File]) -> Workspace:
        workspace = replace(self, files=tuple(files), builder=copy.copy(self.builder), demo=False)
        # With no system left, nothing would be built that takes the place of the old study in memory.
        return (
            workspace
            if workspace.has_systems
            else replace(workspace, builder=StudyBuilder(self.disk), cache=AnswerCache())
        )

    def with_added(self, added: Iterable[File]) -> Workspace:
        """A system whose name is taken gets a number."""
        files = list(self.files)
        for file in added:
            taken = {place for other in files for place in other.places}
            taken |= {Place(kind, name, None, None) for kind in ("run", "predictions") for name in self.recipes}
            if any(own.overlaps(place) for own in file.places for place in taken) and len(file.contents.systems) == 1:
                names = (f"{file.contents.systems[0]} ({number})" for number in count(2))
                file = file.renamed(
                    next(name for name in names if (file.entry.kind, name) not in {p[:2] for p in taken})
                )
            files.append(file)
        return self.with_files(files)

    def with_file(self, token: str, file: File | None) -> Workspace:
        """Replace a file, or remove it."""
        return self.with_files(filter(None, (file if other.token == token else other for other in self.files)))

    def with_recipes(self, recipes: Mapping[str, Recipe]) -> Workspace:
        return replace(self, recipes=recipes, builder=copy.copy(self.builder), demo=False)

    def with_renamed_parent(self, old: str, new: str) -> Workspace:
        """The recipes follow a system to its new name."""
        return self.with_recipes({name: recipe.renamed(old, new) for name, recipe in self.recipes.items()})

    @property
    def disk(self) -> DiskCache:
        return self.builder.disk

    def cached_in(self, disk: DiskCache) -> Workspace:
        """The same study, which from now on keeps what it reads and computes in that cache."""
        if self.disk is disk and all(file.disk is disk for file in self.files):
            return self
        (builder := copy.copy(self.builder)).disk = disk
        return replace(self, files=tuple(file.cached_in(disk) for file in self.files), builder=builder)

    def unloaded(self) -> Workspace:
        """The same study without anything that was read or computed."""
        files = tuple(File(file.entry, file.unsure, file.token, file.disk) for file in self.files)
        return replace(self, files=files, builder=StudyBuilder(self.disk), cache=AnswerCache())

    @property
    def has_systems(self) -> bool:
        kinds = {file.entry.kind for file in self.files if not file.unsure}
        return bool(self.saved_file or kinds & {"run", "predictions", "events"})

    @lazy
    def problems(self) -> dict[str, str]:
        """By token, why a file is not used."""
        problems, taken = {}, dict[Place, File]()
        for file in self.files:
            if clash := next((place for place in taken for own in file.places if own.overlaps(place)), None):
                run = RunKey(clash.system or "", clash.seed, clash.fold)
                what = f"{clash.kind} of {run if run.system else run.replicate}".removesuffix(" of ")
                cure = "name or seed" if clash.system else "role"
                problems[file.token] = (
                    f"{file.name} is not used, as {taken[clash].name} is the {what} already. "
                    f"Give one of them another {cure}, or remove one."
                )
            elif file.contents.error:
                problems[file.token] = file.contents.error
            else:
                taken |= dict.fromkeys(file.places, file)
        return problems

    @property
    def usable(self) -> list[File]:
        return [file for file in self.files if file.token not in self.problems]

    def table(self, kind: str) -> Table | None:
        parts = (part for file in self.usable if file.entry.kind == kind for part in file.contents.parts)
        return next((part for part in parts if isinstance(part, Table)), None)

    @lazy
    def memo(self) -> Memo[Any]:
        """For what is worked out from a table alone."""
        return Memo(32 * MIB)

    @lazy
    def _evaluation(self) -> Memo[tuple[Evaluation, dict[str, InputError]]]:
        return Memo()

    @property
    def refused(self) -> dict[str, InputError]:
        """By name, why a derived system cannot be made. Its recipe is kept, and works again once that is mended."""
        return self._evaluation.get(None, self._evaluate)[1] if self.recipes else {}

    def evaluation(self, progress: Progress = silent) -> Evaluation:
        """Under the default settings, unless it is a saved one. Use `under` for others."""
        if self.saved:
            return self.saved.evaluation
        # A few files may be large, so they are read one at a time. Those of a sweep are read side by side.
        contents = (in_order if len(self.files) > MANY_FILES else map)(lambda file: file.contents, self.files)
        for done, file in enumerate(self.files):
            progress(f"Reading {file.name}", done / len(self.files))
            next(contents)
        return self._evaluation.get(None, self._evaluate)[0]

    def _evaluate(self) -> tuple[Evaluation, dict[str, InputError]]:
        study = self.builder.build(part for file in self.usable for part in file.contents.parts)
        study.findings = (*self.findings, *study.findings)
        sources = [Source(f.entry.kind, f.name, f.entry.system, f.contents.digest) for f in self.usable]
        loaded = Evaluation(study, Settings(), sources=sources.copy, cache=self.cache)
        refused = refusals(loaded, self.recipes)
        return with_derived(loaded, {n: recipe for n, recipe in self.recipes.items() if n not in refused}), refused
