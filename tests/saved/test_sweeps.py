"""A sweep's overlap is counted, saved and reported for its shortlist alone."""

import pandas as pd
import pytest

import metrics
from dashboard.cards import catalog
from metrics.analysis import view as views
from metrics.errors import Unavailable

SETTINGS = views.MOST_SHOWN + 3


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Setting n lists the items n to n + 9, and the lower an item, the more it is liked. `other` has no hit."""
    runs = {f"m_n={n}": range(n, n + 10) for n in range(SETTINGS)} | {"other": range(100, 110)}
    runs = {name: pd.DataFrame({"user": 1, "item": items, "rank": range(1, 11)}) for name, items in runs.items()}
    truth = pd.DataFrame({"user": 1, "item": range(50), "rating": range(50, 0, -1)})
    result = metrics.evaluate(runs, truth=truth)
    result.save(path := tmp_path_factory.mktemp("sweep") / "sweep.recscope")
    metrics.load(path).save(again := path.with_name("again.recscope"))
    return {"raw": result, "saved": metrics.load(path), "saved again": metrics.load(again)}


@pytest.mark.parametrize("kind", ["raw", "saved", "saved again"])
def test_the_overlap_is_of_each_models_best_and_the_next_best(results, kind):
    card = catalog.overlap(results[kind]._scored.viewed())
    shares = card.body[0].values
    assert set(shares.index) == {"other", *(f"m_n={n}" for n in range(views.MOST_SHOWN - 1))}
    assert shares.loc["m_n=2", "m_n=5"] == shares.loc["m_n=5", "m_n=2"] == 0.7
    assert f"Shown are {views.MOST_SHOWN} of {SETTINGS + 1} systems" in card.reading


def test_other_systems_are_compared_from_the_raw_runs(results):
    last = [f"m_n={SETTINGS - 2}", f"m_n={SETTINGS - 1}"]
    assert catalog.overlap(results["raw"]._scored.viewed(systems=last)).body[0].values.loc[*last] == 0.9
    with pytest.raises(Unavailable, match="open the raw runs"):
        catalog.overlap(results["saved"]._scored.viewed(systems=last))
