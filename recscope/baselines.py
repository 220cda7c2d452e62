"""Baseline recommenders, and a whole study from nothing but ratings."""

from metrics.baselines import BaselineStudy, fit_study, make_study

__all__ = ["BaselineStudy", "fit_study", "make_study"]
