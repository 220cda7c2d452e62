"""Writing a saved evaluation."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, BinaryIO

import pyarrow as pa
from msgspec import to_builtins

from metrics.analysis.aggregations.list_counts import overlap
from metrics.analysis.chart_data import default_queries
from metrics.analysis.resolving import resolve_view
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view_state import ViewState
from metrics.engine.queries import KEY_COLUMNS, Answer, OverallScore, Query, TableQuery
from metrics.files import check_writable, replacing
from metrics.findings import Finding
from metrics.kernels.arrays import Array
from metrics.kernels.threads import in_order
from metrics.measures.outcomes import Mean, Ratio, Score
from metrics.measures.overlap import Overlap
from metrics.measures.spec import JointSpec, Spec
from metrics.messages import Message
from metrics.progress import Progress, silent
from metrics.saved.evaluation import NOT_SAVED
from metrics.saved.layout import MANIFEST, VERSION, WITHOUT_REQUESTS
from metrics.saved.specs import declaration, spec_to_json

Tables = dict[str, pa.Table]  # by the member's name


def write_saved(scored: ScoreTable, path: str | os.PathLike[str], progress: Progress = silent) -> None:
    """Write the file whole or not at all."""
    check_writable(path)
    manifest, tables = _contents(scored, progress)
    with replacing(path) as stream:
        _pack(stream, manifest, tables, progress)


def saved_bytes(scored: ScoreTable, progress: Progress = silent) -> bytes:
    stream = io.BytesIO()
    _pack(stream, *_contents(scored, progress), progress)
    return stream.getvalue()


def _contents(scored: ScoreTable, progress: Progress) -> tuple[dict[str, Any], Tables]:
    evaluation, asked = scored.evaluation, list(scored.specs.values())
    metadata = evaluation.metadata
    view = resolve_view(evaluation, ViewState.of(scored.comparing) | scored.view, asked, problems={})
    queries = default_queries(evaluation, asked, scored.chosen, view)
    answers = evaluation.ask_runs(queries, list(metadata.runs), progress)

    users = dict(zip(metadata.users.column_names, metadata.users.columns, strict=True))
    shared = {
        "users": pa.table(users | {name: habit(None) for name, habit in metadata.habits.items()}),
        "items": metadata.items,
    }
    shared |= {"requests": metadata.requests} if metadata.units else {}
    shared |= {name: pa.table(dict(c)) for name in ("user_columns", "item_columns") if (c := getattr(metadata, name))}
    tables = {f"{name}.parquet": table for name, table in shared.items()}
    systems, rows = [], []
    for number, (run, inputs) in enumerate(metadata.runs.items()):
        rows.append(_store(f"systems/{number}", queries, answers[run], tables))
        values = f"systems/{number}/users.parquet"
        key = {"name": run.system, "seed": run.seed, "fold": run.fold}
        systems.append(key | {"brings": inputs, "values": values if values in tables else None})

    specs = [_spec_of(query) for query in queries if isinstance(query, Spec | OverallScore)]
    depths = sorted(
        {scored.depth, evaluation.settings.k, *(k for spec in asked if (k := spec.checked_depth or spec.k))}
    )
    questions = [
        _describe(query) | {"answers": stored}
        for query, *stored in zip(queries, *rows, strict=True)
        if stored[0].get("reason") != NOT_SAVED.reason
    ]
    manifest = {
        "version": VERSION if metadata.units else WITHOUT_REQUESTS,
        "settings": asdict(evaluation.settings),
        "described": metadata.settings,
        "comparing": scored.comparing,
        "split": metadata.split and asdict(metadata.split),
        "view": scored.view.to_dict(),
        "systems": systems,
        "sources": [asdict(source) for source in metadata.sources],
        "tables": dict.fromkeys(["user_columns", "item_columns"]) | {name: f"{name}.parquet" for name in shared},
        "findings": [
            {"k": k, "findings": [_finding_to_json(finding) for finding in evaluation.noticed(k)]} for k in depths
        ],
        "metrics": {spec.metric.name: declaration(spec.metric) for spec in specs},
        "asked": {text: spec_to_json(spec) for text, spec in scored.specs.items()},
        # Metrics at single snapshots or on shared rows stand apart, since they are found by their keys alone.
        "questions": [one for one in questions if one["kind"] != "snapshot"],
        "snapshots": [one for one in questions if one["kind"] == "snapshot"],
    }
    return manifest, tables


def _finding_to_json(finding: Finding) -> dict[str, Any]:
    texts = {"action": finding.action, "effect": finding.effect}
    parts = {name: to_builtins(text.parts) for name, text in texts.items() if isinstance(text, Message)}
    fields = {name: value for name, value in asdict(finding).items() if name != "accepted"}
    return fields | ({"parts": parts} if parts else {})


def _score_to_json(score: Score) -> dict[str, Any]:
    return {"kind": "score", "value": score.value, "count": score.count, "reason": score.reason}


def _spec_of(query: Any) -> Spec:
    return query.spec if isinstance(query, OverallScore) else query


def _describe(query: Query) -> dict[str, Any]:
    if isinstance(query, JointSpec):
        return {"kind": "snapshot", "key": query.key}
    if isinstance(query, TableQuery):
        # A reader takes whichever pairs were counted.
        return {"kind": "statistic", "key": (overlap(query.k) if query.aggregation is overlap else query).key}
    return {"kind": "overall" if isinstance(query, OverallScore) else "metric", "spec": spec_to_json(_spec_of(query))}


def _store(folder: str, queries: Sequence[Query], answers: Sequence[Answer], tables: Tables) -> list[dict[str, Any]]:
    """One system's entries of the manifest. Its per-user values and its frames are added to `tables`."""
    columns: dict[str, Array] = {}

    def column(name: str, values: Array | None) -> str | None:
        if values is None:
            return None
        columns[name] = values
        return name

    entries: list[dict[str, Any]] = []
    for at, (query, answer) in enumerate(zip(queries, answers, strict=True)):
        if isinstance(answer, Mean):
            entries.append({"kind": "mean", "values": column(query.key, answer.per_user)})
        elif isinstance(answer, Ratio):
            parts: dict[str, Any] = {
                p: column(f"{query.key} {p}", getattr(answer, p)) for p in ("numerator", "denominator", "rows")
            }
            if answer.overlap is not None:  # all of a run's estimates share these columns
                sums = zip(Overlap._fields, answer.overlap.T, strict=True)
                parts["overlap"] = [column(f"overlap {name}", values) for name, values in sums]
            entries.append({"kind": "ratio", **parts, "link": answer.link, "shift": float(answer.shift)})
        elif isinstance(answer, Score):
            entries.append(_score_to_json(answer))
        elif isinstance(query, TableQuery):
            frame = pa.Table.from_pandas(answer, preserve_index=False)
            tables[name := f"{folder}/{at}.parquet"] = frame.replace_schema_metadata()
            entries.append({"kind": "table", "table": name, "keys": answer.attrs.get(KEY_COLUMNS, [])})
        else:
            entries.append(_score_to_json(answer.score(_spec_of(query).undefined)))
    if columns:
        tables[f"{folder}/users.parquet"] = pa.table(columns)
    return entries


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)


def _pack(stream: BinaryIO, manifest: dict[str, Any], tables: Tables, progress: Progress) -> None:
    import pyarrow.parquet as pq

    def packed(table: pa.Table) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        # With no dictionaries, a reader knows from the footer how much memory a table takes.
        pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
        return sink.getvalue()

    # A ZipInfo carries no date, so the same evaluation gives the same bytes.
    with zipfile.ZipFile(stream, "w") as archive:
        text = json.dumps(manifest, indent=1, default=_plain)
        archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
        for done, (name, member) in enumerate(zip(tables, in_order(packed, tables.values()), strict=True)):
            progress("Saving", done / len(tables))
            archive.writestr(zipfile.ZipInfo(name), memoryview(member))
