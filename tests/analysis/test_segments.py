"""Segments of one's own: conditions, the table of users, the rest, and what may be said of picked scores."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recscope
from dashboard.cards import segments as cards
from metrics.analysis.conditions import group_conditions, narrowed
from metrics.analysis.facts import fact_names, fact_of, groups, sampled_fact
from metrics.analysis.view_state import ViewState
from recscope import InputError
from tests.analysis.helpers import evaluation, hitting, liking_a, view_of
from tests.support import DAY, START, pairs

pytestmark = pytest.mark.filterwarnings("ignore::recscope.DataWarning")
PEOPLE = pd.DataFrame(
    {
        "user": list("uvwx"),
        "age": [20, 50, 1200, None],
        "plan": ["free", "Paid", None, "<5 seats: trial"],
        "date of birth": ["2001-05-01", "1970-01-31", None, "1999-12-31"],
    }
)
FOUR = {
    "run": {"new": pairs(u="a b", v="x a", w="x y"), "old(k=2)": pairs(u="x a", v="x a", w="a x", x="a y")},
    "truth": pairs(u="a b", v="a", w="a", x="a"),
    "history": pairs(u="p q r", v="p r", w="q").assign(time=START + DAY * np.array([0, 1, 9.5, 2, 3, 6])),
    "items": pd.DataFrame({"item": list("pqrabxy"), "categories": ["war", "war|art", "art", *"zzzz"]}),
    "users": PEOPLE,
    "metrics": "mrr@2",
}


@pytest.fixture(scope="module")
def four():
    return recscope.evaluate(**FOUR)


@pytest.mark.parametrize(
    ("condition", "users"),
    [
        ("age > 20", "vw"),
        ("AGE<=50", "uv"),
        ("age != 20", "vw"),
        ("age = 1,200", "w"),
        ("age: 15 to 50", "uv"),
        ("age: (blank)", "x"),
        ("plan: paid", "v"),
        ("plan == 'free'", "u"),
        ("plan != free", "vx"),
        ("plan: <5 seats: trial", "x"),
        ("date of birth <= 1999-12", "vx"),
        ("History length: none", "x"),
        ("history length < Items liked", "x"),
        ("Days since last active >= 3", "vw"),
        ("Commonest category: art", "uvw"),
        ("mrr@2 of new == 0", "wx"),
        ("mrr@2 of new < mrr@2 of old(k=2)", "wx"),
        ("ndcg(gain=exp)@2 of old(k=2) >= 100%", "wx"),
    ],
)
def test_a_condition_picks_its_users(four, condition, users):
    assert "".join(four.where(condition).users.index) == users


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        (["age < 30", "age > 30"], "leaves nobody. Of 4 in the audience, 1 meet 'age < 30' and 2 meet 'age > 30'"),
        (["agee > 3"], "no fact 'agee'. Did you mean age"),
        (["plan != fre"], "No user has 'fre' as their plan. Did you mean free"),
        (["plan > free"], "plan is text"),
        (["age > old"], "'old' is no number"),
        (["age > nan"], "'nan' is no number"),
        (["age > 3 and plan: free"], "each condition on its own"),
        (["mrr of nw == 0"], "no system 'nw'. Did you mean new"),
        (["gini of new > 0"], "no value for each user"),
        (["__import__('os').getcwd()"], "Write a condition such as"),
    ],
)
def test_a_bad_segment_is_refused(four, conditions, words):
    with pytest.raises(InputError, match=words):
        four.where(*conditions)


def test_the_table_holds_each_users_facts_and_scores(four):
    table = four.users
    assert table["History length"].tolist() == [3, 2, 1, 0] and table["Items liked"].tolist() == [2, 1, 1, 1]
    assert table["Days since last active"].tolist()[:3] == [0, 6, 3]
    assert table["mrr@2 of new"].tolist() == [1, 0.5, 0, 0] and table["mrr@2 of old(k=2)"].tolist() == [0.5, 0.5, 1, 1]
    assert table.loc["x", ["age", "Days since last active", "Commonest category"]].isna().all()


def test_a_sample_has_the_facts_of_its_users():
    metadata, rows = evaluation(**FOUR).metadata, np.array([0, 2, 3])
    for name in fact_names(metadata):
        sampled, whole = sampled_fact(metadata, name, rows).column, fact_of(metadata, name).column
        assert sampled.to_pandas().equals(whole.take(rows).to_pandas())


def test_conditions_add_up_and_a_group_keeps_its_meaning(four):
    twice = four.where("History length > 1").where("age: 50")
    assert (
        twice.scores["mrr@2"].tolist() == [0.5, 0.5] and twice.settings["segment"] == "History length > 1 and age: 50"
    )


def test_a_saved_evaluation_narrows_its_per_user_values_and_nothing_else(four, tmp_path):
    recscope.evaluate(**FOUR | {"metrics": ["mrr@2", "gini"]}).save(tmp_path / "four.recscope")
    saved = recscope.load(tmp_path / "four.recscope")
    pd.testing.assert_frame_equal(saved.users, four.users)
    young = saved.where("age <= 50")
    assert young.scores["mrr@2"].tolist() == [0.75, 0.5] and "only for all users" in young.unavailable["gini"].iloc[0]
    assert young.segments().against_rest.loc["new", ["inside", "outside"]].tolist() == [0.75, 0]


def test_a_renamed_system_is_renamed_in_conditions_and_no_other_is():
    view = ViewState.of({"segment": ["mrr of a < mrr of a b", "mrr of a b>mrr of a", "plan: a"]}).renamed("a", "c")
    assert view.all("segment") == ["mrr of c < mrr of a b", "mrr of a b>mrr of c", "plan: a"]


@pytest.fixture(scope="module")
def crowd():
    """400 users. `new` hits for 30% of the free plan and 70% of the paid, who are ten years older; `old` for 50%."""
    rng = np.random.default_rng(0)
    free = np.arange(400) < 100
    users = pd.DataFrame({"user": range(400), "plan": np.where(free, "free", "paid"), "shoe": rng.normal(40, 2, 400)})
    users["age"] = rng.normal(np.where(free, 30, 40), 8)
    hits = {"new": rng.random(400) < np.where(free, 0.3, 0.7), "old": rng.random(400) < 0.5}
    inputs = {"run": {name: hitting(own) for name, own in hits.items()}, "truth": liking_a(400), "users": users}
    return inputs, hits, free, recscope.evaluate(**inputs, metrics="hit_rate")


def test_against_the_rest_is_welchs_test(crowd):
    _, hits, free, result = crowd
    found = result.where("plan: free").segments().against_rest
    for name, own in hits.items():
        test = stats.ttest_ind(own[free] * 1.0, own[~free] * 1.0, equal_var=False)
        means = [own[free].mean(), own[~free].mean()]
        assert found.loc[name].tolist() == pytest.approx(
            [*means, -np.diff(means)[0], *test.confidence_interval(), test.pvalue]
        )


def test_the_profile_leads_with_what_differs_and_leaves_out_what_defines(crowd):
    inputs, _, free, result = crowd
    found, age = result.where("plan: free").segments(), inputs["users"]["age"]
    assert found.profile["fact"].tolist() == ["age", "shoe"]
    assert found.profile.loc[0, ["inside", "outside"]].tolist() == pytest.approx([age[free].mean(), age[~free].mean()])
    assert "age averages" in repr(found) and "shoe averages" not in repr(found)


def test_the_audit_names_the_system_with_a_gap_and_counts_two_groups_as_one_test(crowd):
    inputs, hits, free, _ = crowd
    card = cards.group_gaps(view_of(evaluation(**inputs), "hit_rate"), "plan")
    assert card.heading.startswith("By plan, new has a clear gap: new scores") and "“free”" in card.heading
    p = stats.ttest_ind(hits["new"][free] * 1.0, hits["new"][~free] * 1.0, equal_var=False).pvalue
    assert card.statement.worst["new"][1].p == pytest.approx(2 * p)


def test_the_audit_is_not_sure_of_a_small_group_that_scores_nothing_by_luck():
    users = pd.DataFrame({"user": range(2000), "plan": ["rare"] * 20 + ["usual"] * 1980})
    found = evaluation({"s": hitting(np.arange(2000) >= 1940)}, truth=liking_a(2000), users=users)
    assert "no system has a clear gap" in cards.group_gaps(view_of(found, "hit_rate"), "plan").heading


def test_a_group_of_a_segment_is_picked_as_it_is_shown(crowd):
    paid = narrowed(evaluation(**crowd[0]), ["plan: paid"])
    for name, flags in groups(paid.metadata, "age").items():
        assert (narrowed(paid, group_conditions(paid, "age", name)).metadata.audience == flags).all()


@pytest.mark.parametrize("reopened", [False, True])
def test_users_picked_by_their_scores_give_no_p_mark_or_winner_at_any_door(crowd, reopened, tmp_path):
    picked = crowd[3].where("hit_rate of new > hit_rate of old")
    assert picked.segments().against_rest[["low", "high", "p"]].isna().all(axis=None)
    if reopened:
        picked.save(tmp_path / "picked.recscope")
        picked = recscope.load(tmp_path / "picked.recscope")
    assert picked.scores["hit_rate"].tolist() == [1, 0] and "picked-by-scores" in [one.code for one in picked.findings]
    assert (picked.verdict.leader, picked.verdict.clear) == (None, False) and "picked by" in picked.verdict.headline
    compared = picked.compare("old", metrics=["hit_rate", "ndcg"])
    assert (compared["difference"] == 1).all() and compared[["low", "high", "p", "p_adjusted"]].isna().all(axis=None)
    assert not set("*▲▼") & set(picked.to_markdown("old")) and picked.segments().found.empty
    assert not picked.check(no_worse="hit_rate", baseline="old") and not picked.check(
        require="hit_rate>0.5", system="new"
    )
    report = picked.report(tmp_path / "report.html").read_text()
    assert "No winner is named" in report and "clearly beats" not in report and "more than chance" not in report
