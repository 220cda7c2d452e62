"""The account of misses, by hand."""

import numpy as np
import pytest

from metrics.analysis import misses
from metrics.analysis.misses import main_cause, most_missed_group
from tests.analysis.helpers import evaluation
from tests.replicates.studies import SEEDS, TRUTH, stacked
from tests.support import DAY, START, pairs, table


@pytest.fixture(scope="module")
def study():
    """At k = 1, u finds a and misses b (too low), n (new), z (never listed) and c (listed for v). w has no list."""
    history = table("user item time", "p a 0, p b 0, p c 0, p z 99, q z 100")
    return evaluation(
        {"s": pairs(u="a b", v="c", outsider="z")},
        truth=pairs(u="a b n z c", v="z", w="a"),
        history=history.assign(time=START + DAY * history["time"]),
    )


def test_each_miss_has_the_first_cause_that_holds(study):
    counts = misses.by_system(study, ["s"], 1).loc["s"]
    assert counts.to_dict() == {
        "found": 1,
        "no-list": 1,
        "below-cutoff": 1,
        "new-item": 1,
        "never-listed": 2,
        "other": 1,
    }
    assert str(main_cause("s", counts)) == (
        "s misses 86% of the liked items. The main cause (33% of the misses): "
        "it lists the item for no user of the audience"
    )


def test_items_lead_to_their_users(study):
    items = misses.by_item(study, "s", 1)
    assert items.iloc[0][["item", "misses", "age"]].tolist() == ["z", 2, "up to 7 days"]
    assert misses.who_missed(study, "s", 1, items.index[0])["user"].tolist() == ["u", "v"]
    low = misses.by_item(study, "s", 1, "below-cutoff")
    assert misses.who_missed(study, "s", 1, low.index[0]).to_numpy().tolist() == [["u", 2]]


def test_under_a_segment_an_item_that_others_get_is_not_never_listed(study):
    only_u = study.within(np.array(study.metadata.users["user"].to_pylist()) == "u")
    assert misses.by_system(only_u, ["s"], 1).loc["s", ["never-listed", "other"]].tolist() == [1, 1]


def test_a_small_group_of_much_missed_items_is_named_too(study):
    assert str(most_missed_group("s", "item age", misses.by_group(study, "s", 1, "age"))) == (
        "The item age that s misses most: 90 to 365 days (3 misses; 25% of its likes are found). "
        "Per item: up to 7 days (2 each)"
    )


def test_the_ceiling_moves_listed_hits_to_the_top():
    found = evaluation({"s": pairs(u="x y a")}, truth=pairs(u="a b"))
    assert misses.ceilings(found, ["s"], 2).loc["s"].tolist() == pytest.approx([0, 1 / (1 + 1 / np.log2(3))])


def test_counts_are_means_over_seeds_and_folds():
    found = evaluation({"als": stacked("seed", SEEDS[:2])}, truth=stacked("fold", TRUTH[:1] * 2))
    assert misses.by_system(found, ["als"], 1).loc["als", ["found", "below-cutoff"]].tolist() == [1.5, 0.5]
