"""The Online tests page, and the findings on Policy."""

import numpy as np

from tests.online.logs import ab_log, always, slots
from tests.support import pairs, table


def csv(frame):
    return frame.to_csv(index=False).encode()


def test_an_uploaded_test_is_checked_first_and_kept_with_its_split(visit):
    log = ab_log(np.random.default_rng(0), old=(900, 0.05, 0.3, 20), new=(600, 0.07, 0.2, 5))
    visitor = visit().upload(**{"export.csv": csv(log)}).go("online", unfold=True)
    assert visitor.text.index("split of users is off") < visitor.text.index("No winner is named")
    assert "A higher click rate" not in visitor.text
    assert (
        "A higher click rate, less revenue per user"
        in visitor.press("Accept it, and name a winner anyway").reload().go("online").text
    )
    assert "has 3 shares" in visitor.set("expected-split", "1:1:1").text
    text = visitor.set("expected-split", "old=60:new=40").reload().go("online").text
    assert "Users are split as expected: 600 in new and 900 in old" in text and "is off" not in text


def test_an_uploaded_log_with_propensities_is_kept(visit):
    logged = slots(np.random.default_rng(0), 1000, (0.5, 0.49, 0.01), (0.1, 0.3, 0.5))
    files = {"export.csv": csv(logged), "good_run.csv": csv(always(1, 1000)), "rare_run.csv": csv(always(2, 1000))}
    text = visit().upload(**files).reload().go("online").text
    assert "good_run would earn" in text and "too little overlap to tell for rare_run" in text


def test_a_lone_arm_has_its_values_and_no_verdict(visit):
    log = table("user item variant clicked", "u a s 1, u b s 0, v a s 0, v b s 0")
    text = visit().upload(**{"export.csv": csv(log)}).go("online").text
    assert "Click-through rate is 0.250 for s" in text and "split" not in text


def policy(visit, folder, **tables):
    (folder / "runs").mkdir()
    for name, frame in tables.items():
        frame.to_csv(folder / f"{'runs/' * name.startswith('s')}{name}.csv", index=False)
    return visit(folder).go("policy").text


def test_policy_is_not_all_clear_when_a_run_has_other_item_ids(visit, tmp_path):
    items = table("item blocked", "a no, b yes")
    text = policy(visit, tmp_path, s=pairs(u="item-a item-b"), truth=pairs(u="a"), items=items)
    assert "no item id here is in the truth" in text and "Not checked: the item ids of s" in text
    assert "All clear" not in text and "No list holds" not in text


def test_policy_is_not_all_clear_beside_a_warning_of_unmatched_ids(visit, tmp_path):
    items = table("item blocked", "a no, b yes")
    text = policy(visit, tmp_path, s=pairs(u="a"), truth=pairs(u="a"), items=items, history=pairs(w="a"))
    assert "no user id here is in the truth" in text and "All clear" not in text


def test_policy_shows_blocked_items_outside_the_audience_for_many_systems(visit, tmp_path):
    runs = {f"s{n}": pairs(u="a", **{f"v{n}": "b"}) for n in range(4)}
    text = policy(visit, tmp_path, **runs, truth=pairs(u="a"), items=table("item blocked", "a no, b yes"))
    assert "s0, s1, s2 and s3: lists of users outside the audience hold blocked items" in text
    assert "All clear" not in text
