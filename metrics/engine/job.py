"""The one description of a study's files and choices, made from arguments, flags and a folder's `recscope.toml`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from metrics.engine.fingerprint import snapshot
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import Entry, Folder, is_study_archive, name_systems, open_folder, preview
from metrics.inputs.columns.roles import find_header
from metrics.inputs.formats.matrices import refuse_ids_with_scores
from metrics.inputs.sources import storage
from metrics.inputs.sources.file_list import Edits, StudyFile, listed_edits
from metrics.inputs.sources.object_storage import is_address
from metrics.inputs.sources.replicate_paths import is_replicate_name, replicate_entries
from metrics.inputs.sources.storage import Location
from metrics.kernels.disk_cache import NO_DISK, DiskCache
from metrics.kinds import KINDS, ROLES, SYSTEM_KINDS, TABLES, Kind
from metrics.messages import argument, as_setting, worded
from metrics.study import settings as setting
from metrics.study.settings import Settings
from metrics.suggest import suggest

ENGINES = ("local", "dask")
COMPARING = ("baseline", "test", "correction", "alpha")
# A folder may come from anyone, so it can neither run code nor name a host.
FLAG_ONLY = ("scheduler", "plugin")
CHOICES = (*setting.NAMES, *COMPARING, "segment", "next_item")
FILE_KEYS = (*CHOICES, *KINDS, "metrics", "all", "column", "encoding", "engine", "derive", "display_name")
# Keys of recscope.toml that are no flags.
STUDY_KEYS = ("version", "title", "file", "view", "edits", "check", "segments")
UNTITLED = "Untitled study"


@dataclass(frozen=True, eq=False)
class Job:
    """A study's files and choices, with nothing read yet.

    The command, Python and the dashboard all describe a study so, and `metrics.api.open_job` opens it. A kept study's
    `recscope.toml` is this value, written down.
    """

    files: tuple[StudyFile, ...] = ()  # those that are set aside too
    title: str = UNTITLED
    choices: Mapping[str, Any] = field(default_factory=dict)  # those that were named, by their keywords
    view: Mapping[str, Any] = field(default_factory=dict)  # the choices that only the dashboard follows
    metrics: tuple[str, ...] = ()
    all: bool = False
    derive: tuple[Any, ...] = ()  # the recipes as they were given: the folder's, then those that override them
    check: Mapping[str, Any] = field(default_factory=dict)  # the conditions of its gate
    segments: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the conditions of each that is kept, by name
    edits: Edits = field(default_factory=Edits)
    findings: tuple[Finding, ...] = ()  # about its folder
    engine: str = "local"
    scheduler: str | None = None
    disk: DiskCache = NO_DISK

    @property
    def entries(self) -> list[StudyFile]:
        """The files to read."""
        return [file for file in self.files if file.in_use]

    @property
    def settings(self) -> Settings:
        """The settings that were named. The preset and the defaults fill the rest."""
        return Settings.of(**{name: value for name, value in self.choices.items() if name in setting.NAMES})

    @property
    def comparing(self) -> dict[str, Any]:
        """The baseline and the test, as far as they were named."""
        return {name: value for name, value in self.choices.items() if name in COMPARING}

    @property
    def next_item(self) -> bool:
        """Whether the truth is a log of events, each of which the runs predict from those before it."""
        return bool(self.choices.get("next_item"))

    @property
    def segment(self) -> tuple[str, ...]:
        """The conditions that its users must meet, or the names of kept `segments`."""
        return tuple(filter(None, texts_of("segment", self.choices.get("segment"))))


def make_job(folder: Any = None, **arguments: Any) -> Job:
    """Describe a study from its folder and the keywords of `evaluate`, which override the folder unless they are None.

    Example:
        make_job("studies/march", run={"new": "als.csv"}, k=20)
    """
    if unknown := [name for name in arguments if name not in (*FILE_KEYS, *FLAG_ONLY)]:
        raise InputError(f"There is no input or setting '{unknown[0]}'. {suggest(unknown[0], FILE_KEYS)}")
    if folder is None and _is_study(arguments.get("run")):
        folder = arguments.pop("run")
    opened = Folder([]) if folder is None else open_folder(folder)
    given = {name: value for name, value in arguments.items() if value is not None}
    stored = _folder_settings(opened.settings, folder)
    merged = stored | given
    files = opened.files
    for named in (stored, given):
        files = _override(files, [entry for kind in KINDS if kind in named for entry in _entries(kind, named[kind])])
    files = [replace(file, encoding=file.encoding or merged.get("encoding")) for file in files]
    columns = column_choices(stored.get("column")) | column_choices(given.get("column"))
    tables = {name: opened.settings.get(name, {}) for name in ("view", "check", "segments")}
    if wrong := next((name for name, one in tables.items() if not isinstance(one, Mapping)), None):
        raise InputError(f"recscope.toml: {wrong} must be a table. Write its keys under a line [{wrong}].")
    if names := merged.get("display_name"):
        texts = [f"{system}={text}" for system, text in names.items()] if isinstance(names, Mapping) else names
        tables["view"] = {**tables["view"], "display-name": texts}
    choices = {name: merged[name] for name in CHOICES if name in merged}
    choices |= {name: setting.parse_setting(name, merged[name]) for name in setting.NAMES if name in merged}
    if "next_item" in merged:
        choices["next_item"] = setting.NEXT_ITEM.read("next_item", merged["next_item"])
    choices |= {"segment": list(texts_of("segment", choices["segment"]))} if "segment" in choices else {}
    scheduler = merged.get("scheduler")
    job = Job(
        files=_with_columns(files, columns),
        title=str(opened.settings.get("title", UNTITLED)),
        choices=choices,
        view={name: value for name, value in tables["view"].items() if name != "metric" or "metrics" not in given},
        metrics=texts_of("metrics", merged.get("metrics")),
        all=bool(merged.get("all")) and ("all" in given or "metrics" not in given),
        derive=tuple(named["derive"] for named in (stored, given) if "derive" in named),
        check=tables["check"],
        segments={name: texts_of(f"recscope.toml: segments.{name}", own) for name, own in tables["segments"].items()},
        edits=listed_edits(opened.settings),
        findings=opened.findings,
        engine=setting.parse_choice("engine", merged.get("engine", "dask" if scheduler else "local"), ENGINES),
        scheduler=scheduler,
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
        usual = {kind.folder or name for name, kind in TABLES.items() if kind.shape != "catalog"} | {"recscope"}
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
    return [split_name(text, root) for text in texts_of(key, value)]


def split_name(text: str, start: Location | None = None) -> tuple[str | None, Location]:
    """`[NAME=]FILE`: an address or an existing path wins; otherwise the text is split at its first `=`."""
    name, _, path = text.partition("=")
    locate = storage.locate if start is None else start.__truediv__
    if not path or is_address(text) or (not is_address(path) and storage.exists(locate(text))):
        return None, locate(text)
    return name.strip() or None, locate(path)


def texts_of(name: str, value: Any) -> tuple[str, ...]:
    """Check that an argument is a text or several, and return them without repeats."""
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


def _override(files: list[StudyFile], newer: list[Entry]) -> list[StudyFile]:
    """Put the named inputs in the place of the folder's own."""
    replaced = {(entry.kind, entry.system) for entry in newer}
    staying = [file for file in files if not file.in_use or (file.kind, file.system) not in replaced]
    return staying + [StudyFile(**vars(replace(entry, source=snapshot(entry.source)))) for entry in newer]


def column_choices(value: Any) -> dict[tuple[str | None, str], str]:
    """The header chosen for each (table or None, role), from `[TABLE.]ROLE=HEADER` texts or from a mapping."""
    pairs: list[tuple[str, Any]] = []
    if isinstance(value, Mapping):
        for key, header in value.items():
            nested = isinstance(header, Mapping)
            pairs += [(f"{key}.{role}", inner) for role, inner in header.items()] if nested else [(key, header)]
    else:
        for text in texts_of("column", value):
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


def _with_columns(entries: list[StudyFile], choices: Mapping[tuple[str | None, str], str]) -> tuple[StudyFile, ...]:
    """Give each file its chosen columns. A choice that names no table holds for each table that has the header."""
    columns = [dict(entry.columns) for entry in entries]
    for (table, role), header in sorted(choices.items(), key=lambda choice: choice[0][0] is not None):
        kinds = [kind for kind in KINDS if table in (None, kind) and role in ROLES[kind]]
        matches = [at for at, entry in enumerate(entries) if entry.in_use and entry.kind in kinds]
        if table is None and header:
            # If no table has the header, give it to the first, so that reading it fails and lists its columns.
            shown = {at: preview(entries[at].source, entries[at].encoding) for at in matches}
            matches = [at for at in matches if find_header(header, shown[at].headers)] or matches[:1]
        for at in matches:
            columns[at][role] = header
    return tuple(replace(entry, columns=chosen) for entry, chosen in zip(entries, columns, strict=True))
