"""The names by which the queries know the checks on whole runs."""

from metrics.study.checks.whole_runs import SAMPLED, ListCounts
from metrics.study.checks.whole_runs import count_lists as count_complete_lists
from metrics.study.checks.whole_runs import whole_run_findings as sampled_candidates

__all__ = ["SAMPLED", "ListCounts", "count_complete_lists", "sampled_candidates"]
