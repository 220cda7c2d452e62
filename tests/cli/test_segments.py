"""`segments`, several `--segment`, and flags that are given twice."""

import shutil

import numpy as np
import pandas as pd
import pytest

from recscope.cli.commands import COMMANDS
from tests.analysis.helpers import hitting, liking_a


@pytest.fixture
def folder(tmp_path):
    """`new` hits for all but the 100 users on the free plan, and `old` for every other user."""
    (tmp_path / "plans" / "runs").mkdir(parents=True)
    users = np.arange(400)
    tables = {"runs/new": hitting(users >= 100), "runs/old": hitting(users % 2), "truth": liking_a(400)}
    tables["users"] = pd.DataFrame({"user": users, "plan": np.where(users < 100, "free", "paid"), "age": users % 7})
    for name, table in tables.items():
        table.to_csv(tmp_path / "plans" / f"{name}.csv", index=False)
    return tmp_path / "plans"


def test_the_search_reports_each_kind_with_its_conditions(recscope, folder):
    printed = recscope("segments", folder, "-m", "hit_rate", "--baseline", "old", "--format", "json").json
    assert [(one["kind"], one["conditions"]) for one in printed["found"]] == [
        ("weak", ["plan: free"]),
        ("loses", ["plan: free"]),
        ("wins", ["plan: paid"]),
    ]
    assert printed["found"][0]["difference"] == -1 and printed["found"][0]["all_users"] == 100
    assert "against_rest" not in printed
    assert (
        "new loses to old for the 100 users whose plan is “free”"
        in recscope("segments", folder, "--baseline", "old").out
    )


@pytest.mark.parametrize("format", ["table", "csv", "markdown", "latex"])
def test_a_segment_is_set_against_the_rest_in_each_format(recscope, folder, format):
    ran = recscope("segments", folder, "--segment", "plan: paid", "--format", format)
    assert ran.status == 0 and ("new,1.0,0.0,1.0" if format == "csv" else "against 0.000 for the rest") in ran.out


def test_every_condition_holds_and_a_kept_segment_is_taken_by_its_name(recscope, folder):
    def users(*flags):
        return recscope("evaluate", folder, "-m", "mrr", "--format", "json", *flags).json["counts"]["new"]["mrr"]

    assert users("--segment", "plan: free", "--segment", "age == 0") == 15
    (folder / "recscope.toml").write_text('segment = "plan: paid"\n[segments]\nYoung = ["plan: free", "age == 0"]')
    assert (users(), users("--segment", "Young")) == (300, 15)


def test_users_picked_by_their_scores_are_not_compared_and_pass_no_check(recscope, folder):
    picked = (folder, "--segment", "mrr of new > 0", "--baseline", "old")
    (compared,) = recscope("compare", *picked, "-m", "mrr", "--format", "json").json["comparisons"]
    assert (compared["difference"], compared["p"], compared["low"]) == (0.5, None, None)
    assert recscope("check", *picked, "--no-worse", "mrr").status == 1


@pytest.mark.parametrize("command", [*sorted({*COMMANDS} - {"serve", "report", "baselines"}), "interleave judge"])
def test_a_flag_with_one_value_is_refused_the_second_time(recscope, command):
    ran = recscope(*command.split(), "--format", "json", "--format=table")
    assert ran.status == 2 and "--format is given twice" in ran.err


def test_a_table_is_refused_the_second_time_and_a_short_flag_counts(recscope, folder):
    other = shutil.copy(folder / "truth.csv", folder.parent)
    assert (
        "--truth is given twice" in recscope("evaluate", folder, "--truth", other, "--truth", folder / "truth.csv").err
    )
    assert "--k is given twice" in recscope("evaluate", folder, "-k", 1, "--k", 2).err
