"""Opening a saved evaluation. All of it is checked now, so that no later query meets a fault."""

from __future__ import annotations

import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import ValidationError, convert, structs

from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.engine.queries import OverallScore
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs import label
from metrics.inputs.sources import storage
from metrics.kernels.arrays import Array
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score, with_units
from metrics.measures.overlap import Overlap
from metrics.messages import Message, as_setting, worded
from metrics.run_key import RunKey
from metrics.saved.archive import Archive, allowance
from metrics.saved.evaluation import SavedEvaluation, SavedMetadata, SavedTable
from metrics.saved.layout import VERSION, DamagedFile, is_saved
from metrics.saved.manifest import (
    Described,
    DescribedRequests,
    Manifest,
    OverallAnswers,
    SnapshotAnswers,
    StoredFinding,
    StoredMean,
    StoredRatio,
    StoredTable,
    TableAnswers,
    Versioned,
)
from metrics.saved.specs import SpecReader
from metrics.study import settings as setting
from metrics.study.catalog import TIERS
from metrics.study.habits import HABITS
from metrics.study.settings import Settings

_TEXT, _FLAG, _WHOLE = pa.types.is_string, pa.types.is_boolean, pa.types.is_integer
# The first two columns of each table are always there.
_METADATA = {
    "users": {"user": _TEXT, "audience": _FLAG, "relevant": _WHOLE, "history": _WHOLE, "taste": pa.types.is_floating}
    | {"idle_days": pa.types.is_floating, "commonest_category": _TEXT},
    "items": {"item": _TEXT, "member": _FLAG, "blocked": _FLAG, "popularity": _WHOLE, "tier": _WHOLE},
}


def open_saved(source: Any, allow: Any = None) -> ScoreTable:
    """Open a saved evaluation from a path or an upload. `allow` replaces the serious findings that it accepts."""
    name, file = label(source), storage.as_file(source)
    if file is None:
        raise InputError(f"A saved evaluation is opened from its path, not from a {name}.")
    if not is_saved(file):
        storage.content(file, 0, 1)  # reports a file that is missing or locked
        raise InputError(f"{name}: is not a saved evaluation. Make one with `recscope evaluate ... --save FILE`.")
    try:
        with storage.opened(file) as stream, zipfile.ZipFile(stream) as packed:
            archive = Archive(packed, name, allowance(file))
            stored = archive.manifest()
            _check_version(name, convert(stored, Versioned).version)
            evaluation = _evaluation(archive, manifest := convert(stored, Manifest))
    except InputError:
        raise
    except (*storage.DAMAGE, OverflowError, pa.ArrowException, ValidationError) as error:
        cause = "is damaged" if isinstance(error, DamagedFile | ValidationError) else "is cut short or damaged"
        raise InputError(f"{name}: this saved evaluation {cause} ({error}). Copy it again, or save it again.") from None
    if allow is not None:
        evaluation = evaluation.allowing(setting.parse_setting("allow", allow))
    return ScoreTable(evaluation, list(manifest.asked), manifest.comparing, view=ViewState().changed(manifest.view))


def _check_version(name: str, version: int) -> None:
    if version > VERSION:
        raise InputError(
            f"{name}: was saved by a newer Recscope, in format version {version}; this one reads up to version "
            f"{VERSION}. Upgrade Recscope to open it."
        )
    _require(version >= 1, f"there is no format version {version}")


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise DamagedFile(otherwise)


def _evaluation(archive: Archive, manifest: Manifest) -> SavedEvaluation:
    metadata, reader = _metadata(archive, manifest), SpecReader(manifest.metrics)
    asked = {text: reader.spec(stored) for text, stored in manifest.asked.items()}
    values = [archive.table(run.values) if run.values else None for run in manifest.systems]
    specs, answers = {}, {}
    questions: list[Any] = [*manifest.questions, *manifest.snapshots]
    for query in questions:
        if isinstance(query, TableAnswers | SnapshotAnswers):
            key = query.key
        elif isinstance(query, OverallAnswers):
            key = OverallScore(reader.spec(query.spec)).key
        else:
            spec = reader.spec(query.spec)
            specs[key := spec.key] = spec
        _require(len(query.answers) == len(values), f"'{key}' lacks an answer for each system")
        for run, table, stored in zip(metadata.runs, values, query.answers, strict=True):
            units = None if key in specs and "events" in specs[key].needs else metadata.units
            answers[run, key] = with_units(_answer(archive, metadata, table, stored), units)
    named = {spec.key for spec in asked.values()}
    others = {str(spec): spec for key, spec in specs.items() if key not in named and str(spec) not in asked}
    findings = {stored.k: [_finding(one) for one in stored.findings] for stored in manifest.findings}
    _require(findings, "the findings are missing")
    return SavedEvaluation(_settings(manifest.settings), metadata, asked | others, answers, findings)


def _settings(stored: Mapping[str, Any]) -> Settings:
    """A setting that came later keeps its default."""
    try:
        settings = Settings.of(**{name: value for name, value in stored.items() if name in setting.NAMES})
    except InputError as error:
        raise DamagedFile(f"in its settings, {worded(error.message, as_setting).removesuffix('.')}") from None
    return replace(settings, **dict[str, Any]({name: bool(stored.get(name)) for name in setting.PRESET_ONLY}))


def _finding(stored: StoredFinding) -> Finding:
    fields = structs.asdict(stored)
    messages: dict[str, Any] = {name: Message(*parts) for name, parts in fields.pop("parts").items()}
    return Finding(**fields | messages)


def _metadata(archive: Archive, manifest: Manifest) -> SavedMetadata:
    members = manifest.tables
    tables = {name: archive.table(members.get(name) or name) for name in _METADATA}
    for name, columns in _METADATA.items():
        table, first = tables[name], next(iter(columns))
        for at, (column, fits) in enumerate(columns.items()):
            there = column in table.column_names
            sound = (
                fits(table[column].type) and (column in HABITS or not table[column].null_count) if there else at >= 2
            )
            _require(sound, f"the column '{column}' of {members[name]} is missing or of the wrong type")
        if member := members.get(f"{first}_columns"):
            tables[f"{first}_columns"] = attributes = archive.table(member)
            _require(attributes.num_rows == table.num_rows, f"{member} and {members[name]} differ in length")
    _require(_are_codes(tables["items"], "tier", len(TIERS)), f"{members['items']} has an unknown tier")
    runs = {RunKey(run.name, run.seed, run.fold): run.brings for run in manifest.systems}
    _require(0 < len(runs) == len(manifest.systems), "its systems are missing or repeated")
    convert(manifest.described, Described)
    if member := members.get("requests"):
        tables["requests"] = requests = archive.table(member)
        sound = "user" in requests.column_names and _TEXT(requests["user"].type) and not requests["user"].null_count
        _require(sound and requests.num_rows == tables["users"].num_rows, f"{member} lacks the user of a request")
        convert(manifest.described, DescribedRequests)
    if split := manifest.split:
        sizes = [*split.users.values(), *split.planned.values()]
        sound = len(split.users) > 1 and list(split.users) == list(split.planned) and min(sizes) > 0
        _require(sound, "the split of its users is incomplete")
    return SavedMetadata(runs, manifest.described, manifest.sources, tables, split)


def _is_number(kind: pa.DataType) -> bool:
    return bool(_WHOLE(kind) or pa.types.is_floating(kind))


def _are_codes(table: pa.Table, column: str, count: int) -> bool:
    if column not in table.column_names or not table.num_rows:
        return True
    codes = table[column].to_numpy()
    return codes.dtype.kind in "iu" and 0 <= codes.min() <= codes.max() < count


def _answer(archive: Archive, metadata: SavedMetadata, values: pa.Table | None, stored: Any) -> Outcome | SavedTable:
    def column(name: str) -> Array:
        if values is None or name not in values.column_names or values.num_rows != metadata.users.num_rows:
            raise DamagedFile(f"the values of '{name}' are not there for each user")
        numbers = values[name].to_numpy()
        _require(numbers.dtype.kind in "fiub", f"the values of '{name}' are not numbers")
        return numbers

    if isinstance(stored, StoredMean):
        return Mean(column(stored.values).astype(float, copy=False))
    if isinstance(stored, StoredRatio):
        rows = None if stored.rows is None else column(stored.rows)
        _require(rows is None or np.isfinite(rows).all(), f"'{stored.rows}' has a blank")
        overlap = np.column_stack([column(name) for name in stored.overlap]) if stored.overlap else None
        sound = overlap is None or (overlap.shape[1] == len(Overlap._fields) and np.isfinite(overlap).all())
        _require(sound, f"the overlap of '{stored.numerator}' is incomplete")
        return Ratio(column(stored.numerator), column(stored.denominator), rows, stored.link, stored.shift, overlap)
    if isinstance(stored, StoredTable):
        table = archive.table(stored.table)
        _require(_are_codes(table, "item", metadata.items.num_rows), f"{stored.table} names an unknown item")
        sums = [field.type for field in table.schema if field.name not in stored.keys]
        sound = 0 < len(stored.keys) == table.num_columns - len(sums) and all(map(_is_number, sums))
        _require(sound or not metadata.replicated, f"{stored.table} does not say what its sums are for")
        return SavedTable(table, stored.keys)
    _require(
        stored.reason if stored.value is None else math.isfinite(stored.value), "a score has no value and no reason"
    )
    return Score(stored.value, stored.count, Lack(stored.reason) if stored.reason else None)
