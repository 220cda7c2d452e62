"""What the dashboard and the report ask for by default, so that a saved evaluation can answer it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from metrics.analysis.aggregations import list_counts, log_counts, rating_counts, time_counts  # noqa: F401
from metrics.analysis.defaults import AB_METRICS, ESTIMATORS, PROFILE, headline
from metrics.analysis.experiments.versions import snapshot_queries, varies_by_snapshot
from metrics.analysis.pairing import shared_row_queries
from metrics.analysis.resolving import main_metric, resolve_view
from metrics.analysis.view import MOST_SHOWN, View
from metrics.analysis.view_state import ViewState
from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import AGGREGATIONS, OverallScore, Query, TableQuery
from metrics.errors import Unavailable
from metrics.measures.registry import trait
from metrics.measures.spec import Spec

# Beside the headline and the profile: what the pages lead with.
LEADS = (
    "hit_rate",
    "user_coverage",
    "mae",
    "accuracy",
    "head_share",
    "mid_share",
    "tail_share",
    "blocked_count",
    "ctr",
    "learning_rate",
)


def takes_cutoff(spec: Spec) -> bool:
    return trait(spec.metric.cutoff, spec.options) != "none"


def longest_list(evaluation: Evaluation) -> int:
    """The length of the longest list; 20 if there are none."""
    try:
        return int(evaluation.table(list_counts.list_lengths(), evaluation.systems)["length"].max())
    except Unavailable:
        return 20


def cutoffs(evaluation: Evaluation, deepest: int | None = None) -> list[int]:
    """Where a metric is drawn against k: up to the longest list, or `deepest`, and at k itself."""
    deepest = longest_list(evaluation) if deepest is None else deepest
    return sorted({k for k in (*list_counts.CUTOFFS, deepest, evaluation.settings.k) if k <= deepest})


def overlap_query(view: View) -> TableQuery:
    """Ask for the overlap of all systems, or of a sweep's shortlist: the work grows with the square of their number."""
    many = view.evaluation.has_raw and len(view.evaluation.systems) > MOST_SHOWN
    return list_counts.overlap(view.k, *(view.shortlist.systems if many else ()))


def default_queries(
    evaluation: Evaluation, specs: Sequence[Spec], chosen: Sequence[Spec] = (), view: View | None = None
) -> list[Query]:
    """List the queries that the pages and the report open with.

    `specs` are the metrics that the user asked for, and `chosen` any that they judge by in the dashboard.
    Curves against k are for the headline metrics. The `view` decides whose overlap a sweep gets.
    """
    from metrics.analysis import misses  # noqa: F401 (it declares aggregations too, and loads pandas)

    leading = [evaluation.spec(text) for text in headline(evaluation)]
    others = [evaluation.spec(text) for text in (*PROFILE.values(), *LEADS)]
    curves = [spec for spec in leading if spec.k] + [evaluation.spec("catalog_coverage")]
    queries: list[Query] = [
        *specs,
        *leading,
        *others,
        *(OverallScore(spec.at(depth)) for depth in cutoffs(evaluation) for spec in curves),
        *(OverallScore(evaluation.spec("mae").at(depth)) for depth in cutoffs(evaluation, 20)),
        *(table(*own) for _, table in sorted(AGGREGATIONS.items()) for own in table.opening(evaluation)),
        overlap_query(view or resolve_view(evaluation, ViewState(), specs)),
    ]
    if evaluation.metadata.systems_with("events"):
        queries += map(evaluation.spec, AB_METRICS)
    if evaluation.metadata.systems_with("logged"):
        queries += map(evaluation.spec, (*ESTIMATORS, "logged_reward"))
    asked = [spec for spec in specs if spec.rests_on_predicted_rows][:1]
    queries += shared_row_queries(evaluation, [*asked, *chosen, evaluation.spec("rmse")])
    if evaluation.metadata.systems_with("snapshots"):
        # Each takes a column of per-user values for each snapshot, so only the metrics to judge by get them.
        main = [main_metric(evaluation), main_metric(evaluation, specs), *chosen]
        with suppress(Unavailable):
            queries += [one for spec in main if varies_by_snapshot(spec) for one in snapshot_queries(evaluation, spec)]
    return list({query.key: query for query in queries}.values())
