"""The limits on metrics and on segment columns."""

import pandas as pd
import pytest

from metrics.analysis.segments import all_groups
from metrics.api import open_job
from metrics.engine.job import make_job
from recscope import InputError, evaluate
from tests.support import pairs

STUDY = {"run": {"one": pairs(u="a", v="x")}, "truth": pairs(u="a", v="b")}


def test_too_many_metrics_are_refused():
    with pytest.raises(InputError, match="10,001 metrics were named, and the limit is 10,000"):
        evaluate(**STUDY, metrics=[f"ndcg@{k}" for k in range(1, 10_002)])


def test_late_columns_of_a_wide_users_table_are_not_searched_but_can_be_named():
    users = pd.DataFrame({"user": ["u", "v"], **{f"c{n}": ["yes", "no"] for n in range(1, 43)}})
    evaluation = open_job(make_job(**STUDY, users=users))
    assert {name.partition(":")[0] for name in all_groups(evaluation)} == {f"c{n}" for n in range(1, 41)}
    (finding,) = [one for one in evaluation.findings() if one.code == "many-user-columns"]
    assert finding.count == 2 and "c41" in finding.summary
    assert evaluate(**STUDY, users=users, metrics="mrr", segment="c42: yes").scores.loc["one", "mrr"] == 1
