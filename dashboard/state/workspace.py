"""The files that a visitor has loaded, and the evaluations of them."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dashboard.state.files import File
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.segments import Segment, all_segments
from metrics.baselines.simple import baseline_runs
from metrics.engine.cache import AnswerCache
from metrics.engine.evaluation import Evaluation
from metrics.engine.job import Job, make_job
from metrics.engine.metadata import Source
from metrics.inputs import Entry, Table, Upload, guess_kind, is_study_archive
from metrics.inputs.sources.study_folder import SETTINGS
from metrics.kernels.memo import Memo, lazy
from metrics.progress import Progress, silent
from metrics.saved import is_saved, open_saved
from metrics.study.coding import StudyBuilder
from metrics.study.runs import RunRows
from metrics.study.settings import Settings
from metrics.study.study import Study


@dataclass(frozen=True, eq=False)
class Workspace:
    """It never changes: an edit makes a new one that shares the files. So no visitor can affect another.

    `job` holds the settings that came with a folder. An open saved evaluation stands in front of the files.
    """

    title: str = "Your files"
    files: tuple[File, ...] = ()
    job: Job = field(default_factory=lambda: Job([]))
    saved: ScoreTable | None = None
    saved_name: str = ""
    demo: bool = False
    builder: StudyBuilder = field(default_factory=StudyBuilder)
    cache: AnswerCache = field(default_factory=AnswerCache)

    @classmethod
    def open(cls, path: Path, demo: bool = False) -> Workspace:
        if is_saved(path):
            return cls(saved=open_saved(path), saved_name=path.name)
        job = make_job(path)
        title = "Demo: a synthetic film service" if demo else path.resolve().name
        return cls(title, tuple(map(File, job.entries)), job, demo=demo)

    @property
    def name(self) -> str:
        return self.saved_name if self.saved else self.title

    def with_upload(self, upload: Upload) -> Workspace:
        """An InputError leaves all as it was; a table that cannot be read is kept, to show its error."""
        if is_saved(upload):
            return replace(self, saved=open_saved(upload), saved_name=upload.name)
        base = Workspace() if self.demo else replace(self, saved=None) if self.saved else self
        if is_study_archive(upload) or upload.name.lower() == SETTINGS:
            job = make_job(upload)
            return replace(base.with_entries(job.entries), job=replace(job, entries=[]))
        if any(isinstance(file.entry.source, Upload) and file.entry.source == upload for file in base.files):
            return base
        return base.with_entries([Entry(guess_kind(upload) or "run", upload)])

    def with_entries(self, entries: Iterable[Entry], origin: str | None = None) -> Workspace:
        """A system whose name is taken gets a number. `origin` names tables that came from no file."""
        files = list(self.files)
        for entry in entries:
            file = File(entry, origin and f"{entry.system or entry.kind} ({origin})")
            taken = {slot for other in files for slot in other.slots}
            if file.slots & taken and len(file.contents.systems) == 1:
                names = (f"{file.contents.systems[0]} ({number})" for number in count(2))
                file = file.changed(system=next(name for name in names if (entry.kind, name) not in taken))
            files.append(file)
        return replace(self, files=tuple(files), builder=copy.copy(self.builder))

    def with_file(self, token: str, file: File | None) -> Workspace:
        """Replace a file, or remove it."""
        files = (file if other.token == token else other for other in self.files)
        return replace(self, files=tuple(other for other in files if other), builder=copy.copy(self.builder))

    def with_baselines(self, k: int, seed: int) -> Workspace:
        """Add popularity and random lists."""
        tables = [
            _audience(part) if isinstance(part, RunRows) else part for f in self.usable for part in f.contents.parts
        ]
        return self.with_entries(baseline_runs(tables, k=k, seed=seed), "made here")

    @lazy
    def problems(self) -> dict[str, str]:
        """By token, why a file is not used."""
        problems, taken = {}, dict[tuple[str, str | None], File]()
        for file in self.files:
            if clash := next((slot for slot in file.slots if slot in taken), None):
                what, cure = (f"{clash[0]} of {clash[1]}", "name") if clash[1] else (clash[0], "role")
                problems[file.token] = (
                    f"{file.name} is not used, as {taken[clash].name} is the {what} already. "
                    f"Give one of them another {cure}, or remove one."
                )
            elif file.contents.error:
                problems[file.token] = file.contents.error
            else:
                taken |= dict.fromkeys(file.slots, file)
        return problems

    @property
    def usable(self) -> list[File]:
        return [file for file in self.files if file.token not in self.problems]

    def table(self, kind: str) -> Table | None:
        parts = (part for file in self.usable if file.entry.kind == kind for part in file.contents.parts)
        return None if self.saved else next((part for part in parts if isinstance(part, Table)), None)

    @lazy
    def memo(self) -> Memo[Any]:
        """For what is worked out from a table alone."""
        return Memo(4)

    @lazy
    def _study(self) -> Memo[Study]:
        return Memo(1)

    @lazy
    def _evaluation(self) -> Memo[Evaluation]:
        return Memo(1)

    def study(self, progress: Progress = silent) -> Study:
        def build() -> Study:
            study = self.builder.build(part for file in self.usable for part in file.contents.parts)
            study.findings = (*self.job.findings, *study.findings)
            return study

        for done, file in enumerate(self.files):
            progress(f"Reading {file.name}", done / len(self.files))
            _ = file.contents
        return self._study.get(None, build)

    def evaluation(self, settings: Settings, segment: Segment | None = None) -> Evaluation:
        if self.saved:
            return self.saved.evaluation
        files = self.usable

        def sources() -> list[Source]:
            return [Source(file.entry.kind, file.name, file.entry.system, file.digest) for file in files]

        first = self._evaluation.get(None, lambda: Evaluation(self.study(), settings, None, sources, self.cache))
        evaluation = first.under(settings)
        return evaluation.within(all_segments(evaluation)[segment]) if segment else evaluation


def _audience(rows: RunRows) -> Table:
    """A run as the baselines need it: its name and its users."""
    users = rows.summary.users
    data = pa.table({"user": users if pa.types.is_integer(users.type) else pc.dictionary_encode(users)})
    return Table("run", rows.summary.label, data, rows.summary.key.system)
