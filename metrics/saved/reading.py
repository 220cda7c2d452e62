"""Opening a saved evaluation. All of it is checked now, so that no later question meets a fault."""

from __future__ import annotations

import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.analysis.score_table import ScoreTable
from metrics.engine.metadata import Source
from metrics.engine.queries import OverallScore
from metrics.errors import InputError
from metrics.findings import LEVELS, Finding
from metrics.inputs import label
from metrics.inputs.sources import storage
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Outcome, Ratio, Score
from metrics.saved import layout
from metrics.saved.archive import Archive, allowance
from metrics.saved.evaluation import SavedEvaluation, SavedMetadata
from metrics.saved.layout import VERSION, DamagedFile, conform, is_saved
from metrics.saved.specs import SpecReader
from metrics.study import settings as setting
from metrics.study.catalog import TIERS
from metrics.study.settings import Settings

_TEXT, _FLAG, _WHOLE = pa.types.is_string, pa.types.is_boolean, pa.types.is_integer
# The first two columns of each table are always there.
_METADATA = {
    "users": {"user": _TEXT, "audience": _FLAG, "relevant": _WHOLE, "history": _WHOLE, "taste": pa.types.is_floating},
    "items": {"item": _TEXT, "member": _FLAG, "blocked": _FLAG, "popularity": _WHOLE, "tier": _WHOLE},
}
_ANSWERS = {"metric": ("score", "mean", "ratio"), "overall": ("score",), "statistic": ("score", "table")}


def open_saved(source: Any) -> ScoreTable:
    """From a path or an upload."""
    name, file = label(source), storage.as_file(source)
    if file is None:
        raise InputError(f"A saved evaluation is opened from its path, not from a {name}.")
    if not is_saved(file):
        storage.content(file, 0, 1)  # reports a file that is missing or locked
        raise InputError(f"{name}: is not a saved evaluation. Make one with `recscope evaluate ... --save FILE`.")
    try:
        with storage.opened(file) as stream, zipfile.ZipFile(stream) as packed:
            archive = Archive(packed, name, allowance(file))
            manifest = archive.manifest()
            _check_version(name, conform(manifest, {"version": int}, "the manifest")["version"])
            evaluation = _evaluation(archive, conform(manifest, layout.SHAPE, "manifest"))
    except InputError:
        raise
    except (*storage.DAMAGE, OverflowError, pa.ArrowException) as error:
        cause = f"is damaged ({error})" if isinstance(error, DamagedFile) else f"is cut short or damaged ({error})"
        raise InputError(f"{name}: this saved evaluation {cause}. Copy it again, or save it again.") from None
    return ScoreTable(evaluation, list(manifest["asked"]), manifest["comparing"])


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


def _evaluation(archive: Archive, manifest: Mapping[str, Any]) -> SavedEvaluation:
    metadata, reader = _metadata(archive, manifest), SpecReader(manifest["metrics"])
    asked = {text: reader.spec(stored) for text, stored in manifest["asked"].items()}
    values = [archive.table(system["values"]) if system["values"] else None for system in manifest["systems"]]
    specs, answers = {}, {}
    for at, query in enumerate(manifest["questions"]):
        kind, place = query["kind"], f"manifest.questions[{at}]"
        _require(kind in _ANSWERS, f"{place} is of an unknown kind")
        _require(len(query["answers"]) == len(values), f"{place} lacks an answer for each system")
        if kind == "statistic":
            key = conform(query, {"key": str}, place)["key"]
        else:
            spec = reader.spec(conform(query, {"spec": layout.SPEC}, place)["spec"])
            key = OverallScore(spec).key if kind == "overall" else spec.key
            if kind == "metric":
                specs[key] = spec
        for system, table, stored in zip(metadata.systems, values, query["answers"], strict=True):
            _require(stored["kind"] in _ANSWERS[kind], f"{place} has an answer of the wrong kind")
            answers[system, key] = _answer(archive, metadata, table, stored, place)
    named = {spec.key for spec in asked.values()}
    others = {str(spec): spec for key, spec in specs.items() if key not in named and str(spec) not in asked}
    findings = {stored["k"]: [_finding(one) for one in stored["findings"]] for stored in manifest["findings"]}
    _require(findings, "the findings are missing")
    return SavedEvaluation(_settings(manifest["settings"]), metadata, asked | others, answers, findings)


def _settings(stored: Mapping[str, Any]) -> Settings:
    """A setting that came later keeps its default."""
    try:
        settings = Settings.of(**{name: value for name, value in stored.items() if name in setting.NAMES})
    except InputError as error:
        raise DamagedFile(f"in its settings, {str(error).removesuffix('.')}") from None
    return replace(settings, float32=bool(stored.get("float32")))


def _finding(stored: Mapping[str, Any]) -> Finding:
    _require(stored["level"] in LEVELS, "a finding has an unknown level")
    return replace(Finding(**{name: stored[name] for name in layout.FINDING}), examples=tuple(stored["examples"]))


def _metadata(archive: Archive, manifest: Mapping[str, Any]) -> SavedMetadata:
    members = manifest["tables"]
    tables = {name: archive.table(members[name]) for name in _METADATA}
    for name, columns in _METADATA.items():
        table, first = tables[name], next(iter(columns))
        for at, (column, fits) in enumerate(columns.items()):
            there = column in table.column_names
            sound = fits(table[column].type) and not table[column].null_count if there else at >= 2
            _require(sound, f"the column '{column}' of {members[name]} is missing or of the wrong type")
        if member := members[f"{first}_columns"]:
            tables[f"{first}_columns"] = attributes = archive.table(member)
            _require(attributes.num_rows == table.num_rows, f"{member} and {members[name]} differ in length")
    _require(_are_codes(tables["items"], "tier", len(TIERS)), f"{members['items']} has an unknown tier")
    systems = {system["name"]: system["brings"] for system in manifest["systems"]}
    _require(0 < len(systems) == len(manifest["systems"]), "its systems are missing or repeated")
    inputs = [Source(one["kind"], one["label"], one["system"], one["digest"]) for one in manifest["sources"]]
    return SavedMetadata(systems, manifest["described"], inputs, tables)


def _are_codes(table: pa.Table, column: str, count: int) -> bool:
    if column not in table.column_names or not table.num_rows:
        return True
    codes = table[column].to_numpy()
    return codes.dtype.kind in "iu" and 0 <= codes.min() <= codes.max() < count


def _answer(
    archive: Archive, metadata: SavedMetadata, values: pa.Table | None, stored: Mapping[str, Any], place: str
) -> Outcome | pa.Table:
    def column(name: str) -> Array:
        if values is None or name not in values.column_names or values.num_rows != metadata.users.num_rows:
            raise DamagedFile(f"the values of '{name}' are not there for each user")
        numbers = values[name].to_numpy()
        _require(numbers.dtype.kind in "fiub", f"the values of '{name}' are not numbers")
        return numbers

    if stored["kind"] == "mean":
        return Mean(column(conform(stored, {"values": str}, place)["values"]).astype(float, copy=False))
    if stored["kind"] == "ratio":
        conform(stored, layout.RATIO, place)
        _require(stored["link"] in ("ratio", "root", "exp", "total"), f"{place} has an unknown link")
        numerator, rows = column(stored["numerator"]), None if stored["rows"] is None else column(stored["rows"])
        _require(rows is None or np.isfinite(rows).all(), f"{place} has a blank count of rows")
        return Ratio(numerator, column(stored["denominator"]), rows, stored["link"], stored["shift"])
    if stored["kind"] == "table":
        table = archive.table(conform(stored, {"table": str}, place)["table"])
        _require(_are_codes(table, "item", metadata.items.num_rows), f"{stored['table']} names an unknown item")
        return table
    value = conform(stored, layout.SCORE, place)["value"]
    _require(stored["reason"] if value is None else math.isfinite(value), f"{place} has neither a value nor a reason")
    return Score(value, stored["count"], stored["reason"])
