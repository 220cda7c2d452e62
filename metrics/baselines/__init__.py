"""Baseline recommenders, and a whole study from nothing but ratings."""

from metrics.baselines.folder import make_study
from metrics.baselines.simple import baseline_runs
from metrics.baselines.study import BaselineStudy, fit_study, study_entries

__all__ = ["BaselineStudy", "baseline_runs", "fit_study", "make_study", "study_entries"]
