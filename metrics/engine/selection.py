"""The sets of metrics that are chosen for the user."""

from __future__ import annotations

import numpy as np

from metrics.core.attributes import Labels
from metrics.core.registry import REGISTRY
from metrics.core.spec import write_spec
from metrics.engine.roster import Roster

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


def headline(roster: Roster) -> list[str]:
    """MRR, AUC, precision, nDCG and recall; and the rating errors where no system has a list."""
    k = roster.settings["k"]
    auc = "prediction_auc" if len(roster.bringing("predictions")) == len(roster.systems) else "auc@all"
    errors = [] if roster.bringing("run") else ["mae", "rmse"]
    return [f"mrr@{k}", auc, f"precision@{k}", f"ndcg@{k}", f"recall@{k}", *errors]


def commonest_value(roster: Roster) -> dict[str, str]:
    """The first column of the items table and its commonest value, as options; empty if there is none."""
    for column, values in roster.item_columns.items():
        if (labels := Labels.of(values)).names:
            return {"column": column, "value": labels.names[int(np.bincount(labels.sets.item).argmax())]}
    return {}


def everything(roster: Roster) -> list[str]:
    """Every metric with its defaults, the headline first. Those that need a target get the commonest category."""
    target = commonest_value(roster)
    texts = []
    for name, metric in REGISTRY.items():
        cutoff = metric.cutoff(metric.defaults) if callable(metric.cutoff) else metric.cutoff
        options = target if "column" in metric.options else {}
        texts.append(write_spec(name, roster.settings["k"] if cutoff == "list" else None, **options))
    return list(dict.fromkeys([*headline(roster), *texts]))
