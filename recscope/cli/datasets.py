"""`evaluate` on several study folders."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from dashboard.tables import bulk
from dashboard.tables.paper import write_paper_table
from metrics.analysis.experiments.datasets import (
    DataSet,
    all_metrics,
    all_systems,
    check_baselines,
    data_set_of,
    found_in,
    mean_ranks,
    name_datasets,
)
from metrics.analysis.score_table import per_user_table
from metrics.errors import InputError
from recscope.cli.console import print_findings, print_json
from recscope.cli.inputs import Inputs


def evaluate_datasets(
    inputs: Inputs,
    metrics: Sequence[str] | None,
    all: bool | None,
    format: str,
    baseline: str | None,
    best_settings: bool,
    per_user: Path | None,
) -> None:
    """Score the folders one at a time, so that only one is ever in memory."""
    if files := inputs.file_flags:
        raise InputError(f"--{files[0]} names a file of one data set, and there are several. Put it into its folder.")
    datasets: list[DataSet] = []
    summaries: dict[str, Any] = {}
    values: list[pa.Table] = []
    for name, folder in name_datasets(inputs.folders).items():
        try:
            scored = inputs.for_folder(folder).scored(metrics, all)
        except InputError as error:
            raise InputError(f"In the data set {name}: " + error.message) from None
        print_findings(found_in(name, finding) for finding in scored.findings)
        evaluation = scored.evaluation
        datasets.append(data_set_of(name, scored, baseline, best_settings))
        summaries[name] = scored.to_dict()
        if per_user and (table := per_user_table(evaluation, scored.specs, evaluation.systems)).num_rows:
            values.append(table.add_column(0, "dataset", pa.repeat(name, table.num_rows)))
        del scored, evaluation
    check_baselines(datasets)
    if per_user:
        if not values:
            raise InputError("--per-user: none of these metrics has per-user values here. Add one, such as -m ndcg.")
        bulk.write_file(pa.concat_tables(values, promote_options="permissive"), per_user)
    if format == "json":
        ranks = {metric: mean_ranks(datasets, metric) for metric in all_metrics(datasets)}
        by_system = {
            system: {metric: own.get(system) for metric, own in ranks.items()} for system in all_systems(datasets)
        }
        print_json({"datasets": summaries, "mean_rank": by_system})
    else:
        print(write_paper_table(datasets, format), end="")
