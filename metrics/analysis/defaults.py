"""The sets of metrics that are chosen for the user."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from metrics.engine.evaluation import Evaluation
from metrics.engine.metadata import StudyMetadata
from metrics.measures.registry import REGISTRY, trait
from metrics.measures.spec import write_spec
from metrics.study.attributes import Labels
from metrics.study.checks.whole_runs import SAMPLED

# One metric for each thing that accuracy can cost.
COSTS = {"Coverage": "catalog_coverage", "Novelty": "self_information", "Variety": "ild"}
PROFILE = {
    "Accuracy": "ndcg",
    "Ratings": "rmse",
    **COSTS,
    "Serendipity": "serendipity",
    "Personalisation": "inter_user_diversity",
    "Even exposure": "gini",
}
MAIN = ("ndcg", "rmse", "ips", "catalog_coverage", "ctr", "clicks_per_user", "conversion_rate")
AB_METRICS = ("ctr", "clicks_per_user", "conversion_rate", "revenue_per_user")
ESTIMATORS = ("ips", "snips", "doubly_robust")
BASELINE_WORDS = (r"(?<![a-z])(baseline|control|prod|production|current|old)(?![a-z])", r"popular|(most|top)[-_ ]?pop")


def headline(evaluation: Evaluation) -> list[str]:
    """The usual headline, with the AUC among the listed items if every run ranks real or sampled candidates."""
    mrr, auc, *others = usual_headline(evaluation.metadata)
    sampled = {finding.system for finding in evaluation.findings() if finding.code == SAMPLED}
    listing = set(evaluation.metadata.systems_with("run"))
    listed = evaluation.metadata.settings.get("real-candidates") or (sampled and sampled == listing)
    return [mrr, "auc(among=listed)@all" if listed else auc, *others]


def usual_headline(metadata: StudyMetadata) -> list[str]:
    """MRR, AUC, precision, nDCG and recall; the rating errors where no system has a list; and `online_headline`."""
    k = metadata.settings["k"]
    auc = "prediction_auc" if len(metadata.systems_with("predictions")) == len(metadata.systems) else "auc@all"
    errors = [] if metadata.systems_with("run") else ["mae", "rmse"]
    return [f"mrr@{k}", auc, f"precision@{k}", f"ndcg@{k}", f"recall@{k}", *errors, *online_headline(metadata)]


def online_headline(metadata: StudyMetadata) -> list[str]:
    """With no truth to judge by, the metrics of the events and of the log with propensities."""
    if "relevant" in metadata.users.column_names:
        return []
    estimates = [*ESTIMATORS, "effective_sample_size", "logged_reward"] if metadata.systems_with("logged") else []
    return [*(AB_METRICS if metadata.systems_with("events") else ()), *estimates]


def commonest_value(metadata: StudyMetadata) -> dict[str, str]:
    """The first column of the items table and its commonest value, as options; empty if there is none."""
    for column, values in metadata.item_columns.items():
        if (labels := Labels.of(values)).names:
            return {"column": column, "value": labels.names[int(np.bincount(labels.sets.item).argmax())]}
    return {}


def each_metric(metadata: StudyMetadata) -> dict[str, str]:
    """By name, each metric with its defaults. Those that need a target get the commonest category."""
    target, texts = commonest_value(metadata), {}
    for name, metric in REGISTRY.items():
        k = metadata.settings["k"] if trait(metric.cutoff, metric.defaults) == "list" else None
        texts[name] = write_spec(name, k, **(target if "value" in metric.options else {}))
    return texts


def everything(evaluation: Evaluation) -> list[str]:
    """The headline first."""
    return list(dict.fromkeys([*headline(evaluation), *each_metric(evaluation.metadata).values()]))


def opening_metrics(evaluation: Evaluation) -> list[str]:
    """What a leaderboard starts with: the headline and coverage; with no truth, what lists alone can tell."""
    metadata = evaluation.metadata
    if "relevant" in metadata.users.column_names:
        listing = metadata.systems_with("run")
        # A system that only predicts ratings would otherwise have no row.
        errors = ["rmse"] if set(metadata.systems_with("predictions")) - set(listing) else []
        return list(dict.fromkeys([*headline(evaluation), *(["catalog_coverage"] if listing else []), *errors]))
    blocked = ["blocked_count"] if "blocked" in metadata.items.column_names else []
    if not metadata.systems_with("run") and (online := online_headline(metadata)):
        return online
    return [*online_headline(metadata), *COSTS.values(), "inter_user_diversity", "gini", *blocked, "ndcg"]


def named_baseline(systems: Sequence[str]) -> str | None:
    """Find the system whose name says that it is the one to beat."""
    return next((name for word in BASELINE_WORDS for name in systems if re.search(word, name, re.IGNORECASE)), None)


def usual_baseline(systems: Sequence[str]) -> str:
    """The system whose name says that it is the one to beat; otherwise the first."""
    return named_baseline(systems) or systems[0]
