"""Off-policy estimates beside what the logging system earned, and the rows that they rest on."""

from __future__ import annotations

from collections.abc import Sequence

from metrics.analysis.aggregations.log_counts import heaviest_rows
from metrics.analysis.comparing import Comparison, corrected, differences_in
from metrics.analysis.leaderboard import column_of
from metrics.engine.evaluation import Evaluation
from metrics.measures.outcomes import Ratio, Score
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig

LOGGING_SYSTEM = "the logging system"


def heaviest_share(evaluation: Evaluation, system: str) -> float | None:
    """The share of a system's weight that its `HEAVIEST` rows hold; with several runs, the largest share."""
    shares = []
    for estimate, frame in evaluation.ask_runs(
        [evaluation.spec("ips"), heaviest_rows()], evaluation.runs_of(system)
    ).values():
        overlap = estimate.score("").overlap
        if overlap and overlap.weight and not isinstance(frame, Score):
            shares.append(frame["weight"] @ frame["rows"] / overlap.weight)
    return max(shares, default=None)


def against_logging(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], test_config: TestConfig
) -> dict[str, Comparison]:
    """Each system's estimate against what the logging system earned on the same rows, highest first."""

    def compute() -> dict[str, Comparison]:
        names = list(column_of(evaluation, spec, systems).values)
        estimates, run = evaluation.outcomes(spec, names), evaluation.runs_of(names[0])[0]
        earned: Ratio = evaluation.ask_runs([evaluation.spec("logged_reward")], [run])[run][0]
        gaps = differences_in(evaluation, [(spec, estimates[name], earned) for name in names], test_config)
        compared = corrected(spec, [(name, LOGGING_SYSTEM) for name in names], gaps, test_config)
        return dict(zip(names, compared, strict=True))

    return evaluation.memo.get(("against logging", spec, str(spec), tuple(systems), test_config), compute)
