"""The Experiments page, several folders on one server, and one row per model."""

import pandas as pd

from tests import studies
from tests.dashboard.conftest import Visitor


def test_a_condition_is_in_the_link_and_a_bad_one_is_said(visit, tmp_path):
    visitor = visit(studies.sweep(tmp_path / "valid")).go("experiments")
    assert "als_factors=16_reg=1 has the best nDCG@1: 0.800" in visitor.text and "flattered" in visitor.text
    assert "best at factors=16, reg=1: 0.800, against 0.200 at factors=8, reg=10" in visitor.text
    linked = visitor.set("where-bound", "50%").link().go("experiments")
    assert "als_factors=8_reg=1 has the best nDCG@1 with catalogue coverage@1 of at least 0.5: 0.500" in linked.text
    assert "“half” is no number" in visitor.set("where-bound", "half").text


def test_several_folders_have_a_switch_a_table_and_a_confirmation(serve, tmp_path):
    test = studies.sweep(tmp_path / "test", studies.SWEEP | {"als_factors=16_reg=1": 70})
    serve(studies.sweep(tmp_path / "valid"), more=[test])
    visitor = Visitor().go("experiments").set("confirm-on", "test")
    assert "share the best mean rank by nDCG@1 over 2 data sets: 1.50" in visitor.text
    assert "0.800; on test it scores 0.700" in visitor.text and "flattered" not in visitor.text
    visitor.app.sidebar.selectbox[0].set_value("folder-test")
    assert "als_factors=16_reg=10 has the best nDCG@1: 0.790" in visitor.run().link().go("experiments").text
    assert "names no study" in Visitor(study="folder-../valid").text


def test_settings_fold_into_one_row_on_other_pages(visit, tmp_path):
    visitor = visit(studies.sweep(tmp_path / "valid")).set("best-settings", True)
    assert visitor.state.resolved.view.systems == ["als_factors=16_reg=1", "knn_k=5"]
    assert "2 of 5 systems are shown: each model at its best nDCG@1" in visitor.link().text
    assert "4 of 4" in visitor.go("experiments").text


def test_over_time_has_no_learning_chart_without_a_change_of_taste(visit, tmp_path):
    run = pd.DataFrame({"user": "u", "item": ["a", "b"], "snapshot": ["2024-01-01", "2024-01-08"]})
    tables = {"runs/s": run, "truth": run.rename(columns={"snapshot": "time"})}
    text = visit(studies.write(tmp_path, tables)).go("time").text
    assert "Version by version" in text and "change of taste" not in text


def test_one_row_per_model_takes_each_data_sets_own_best_setting(serve, tmp_path):
    first = studies.sweep(tmp_path / "a", {"als_f=1": 80, "als_f=2": 10, "pop": 50})
    serve(first, more=[studies.sweep(tmp_path / "b", {"als_f=1": 20, "als_f=3": 85, "pop": 40})])
    visitor = Visitor().set("best-settings", True).go("experiments")
    assert "als has the best mean rank by nDCG@1 over 2 data sets: 1.00" in visitor.text
    assert "b: als_f=3 chosen by nDCG@1 on these data, which flatters" in visitor.text and "0.850" in visitor.text
    assert "▼ worse than als." in visitor.set("baseline", "pop").set("baseline", "als_f=1").text
