"""Baseline recommenders, and a whole study from nothing but ratings."""

from metrics.baselines.folder import make_study
from metrics.baselines.study import BaselineStudy, fit_study

__all__ = ["BaselineStudy", "fit_study", "make_study"]
