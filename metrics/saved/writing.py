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

from metrics.analysis.chart_data import default_questions
from metrics.analysis.score_table import Results
from metrics.engine.evaluation import Progress, silent
from metrics.engine.queries import Answer, Overall, Question, Statistic
from metrics.files import check_writable, replacing
from metrics.kernels.arrays import Array
from metrics.measures.outcomes import Mean, Ratio, Score
from metrics.measures.spec import Spec
from metrics.saved.evaluation import NOT_SAVED
from metrics.saved.layout import MANIFEST, VERSION
from metrics.saved.specs import declaration, spec_to_json

Tables = dict[str, pa.Table]  # by the member's name


def save_results(results: Results, path: str | os.PathLike[str], progress: Progress = silent) -> None:
    """Write the file whole or not at all."""
    check_writable(path)
    manifest, tables = _contents(results, progress)
    with replacing(path) as stream:
        _pack(stream, manifest, tables, progress)


def saved_bytes(results: Results, progress: Progress = silent) -> bytes:
    stream = io.BytesIO()
    _pack(stream, *_contents(results, progress), progress)
    return stream.getvalue()


def _contents(results: Results, progress: Progress) -> tuple[dict[str, Any], Tables]:
    evaluation, asked = results.evaluation, list(results.specs.values())
    roster = evaluation.roster
    # `results` holds its own answers, which the evaluation's cache may have dropped by now.
    held = {spec.key: text for text, spec in results.specs.items()}
    others = [question for question in default_questions(evaluation, asked) if question.key not in held]
    questions = [*(results.specs[text] for text in held.values()), *others]
    more = evaluation.ask(others, evaluation.systems, progress)

    shared = {"users": roster.users, "items": roster.items}
    shared |= {name: pa.table(dict(c)) for name in ("user_columns", "item_columns") if (c := getattr(roster, name))}
    tables = {f"{name}.parquet": table for name, table in shared.items()}
    systems, rows = [], []
    for number, (system, brings) in enumerate(roster.systems.items()):
        answers = [*(results.outcomes[system][text] for text in held.values()), *more[system]]
        rows.append(_store(f"systems/{number}", questions, answers, tables))
        values = f"systems/{number}/users.parquet"
        systems.append({"name": system, "brings": brings, "values": values if values in tables else None})

    specs = [_spec_of(question) for question in questions if not isinstance(question, Statistic)]
    depths = sorted({results.depth, evaluation.settings.k, *(spec.k for spec in asked if spec.k)})
    manifest = {
        "version": VERSION,
        "settings": asdict(evaluation.settings),
        "described": roster.settings,
        "comparing": results.comparing,
        "systems": systems,
        "sources": [asdict(source) for source in roster.sources],
        "tables": dict.fromkeys(["user_columns", "item_columns"]) | {name: f"{name}.parquet" for name in shared},
        "findings": [{"k": k, "findings": [asdict(finding) for finding in evaluation.findings(k)]} for k in depths],
        "metrics": {spec.metric.name: declaration(spec.metric) for spec in specs},
        "asked": {text: spec_to_json(spec) for text, spec in results.specs.items()},
        "questions": [
            _describe(question) | {"answers": answers}
            for question, *answers in zip(questions, *rows, strict=True)
            if answers[0].get("reason") != NOT_SAVED.reason
        ],
    }
    return manifest, tables


def _spec_of(question: Spec | Overall) -> Spec:
    return question.spec if isinstance(question, Overall) else question


def _describe(question: Question) -> dict[str, Any]:
    if isinstance(question, Statistic):
        return {"kind": "statistic", "key": question.key}
    return {"kind": "overall" if isinstance(question, Overall) else "metric", "spec": spec_to_json(_spec_of(question))}


def _store(
    folder: str, questions: Sequence[Question], answers: Sequence[Answer], tables: Tables
) -> list[dict[str, Any]]:
    """One system's entries of the manifest. Its per-user values and its frames are added to `tables`."""
    columns: dict[str, Array] = {}

    def column(name: str, values: Array | None) -> str | None:
        if values is None:
            return None
        columns[name] = values
        return name

    entries: list[dict[str, Any]] = []
    for at, (question, answer) in enumerate(zip(questions, answers, strict=True)):
        if isinstance(answer, Mean):
            entries.append({"kind": "mean", "values": column(question.key, answer.per_user)})
        elif isinstance(answer, Ratio):
            parts = {p: column(f"{question.key} {p}", getattr(answer, p)) for p in ("numerator", "denominator", "rows")}
            entries.append({"kind": "ratio", **parts, "link": answer.link, "shift": float(answer.shift)})
        elif isinstance(answer, Score):
            entries.append({"kind": "score", **asdict(answer)})
        elif isinstance(question, Statistic):
            frame = pa.Table.from_pandas(answer, preserve_index=False)
            tables[name := f"{folder}/{at}.parquet"] = frame.replace_schema_metadata()
            entries.append({"kind": "table", "table": name})
        else:
            entries.append({"kind": "score", **asdict(answer.score(_spec_of(question).undefined))})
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
