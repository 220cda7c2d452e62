"""A study as the dashboard holds it: its job, and what has been read and computed from that."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from dashboard.state.files import File, Place
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState, is_choice
from metrics.api import open_job
from metrics.derived.recipes import parse_recipes
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import UNTITLED, Job, make_job
from metrics.engine.starting import Held
from metrics.errors import InputError
from metrics.inputs import Table, Upload
from metrics.inputs.sources.file_list import StudyFile
from metrics.inputs.sources.storage import Location, stem
from metrics.inputs.sources.study_folder import UNUSED
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.threads import in_order
from metrics.kinds import SCORING_KINDS
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.saved import is_saved, open_saved
from metrics.study.coding import StudyBuilder
from metrics.study.list_names import SeveralSteps

MANY_FILES = 40


class Workspace:
    """A job whose files stay in memory once they are read, and where a file that cannot be used is only set aside.

    It never changes. An edit makes a new one, which takes over from the `earlier` one all that still holds.
    """

    def __init__(self, job: Job | None = None, earlier: Workspace | None = None, demo: bool = False) -> None:
        self.job, self.demo = job or Job(), demo
        self.recipes = parse_recipes(*self.job.derive)
        known = {file.token: file for file in earlier.files} if earlier else {}
        entries = (entry for entry in self.job.files if not entry.removed and not entry.saved)
        self.files: tuple[File, ...] = tuple(File.of(entry, self.job.disk, known.get(entry.token)) for entry in entries)
        self.saved_file = next((entry for entry in self.job.files if entry.saved), None)
        # With no system left, nothing would be built that takes the place of the old study in memory.
        earlier = earlier if self.has_systems else None
        self._builder: StudyBuilder = copy.copy(earlier._builder) if earlier else StudyBuilder()
        self._builder.disk = self.job.disk
        self._cache: Memo[Any] = earlier._cache if earlier else Memo()
        self._opened: Memo[Any] = Memo(0)  # the saved scores, or the evaluation with the recipes that it refused
        self.memo: Memo[Any] = Memo()  # for what is worked out from the files alone
        self._narrowed: Memo[Workspace] = Memo(0)
        self.refusals: Mapping[str, str] = {}
        if earlier and not earlier.refusals and earlier._inputs == self._inputs:
            self._builder, self._opened, self.memo = earlier._builder, earlier._opened, earlier.memo
            self._narrowed = earlier._narrowed

    @classmethod
    def open(cls, source: Location | Upload, flags: Mapping[str, Any] | None = None) -> Workspace:
        """Open a study folder, a zip of one or a saved evaluation. `flags` are the command line's."""
        if is_saved(source):
            saved = cls(Job((file := StudyFile("run", source, saved=True),), file.label))
            assert saved.saved is not None
            named = ViewState.of(make_job(**flags or {}).choices)
            return saved.with_view(ViewState.of(saved.saved.comparing) | saved.saved.view | named)
        job = make_job(source, **flags or {})
        name = stem(source) if isinstance(source, Upload) else source.resolve().name
        return cls(replace(job, title=name) if job.title == UNTITLED else job)

    @property
    def _inputs(self) -> tuple[object, ...]:
        """All that its evaluation depends on."""
        saved, findings = self.saved_file and self.saved_file.token, [one.message for one in self.job.findings]
        return (
            [file.read for file in self.files],
            list(self.recipes.items()),
            saved,
            findings,
            self.job.disk,
            self.job.next_item,
        )

    def changed(self, **fields: Any) -> Workspace:
        """The study with other fields of its job."""
        return Workspace(replace(self.job, **fields), self)

    def with_file(self, token: str, **fields: Any) -> Workspace:
        """The study with other fields of one file."""
        return self.changed(files=tuple(replace(f, **fields) if f.token == token else f for f in self.job.files))

    def setting_aside(self, refusals: Mapping[str, str]) -> Workspace:
        """The study without the files that one view's settings refuse. `refusals` gives the reasons, by token."""
        if not refusals:
            return self

        def narrow() -> Workspace:
            other = Workspace(self.job, self)
            other.refusals, other._builder = refusals, copy.copy(self._builder)
            other._opened, other.memo, other._narrowed = Memo(0), Memo(), Memo(0)
            return other

        narrowed = copy.copy(self._narrowed.get(tuple(refusals.items()), narrow))
        narrowed.job, narrowed.view, narrowed.files = self.job, self.view, self.files  # which may have been edited
        return narrowed

    def file(self, token: str) -> File:
        if (file := next((file for file in self.files if file.token == token), None)) is None:
            raise InputError("This file has been removed in another tab. Undo that on the Data page to change it.")
        return file

    @property
    def title(self) -> str:
        return self.job.title

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that its recscope.toml names."""
        return self.job.metrics

    @lazy
    def view(self) -> ViewState:
        """The study's own choices."""
        return ViewState().changed(self.job.view) | ViewState.of(self.job.choices)

    def with_view(self, view: ViewState, unusable: Collection[str] | None = None) -> Workspace:
        """The study with other choices. The `unusable` ones, by default those that were, are kept from commands."""
        flags = view.to_toml(self.job.view if unusable is None else unusable)
        rest = flags.pop("view")
        others = {name: value for name, value in self.job.choices.items() if not is_choice(name.replace("_", "-"))}
        return self.changed(choices=others | {name.replace("-", "_"): one for name, one in flags.items()}, view=rest)

    @property
    def saved(self) -> ScoreTable | None:
        """The scores, if it is a saved evaluation."""
        file = self.saved_file
        return None if file is None else self._opened.get(None, lambda: open_saved(file.source))

    @property
    def has_systems(self) -> bool:
        kinds = {file.entry.kind for file in self.files if not file.entry.unsure}
        return bool(self.saved_file or kinds & {*SCORING_KINDS, "events"})

    @property
    def systems(self) -> list[str]:
        """The names of the systems that its files hold and its recipes make."""
        return list(dict.fromkeys([*(name for file in self.usable for name in file.contents.systems), *self.recipes]))

    @lazy
    def problems(self) -> dict[str, str]:
        """By token, why a file is not used."""
        return self.memo.get("problems", self._find_problems)

    def _find_problems(self) -> dict[str, str]:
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
            elif error := file.contents.error or self.refusals.get(file.token):
                problems[file.token] = error
            else:
                taken |= dict.fromkeys(file.places, file)
        return problems

    @property
    def usable(self) -> list[File]:
        return [file for file in self.files if file.token not in self.problems]

    @property
    def checked_job(self) -> Job:
        """Its job, with the files that cannot be used marked so, and no others."""
        files = tuple(replace(file, unused=file.token in self.problems) for file in self.job.files)
        return replace(self.job, files=files, findings=tuple(one for one in self.job.findings if one.code != UNUSED))

    def table(self, kind: str) -> Table | None:
        parts = (part for file in self.usable if file.entry.kind == kind for part in file.contents.parts)
        return next((part for part in parts if isinstance(part, Table)), None)

    @property
    def refused(self) -> dict[str, InputError]:
        """By name, why a derived system cannot be made. Its recipe is kept, and works again once that is mended."""
        return self._opened.get(None, self._open)[1] if self.recipes else {}

    @property
    def looks_next_item(self) -> bool:
        """Whether it gives no results only because its runs have several steps, and nobody has said what for."""
        try:
            self.evaluation()
        except InputError as error:
            return isinstance(error, SeveralSteps) and any(file.entry.kind == "truth" for file in self.usable)
        return False

    def evaluation(self, progress: Progress = silent) -> Evaluation:
        """The study under the default settings, unless it is a saved one. Use `under` for others."""
        if self.saved:
            return self.saved.evaluation
        # A few files may be large, so they are read one at a time. Those of a sweep are read side by side.
        contents = (in_order if len(self.files) > MANY_FILES else map)(lambda file: file.contents, self.files)
        for done, file in enumerate(self.files):
            progress(f"Reading {file.name}", done / len(self.files))
            next(contents)
        return self._opened.get(None, self._open)[0]

    def _open(self) -> tuple[Evaluation, dict[str, InputError]]:
        contents, refused = {file.token: file.contents for file in self.files}, dict[str, InputError]()
        held = Held(lambda entry: contents[entry.token], self._builder, self._cache)
        # Each visitor has choices of their own, which come later.
        return open_job(
            replace(self.checked_job, choices={"next_item": self.job.next_item}), held=held, refused=refused
        ), refused
