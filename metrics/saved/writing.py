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

from metrics.analysis.chart_data import default_queries
from metrics.analysis.score_table import ScoreTable
from metrics.engine.evaluation import Progress, silent
from metrics.engine.queries import Answer, OverallScore, Query, TableQuery
from metrics.files import check_writable, replacing
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio, Score
from metrics.measures.spec import Spec
from metrics.saved.evaluation import NOT_SAVED
from metrics.saved.layout import MANIFEST, VERSION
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
    # `scored` holds its own answers, which the evaluation's cache may have dropped by now.
    held = {spec.key: text for text, spec in scored.specs.items()}
    others = [query for query in default_queries(evaluation, asked) if query.key not in held]
    queries = [*(scored.specs[text] for text in held.values()), *others]
    more = evaluation.ask(others, evaluation.systems, progress)

    shared = {"users": metadata.users, "items": metadata.items}
    shared |= {name: pa.table(dict(c)) for name in ("user_columns", "item_columns") if (c := getattr(metadata, name))}
    tables = {f"{name}.parquet": table for name, table in shared.items()}
    systems, rows = [], []
    for number, (system, available_inputs) in enumerate(metadata.systems.items()):
        answers = [*(scored.outcomes[system][text] for text in held.values()), *more[system]]
        rows.append(_store(f"systems/{number}", queries, answers, tables))
        values = f"systems/{number}/users.parquet"
        systems.append({"name": system, "brings": available_inputs, "values": values if values in tables else None})

    specs = [_spec_of(query) for query in queries if not isinstance(query, TableQuery)]
    depths = sorted({scored.depth, evaluation.settings.k, *(spec.k for spec in asked if spec.k)})
    manifest = {
        "version": VERSION,
        "settings": asdict(evaluation.settings),
        "described": metadata.settings,
        "comparing": scored.comparing,
        "systems": systems,
        "sources": [asdict(source) for source in metadata.sources],
        "tables": dict.fromkeys(["user_columns", "item_columns"]) | {name: f"{name}.parquet" for name in shared},
        "findings": [{"k": k, "findings": [asdict(finding) for finding in evaluation.findings(k)]} for k in depths],
        "metrics": {spec.metric.name: declaration(spec.metric) for spec in specs},
        "asked": {text: spec_to_json(spec) for text, spec in scored.specs.items()},
        "questions": [
            _describe(query) | {"answers": answers}
            for query, *answers in zip(queries, *rows, strict=True)
            if answers[0].get("reason") != NOT_SAVED.reason
        ],
    }
    return manifest, tables


def _spec_of(query: Spec | OverallScore) -> Spec:
    return query.spec if isinstance(query, OverallScore) else query


def _describe(query: Query) -> dict[str, Any]:
    if isinstance(query, TableQuery):
        return {"kind": "statistic", "key": query.key}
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
            parts = {p: column(f"{query.key} {p}", getattr(answer, p)) for p in ("numerator", "denominator", "rows")}
            entries.append({"kind": "ratio", **parts, "link": answer.link, "shift": float(answer.shift)})
        elif isinstance(answer, Score):
            entries.append({"kind": "score", **asdict(answer)})
        elif isinstance(query, TableQuery):
            frame = pa.Table.from_pandas(answer, preserve_index=False)
            tables[name := f"{folder}/{at}.parquet"] = frame.replace_schema_metadata()
            entries.append({"kind": "table", "table": name})
        else:
            entries.append({"kind": "score", **asdict(answer.score(_spec_of(query).undefined))})
    if columns:
        tables[f"{folder}/users.parquet"] = pa.table(columns)
    return entries


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)


def _pack(stream: BinaryIO, manifest: dict[str, Any], tables: Tables, progress: Progress) -> None:
    import pyarrow.parquet as pq

    # A ZipInfo carries no date, so the same evaluation gives the same bytes.
    with zipfile.ZipFile(stream, "w") as archive:
        text = json.dumps(manifest, indent=1, default=_plain)
        archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
        for done, (name, table) in enumerate(tables.items()):
            progress("Saving", done / len(tables))
            packed = pa.BufferOutputStream()
            # With no dictionaries, a reader knows from the footer how much memory a table takes.
            pq.write_table(table, packed, compression="zstd", use_dictionary=False, write_statistics=False)
            archive.writestr(zipfile.ZipInfo(name), memoryview(packed.getvalue()))
