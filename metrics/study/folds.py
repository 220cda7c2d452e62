"""Which tables and runs belong to which fold, and what can be wrong with seeds and folds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.sources.storage import natural
from metrics.inputs.table import Table
from metrics.run_key import RunKey
from metrics.study.runs import RunSummary


def fold_names(tables: Sequence[Table], summaries: Sequence[RunSummary]) -> list[str]:
    """The folds that are scored: those of the runs, and those of the truth if a run serves every fold."""
    folds = {summary.key.fold for summary in summaries}
    of_truth = {table.fold for table in tables if table.kind == "truth"}
    if None in folds and (len(of_truth) > 1 or len(folds) > 1):
        folds |= of_truth
    return sorted(filter(None, folds), key=natural)


def tables_of(fold: str | None, tables: Sequence[Table]) -> list[Table]:
    """One table of each kind: the fold's own, or else the one that has no fold."""
    chosen = []
    for kind in dict.fromkeys(table.kind for table in tables):
        own = [table for table in tables if table.kind == kind]
        if matching := [t for t in own if t.fold == fold] or [t for t in own if t.fold is None]:
            chosen.append(matching[0])
        elif fold is None and len({table.label for table in own}) == 1:
            # Nothing is scored by fold, so the fold column of this file is only a leftover of the split.
            data = pa.concat_tables([table.data for table in own]).unify_dictionaries().combine_chunks()
            facts = [table.attributes for table in own if table.attributes]
            chosen.append(replace(own[0], data=data, attributes=pa.concat_tables(facts) if facts else None))
        elif fold is None:
            raise InputError(
                f"{own[0].label} and {own[-1].label} are the {kind} of different folds, but the runs and the truth "
                f"have no folds. Keep one {kind}, or give the truth its folds too."
            )
        else:
            there = ", ".join(sorted((str(table.fold) for table in own), key=natural))
            labels = ", ".join(list(dict.fromkeys(table.label for table in own))[:3])
            raise InputError(
                f"Fold {fold} has no {kind}: the {kind} ({labels}) is only for fold{'s' * (len(own) > 1)} {there}. "
                f"Add the {kind} of fold {fold}, or leave out that fold's runs."
            )
    return chosen


def in_folds(key: RunKey, folds: Sequence[str]) -> list[RunKey]:
    """The keys under which a run is scored. One with no fold serves every fold."""
    return [replace(key, fold=fold) for fold in folds] if folds and key.fold is None else [key]


def in_order(keys: Sequence[RunKey]) -> list[RunKey]:
    """The systems as they were given, each with its runs by fold and then by seed."""
    place = {system: at for at, system in enumerate(dict.fromkeys(key.system for key in keys))}
    return sorted(
        keys, key=lambda key: (place[key.system], natural(key.fold or ""), not key.seed, natural(key.seed or ""))
    )


def refuse_unseeded(summaries: Sequence[RunSummary]) -> None:
    """Refuse a system of whose runs some have a seed and one has none, which may be their merger or a leftover."""
    seeded = {(run.kind, run.key.system, run.key.fold): run for run in summaries if run.key.seed}
    for run in summaries:
        if not run.key.seed and (other := seeded.get((run.kind, run.key.system, run.key.fold))):
            raise InputError(
                f"{other.label} is seed {other.key.seed} of '{run.key.system}', but {run.label} has that name and no "
                "seed. Give it a seed, or another name."
            )


def missing_folds(tables: Sequence[Table], runs: Mapping[RunKey, object]) -> Iterator[Finding]:
    """A finding for each system that lacks some of the folds of the other systems or of the truth."""
    by_system: dict[str, set[str | None]] = {}
    for run in runs:
        by_system.setdefault(run.system, set()).add(run.fold)
    folds = {run.fold for run in runs} | {table.fold for table in tables if table.kind == "truth"}
    for system, own in by_system.items():
        if None not in own and (missing := sorted(filter(None, folds - own), key=natural)):
            yield Finding(
                "missing-folds",
                "warning",
                f"it has no run for fold{'s' * (len(missing) > 1)} {', '.join(missing)}",
                len(missing),
                "fold",
                "Its score is the mean over its own folds, and each test uses the folds that both systems have.",
                "Scores over different folds are not comparable.",
                system=system,
            )
