"""A derived system's lists as text, and what it means for two executors to agree on them."""

import numpy as np
import pandas as pd

from metrics.analysis import misses
from metrics.derived.recipes import parse_recipes
from metrics.derived.remedies import candidates
from metrics.derived.systems import possible, run_table, with_derived, with_trials
from tests.analysis.helpers import evaluation

# For the study of `tests.engine.studies.write_full`.
EVERY_RECIPE = [
    "a=fallback(few,parts,popular())",
    "b=route(parts,timed,history_below=4)",
    "c=route(parts,timed,segment='History length: 1 to 2')",
    "d=fuse(a,timed,method=borda)",
    "e=without(fuse(parts,timed,method=mnz))",
    *(f"{method}=rerank(timed,method={method})" for method in ("popularity", "mmr", "calibrated")),
]


def assert_same_derived(ours, theirs, recipes):
    recipes = parse_recipes(recipes)
    ours, theirs = (with_derived(one, recipes) for one in (ours, theirs))
    for name in recipes:
        assert run_table(ours, name).equals(run_table(theirs, name)), name
    pd.testing.assert_frame_equal(*(misses.by_system(one, one.systems, 3) for one in (ours, theirs)))
    # The remedies are tried on a sample of the users.
    tried = [one.recipe for one in candidates(theirs, name, list(recipes)[:1]) if possible(theirs, one.recipe)]
    sample, spec = np.arange(theirs.metadata.users.num_rows) % 3 > 0, theirs.spec("ndcg")
    sampled, names = with_trials(ours, tried, sample)
    whole, others = with_trials(theirs, tried)
    for a, b in zip(sampled.outcomes(spec, names).values(), whole.outcomes(spec, others).values(), strict=True):
        np.testing.assert_allclose(a.per_user[sample], b.per_user[sample])


def lists_of(recipe, runs, **inputs):
    """{user: "item item ..."} under the recipe."""
    derived = with_derived(evaluation(runs, **inputs), parse_recipes({"new": recipe}))
    rows = run_table(derived, "new").to_pandas().astype({"user": str, "item": str})
    return rows.sort_values("rank").groupby("user")["item"].agg(" ".join).to_dict()
