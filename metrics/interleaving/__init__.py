"""Interleaving: build the lists, judge the log, plan the experiment."""

from metrics.interleaving.api import build, judge, plan
from metrics.interleaving.planning import Plan
from metrics.interleaving.serving import Interleaved
from metrics.interleaving.verdict import Judgement

__all__ = ["Interleaved", "Judgement", "Plan", "build", "judge", "plan"]
