import pandas as pd

from metrics.analysis.view import View
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.stats.significance import TestConfig


def evaluation(run=None, **inputs):
    return start(make_job(run=run, **inputs))


def view_of(found, metric="ndcg", baseline=None, config=None):
    return View(found, found.systems, found.spec(metric), baseline or found.systems[0], config or TestConfig())


def hitting(flags, miss="x"):
    """A run of one item per user: "a", which `liking_a` makes a hit, where the flag is set."""
    return pd.DataFrame({"user": range(len(flags)), "item": ["a" if flag else miss for flag in flags]})


def liking_a(users):
    return pd.DataFrame({"user": range(users), "item": "a"})
