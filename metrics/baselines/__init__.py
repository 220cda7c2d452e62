"""Baseline recommenders, and making a study from one file of ratings."""

from metrics.baselines.folder import make_study
from metrics.baselines.study import BaselineStudy, fit_study

__all__ = ["BaselineStudy", "fit_study", "make_study"]
