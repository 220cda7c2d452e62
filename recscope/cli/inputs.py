"""The inputs and settings that most commands share, declared once."""

from __future__ import annotations

import functools
import inspect
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from metrics.analysis.conditions import narrowed
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import STATISTICS, as_text
from metrics.api import run_job
from metrics.custom import load_plugins
from metrics.engine.job import Job, make_job
from metrics.errors import InputError
from metrics.inputs.sources.replicate_paths import split_path
from metrics.inputs.sources.storage import Location, locate
from metrics.kernels.disk_cache import DiskCache
from metrics.kinds import KINDS, ROLES, SYSTEM_KINDS, TABLES, Kind
from metrics.messages import argument
from metrics.saved import is_saved, open_saved
from metrics.stats.significance import TestConfig
from metrics.study.settings import NEXT_ITEM, SETTINGS, Setting, Settings
from recscope.cli.console import progress


def _option(kind: Any, metavar: str, help: str, *flags: str) -> Any:
    return Annotated[kind | None, typer.Option(*flags, metavar=metavar, help=help, show_default=False)]


def _table(name: Kind) -> Any:
    if name in SYSTEM_KINDS:
        return _option(list[str], "[NAME=]FILE", f"{TABLES[name].help} Repeat it for each system.")
    if "fold" in ROLES[name]:
        return _option(list[str], "FILE", f"{TABLES[name].help} Repeat it for each fold.")
    return _option(str, "FILE", TABLES[name].help)


def flag_of(name: str, setting: Setting, default: Any) -> Any:
    """Make the flag of a setting. Its text is checked later, as that of any other door is."""
    if setting.control == "switch":
        return Annotated[bool | None, typer.Option(f"--{name.replace('_', '-')}", help=setting.help)]
    usual = f" Default: {as_text(default)}." if default not in (None, ()) else ""
    kind, flags = list[str] if setting.repeated else str, ("--k", "-k") if name == "k" else ()
    return _option(kind, setting.form or "|".join(setting.choices), setting.help + usual, *flags)


Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", "-m", metavar="SPEC", help="Such as 'ndcg(gain=exp)@10'. Default: the headline five."),
]
All = Annotated[bool | None, typer.Option("--all", help="Every metric that the inputs allow.")]
Column = Annotated[
    list[str] | None, typer.Option(metavar="[TABLE.]ROLE=HEADER", help="Name a column, as in truth.rating=stars.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as cp1250. Default: detected.")
]
Plugins = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A Python file that registers metrics.")]
Folders = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FOLDER]...", help="A study folder, a zip of one, or a saved evaluation, for each data set."
    ),
]
TESTING = {name: flag_of(name, setting, getattr(TestConfig, name)) for name, setting in STATISTICS.items()}
Baseline = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The system to beat. Default: one named like baseline or popular, or the first."),
]
SHARED: dict[str, Any] = {
    "folder": Annotated[
        str | None, typer.Argument(metavar="[FOLDER]", help="A study folder, a zip of one, or a saved evaluation.")
    ],
    **{name: _table(name) for name, kind in TABLES.items() if kind.scored},
    "derive": _option(list[str], "NAME=RECIPE", "A system made from others, as in 'both=fuse(als,ease)'."),
    **{name: flag_of(name, setting, getattr(Settings, name)) for name, setting in SETTINGS.items()},
    "next_item": flag_of("next_item", NEXT_ITEM, False),
    "display_name": _option(list[str], "SYSTEM=TEXT", "What the story and LaTeX tables call a system."),
    "column": Column,
    "encoding": Encoding,
    "segment": _option(
        list[str], "CONDITION", "Score only the users who meet it, such as 'age < 25'. Repeat it for more."
    ),
    "engine": _option(str, "local|dask", "Where to compute."),
    "scheduler": _option(str, "ADDRESS", "A Dask scheduler. Default: a cluster on this machine."),
    "plugin": Plugins,
    "cache": _option(Path, "DIR", "Keep what was read and computed there, for the next time."),
}


def cache_folder(folder: Path) -> Path:
    """The folder, made if need be. The cache itself never complains, so one that it cannot use is refused here."""
    try:
        (folder := folder.expanduser().absolute()).mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"{folder}: the cache cannot be kept there ({error.strerror}). Choose another folder."
        ) from None
    return folder


@dataclass(frozen=True)
class Inputs:
    folder: Location | None
    flags: dict[str, Any]  # only those given
    folders: Sequence[Location] = ()  # all of them, for a command that takes several
    cache: Path | None = None
    testing: dict[str, Any] = field(default_factory=dict)  # the test, correction and alpha that were given

    @property
    def file_flags(self) -> list[str]:
        return [name for name in self.flags if name in KINDS]

    def for_folder(self, folder: Location) -> Inputs:
        """The same settings for another study, without the flags that name files."""
        return Inputs(
            folder, {name: value for name, value in self.flags.items() if name not in KINDS}, cache=self.cache
        )

    def job(self, **more: Any) -> Job:
        if self.folder is not None and is_saved(self.folder):
            raise InputError(f"{self.folder}: a saved evaluation holds no raw lists. Give the study folder.")
        return replace(
            make_job(self.folder, **self.flags, **more), disk=DiskCache(self.cache and cache_folder(self.cache))
        )

    def scored(
        self, metrics: Sequence[str] | None = None, all: bool | None = None, digests: bool = False, **comparing: Any
    ) -> ScoreTable:
        """Score these metrics from the inputs, or look them up in the saved evaluation."""
        comparing |= self.testing
        if self.folder is None or not is_saved(self.folder):
            job = self.job(metrics=metrics or None, all=all or None, **comparing)
            with progress() as report:
                return run_job(job, report, digests)
        if fixed := [name for name in self.flags if name not in ("allow", "segment")]:
            flag = fixed[0].replace("_", "-")
            raise InputError(f"{self.folder}: a saved evaluation cannot change --{flag}. Evaluate the raw runs again.")
        saved = open_saved(self.folder, self.flags.get("allow"))
        given = {name: value for name, value in comparing.items() if value is not None}
        texts = [*(metrics or ()), *(saved.specs if all or not metrics else ())]
        # The metric that the dashboard judged by holds only until others are named.
        evaluation = narrowed(saved.evaluation, self.flags.get("segment", ()))
        return ScoreTable(evaluation, texts, saved.comparing | given, view=None if metrics else saved.view)


def _one_for_each_fold(name: str, paths: Sequence[str]) -> Location | list[Location]:
    """Locate the files of a table's flag, which may be repeated only where their paths name different folds."""
    files = list(map(locate, paths))
    if len({split_path(path)[2] for path in files}) < len(files):
        raise InputError(argument(name) + f" is given twice ({', '.join(paths)}). Give one file, or one for each fold.")
    return files if len(files) > 1 else files[0]


def takes_inputs(
    command: Callable[..., None], names: Iterable[str] = SHARED, several: bool = False, testing: Iterable[str] = ()
) -> Callable[..., None]:
    """Gives a command the shared options with these names, and hands them to it as its first argument.

    With `several`, it takes any number of folders. `testing` names those of the statistics that it takes too.
    """
    options = {name: Folders if several and name == "folder" else SHARED[name] for name in names}
    options |= {name: TESTING[name] for name in testing}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        shared = {name: value for name in options if (value := given.pop(name)) not in (None, False, [])}
        load_plugins(shared.pop("plugin", ()))
        by_fold = [name for name in KINDS if name not in SYSTEM_KINDS and isinstance(shared.get(name), list)]
        shared |= {name: _one_for_each_fold(name, shared[name]) for name in by_fold}
        found = shared.pop("folder", [])
        folders = [locate(text) for text in ([found] if isinstance(found, str) else found)]
        cache = shared.pop("cache", None)
        statistics = {name: shared.pop(name) for name in testing if name in shared}
        command(Inputs(next(iter(folders), None), shared, folders, cache, statistics), **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    parameters = [parameter.replace(kind=keyword) for parameter in own]
    parameters += [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in options.items()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
