"""Recscope's engine: result files in; scores, comparisons and findings out.

The names in `__all__`, here and in `metrics.baselines` and `metrics.interleaving`, are the public API.
"""

from metrics.api import evaluate, load
from metrics.custom import register
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.result import Result

__all__ = ["Finding", "InputError", "Result", "evaluate", "load", "register"]
