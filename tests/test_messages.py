"""Python, the command line and the dashboard each word a cure in their own terms."""

import pickle

import pytest

import metrics
from dashboard.cures import error_text, lack_text
from metrics.lacks import NEEDS, Lack, lack_of
from metrics.messages import argument, as_flag, as_keyword, worded
from tests.support import pairs


def test_a_bad_setting_is_named_as_each_front_end_spells_it():
    with pytest.raises(metrics.InputError) as raised:
        metrics.evaluate(pairs(u="a"), no_relevant="x")
    error = pickle.loads(pickle.dumps(raised.value))  # as it comes back from a Dask worker
    assert str(error).startswith("no_relevant= cannot be 'x'")
    assert worded(error.message, as_flag).startswith("--no-relevant cannot be 'x'")
    assert error_text(error).startswith("“Users with nothing relevant” cannot be 'x'")


def test_users_text_is_never_respelt():
    assert worded("ties= {0} --k " + argument("ties", "id"), as_flag) == "ties= {0} --k --ties id"


def test_a_saved_finding_can_still_be_respelt(tmp_path):
    metrics.evaluate(pairs(u="a", v="a"), truth=pairs(u="a")).save(tmp_path / "saved")
    finding = next(one for one in metrics.load(tmp_path / "saved").findings if one.code == "unknown-users")
    assert 'With audience="all"' in finding.message and "With --audience all" in finding.worded(as_flag).message


def test_a_lack_gets_each_front_ends_cure():
    lack = lack_of("history", "primitive scores")
    assert str(lack) == "needs history and a primitive system with scores"
    assert (lack.cure(as_keyword), lack.cure(as_flag)) == (
        "Use history= and primitive=.",
        "Use --history and --primitive.",
    )
    assert lack_text(lack).endswith("add history.csv: user, item. In the sidebar, change “Primitive system”.")


@pytest.mark.parametrize("need", sorted(set(NEEDS) - {"raw data"}))
def test_the_dashboard_has_a_cure_for_every_need(need):
    assert "On the Data page" in (text := lack_text(lack_of(need))) or "In the sidebar" in text


def test_a_cause_that_sounds_like_a_need_gets_no_cure():
    assert (
        lack_text(Lack("the column 'needs history' is empty"))
        == "Nothing to show: the column 'needs history' is empty."
    )
