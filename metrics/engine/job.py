"""From arguments, flags and a folder's `recscope.toml` to a list of inputs and checked settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import (
    KINDS,
    ROLES,
    Entry,
    Folder,
    Kind,
    is_study_archive,
    name_systems,
    open_folder,
    preview,
)
from metrics.inputs.columns.roles import find_header
from metrics.inputs.formats.matrices import refuse_ids_with_scores
from metrics.inputs.sources import storage
from metrics.inputs.sources.object_storage import is_address
from metrics.inputs.sources.replicate_paths import is_replicate_name, replicate_entries
from metrics.inputs.sources.storage import Location
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.messages import argument, as_setting, worded
from metrics.study import settings as setting
from metrics.study.coding import SYSTEM_KINDS
from metrics.study.settings import Settings
from metrics.suggest import suggest

ENGINES = ("local", "dask")
COMPARING = ("baseline", "test", "correction", "alpha")
# A folder may come from anyone, so it can neither run code nor name a host.
FLAG_ONLY = ("scheduler", "plugin")
FILE_KEYS = (*setting.NAMES, *KINDS, *COMPARING, "metrics", "all", "column", "encoding", "engine", "segment", "derive")
# Keys of recscope.toml that are no flags.
STUDY_KEYS = ("version", "title", "file", "view")


@dataclass(frozen=True, eq=False)
class Job:
    """What to evaluate. `given` holds the settings that were named; the preset and the defaults fill the rest."""

    entries: list[Entry]
    given: Mapping[str, Any] = field(default_factory=dict)
    metrics: tuple[str, ...] = ()
    all: bool = False
    comparing: Mapping[str, Any] = field(default_factory=dict)
    engine: str = "local"
    scheduler: str | None = None
    findings: tuple[Finding, ...] = ()
    segment: str | None = None
    derive: tuple[Any, ...] = ()  # the recipes as they were given: the folder's, then those that override them
    folder: Folder = field(default_factory=lambda: Folder([]))
    disk: DiskCache = NO_DISK

    @property
    def settings(self) -> Settings:
        return Settings.of(**self.given)


def make_job(folder: Any = None, **arguments: Any) -> Job:
    """`arguments` are the keywords of `evaluate`. Those that are not None override the folder's files and settings."""
    if unknown := [name for name in arguments if name not in (*FILE_KEYS, *FLAG_ONLY)]:
        raise InputError(f"There is no input or setting '{unknown[0]}'. {suggest(unknown[0], FILE_KEYS)}")
    if folder is None and _is_study(arguments.get("run")):
        folder = arguments.pop("run")
    opened = Folder([]) if folder is None else open_folder(folder)
    given = {name: value for name, value in arguments.items() if value is not None}
    stored = _folder_settings(opened.settings, folder)
    merged = stored | given
    entries = opened.entries
    for named in (stored, given):
        entries = _override(
            entries, [entry for kind in KINDS if kind in named for entry in _entries(kind, named[kind])]
        )
    entries = [replace(entry, encoding=entry.encoding or merged.get("encoding")) for entry in entries]
    columns = column_choices(stored.get("column")) | column_choices(given.get("column"))
    scheduler = merged.get("scheduler")
    job = Job(
        entries=_with_columns(entries, columns),
        given={name: setting.parse_setting(name, merged[name]) for name in setting.NAMES if name in merged},
        metrics=_texts("metrics", merged.get("metrics")),
        all=bool(merged.get("all")) and ("all" in given or "metrics" not in given),
        comparing={name: merged[name] for name in COMPARING if name in merged},
        engine=setting.parse_choice("engine", merged.get("engine", "dask" if scheduler else "local"), ENGINES),
        scheduler=scheduler,
        findings=opened.findings,
        segment=str(merged.get("segment", "")) or None,
        derive=tuple(named["derive"] for named in (stored, given) if "derive" in named),
        folder=opened,
    )
    if scheduler and job.engine != "dask":
        raise InputError(
            argument("scheduler") + " is for " + argument("engine", "dask") + ". Leave one of the two out."
        )
    return job


def _is_study(source: Any) -> bool:
    """Whether a path is a study folder or a zip of one, and not a run, which may be a folder of parts."""
    if not isinstance(file := storage.as_file(source), Location):
        return False
    if storage.is_folder(file):
        children: list[Location] = [*file.iterdir()]
        names = {child.name.lower().split(".")[0] for child in children}
        inner = (child for child in children if is_replicate_name(child.name) and child.is_dir())
        usual = {"runs", "predictions", "truth", "history", "events", "logged", "recscope"}
        return bool(names & usual) or any(map(_is_study, inner))
    return is_study_archive(source)


def _folder_settings(values: Mapping[str, Any], folder: Any) -> dict[str, Any]:
    """Check the values of a folder's `recscope.toml`, and return them under their Python keywords."""
    stored = {}
    for key, value in values.items():
        name = {"metric": "metrics", "m": "metrics"}.get(key, key.replace("-", "_"))
        if name in STUDY_KEYS:
            continue
        if name in FLAG_ONLY:
            raise InputError(f"recscope.toml: {key} cannot be set by a folder. Give it with " + argument(name) + ".")
        if name not in FILE_KEYS:
            raise InputError(f"recscope.toml: there is no setting '{key}'. {suggest(name, FILE_KEYS)}")
        try:
            if name in setting.NAMES:
                setting.parse_setting(name, value)
            stored[name] = _resolve_paths(folder, key, value) if name in KINDS else value
        except InputError as error:
            raise InputError(f"recscope.toml: {worded(error.message, as_setting)}") from None
    return stored


def _resolve_paths(folder: Any, key: str, value: Any) -> Any:
    """Resolve paths in `recscope.toml` from its folder. An upload or a zip may not name files on this disk."""
    if not storage.is_folder(root := storage.as_file(folder)):
        raise InputError(
            f"{key} names a file, which a zipped study cannot do. Give the file its usual name in the zip."
        )
    texts = map(str, value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else [value])
    if any("://" in text for text in texts):
        raise InputError(f"{key} names a host, which a folder cannot do. Give the address with " + argument(key) + ".")
    if isinstance(value, Mapping):
        return {name: root / str(path) for name, path in value.items()}
    if key not in SYSTEM_KINDS:
        return root / str(value)
    return [split_name(text, root) for text in _texts(key, value)]


def split_name(text: str, start: Location | None = None) -> tuple[str | None, Location]:
    """`[NAME=]FILE`: an address or an existing path wins; otherwise the text is split at its first `=`."""
    name, _, path = text.partition("=")
    locate = storage.locate if start is None else start.__truediv__
    if not path or is_address(text) or (not is_address(path) and storage.exists(locate(text))):
        return None, locate(text)
    return name.strip() or None, locate(path)


def _texts(name: str, value: Any) -> tuple[str, ...]:
    texts = [] if value is None else [value] if isinstance(value, str) or not isinstance(value, Iterable) else [*value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name} cannot be {value!r}. Give a text or a list of texts.")
    return tuple(dict.fromkeys(texts))


def _entries(kind: Kind, value: Any) -> list[Entry]:
    if kind not in SYSTEM_KINDS:
        return replicate_entries(Entry(kind, value))
    for name, source in value.items() if isinstance(value, Mapping) else [(kind, value)]:
        refuse_ids_with_scores(source, str(name))
    if isinstance(value, Mapping):
        return [one for name, source in value.items() for one in replicate_entries(Entry(kind, source, str(name)))]
    parts = value if isinstance(value, list | tuple) else [value]
    named = [split_name(p) if isinstance(p, str) else p if isinstance(p, tuple) else (None, p) for p in parts]
    return name_systems(one for name, source in named for one in replicate_entries(Entry(kind, source, name)))


def _override(entries: list[Entry], newer: list[Entry]) -> list[Entry]:
    """A named input takes the place of the folder's own."""
    replaced = {(entry.kind, entry.system) for entry in newer}
    return [entry for entry in entries if (entry.kind, entry.system) not in replaced] + newer


def column_choices(value: Any) -> dict[tuple[str | None, str], str]:
    """The header chosen for each (table or None, role), from `[TABLE.]ROLE=HEADER` texts or from a mapping."""
    pairs: list[tuple[str, Any]] = []
    if isinstance(value, Mapping):
        for key, header in value.items():
            nested = isinstance(header, Mapping)
            pairs += [(f"{key}.{role}", inner) for role, inner in header.items()] if nested else [(key, header)]
    else:
        for text in _texts("column", value):
            if "=" not in text:
                raise InputError(
                    argument("column") + f" cannot be '{text}'. Write [TABLE.]ROLE=HEADER, as in truth.rating=stars."
                )
            pairs.append((text.partition("=")[0], text.partition("=")[2]))
    choices: dict[tuple[str | None, str], str] = {}
    for key, header in pairs:
        table, _, role = str(key).strip().lower().rpartition(".")
        table = "run" if table == "runs" else table
        if table and table not in KINDS:
            raise InputError(
                argument("column") + f" names the table '{table}', and there is none. {suggest(table, KINDS)}"
            )
        roles = {role for kind in KINDS if table in ("", kind) for role in ROLES[kind]}
        if role not in roles:
            raise InputError(
                argument("column") + f" names the role '{role}', and there is none. {suggest(role, sorted(roles))}"
            )
        choices[table or None, role] = str(header)
    return choices


def _with_columns(entries: list[Entry], choices: Mapping[tuple[str | None, str], str]) -> list[Entry]:
    """A choice that names no table holds for each table that has the header."""
    columns = [dict(entry.columns) for entry in entries]
    for (table, role), header in sorted(choices.items(), key=lambda choice: choice[0][0] is not None):
        matches = [at for at, entry in enumerate(entries) if table in (None, entry.kind) and role in ROLES[entry.kind]]
        if table is None and header:
            # If no table has the header, give it to the first, so that reading it fails and lists its columns.
            shown = {at: preview(entries[at].source, entries[at].encoding) for at in matches}
            matches = [at for at in matches if find_header(header, shown[at].headers)] or matches[:1]
        for at in matches:
            columns[at][role] = header
    return [replace(entry, columns=chosen) for entry, chosen in zip(entries, columns, strict=True)]
