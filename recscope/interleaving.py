"""Interleaving: build the lists, judge the log, plan the experiment."""

from metrics.interleaving import Interleaved, Judgement, Plan, build, judge, plan

__all__ = ["Interleaved", "Judgement", "Plan", "build", "judge", "plan"]
