"""What a result shows, warns of and exports."""

import html
import io
import subprocess
import sys
import warnings

import pytest

import metrics
import recscope
from recscope import progress
from scripts import driver
from tests.support import pairs

USERS = [f"u{number}" for number in range(12)]
TRUTH = pairs(**dict.fromkeys(USERS, "x"))
# good has the hit first for nine users and second for three, so an MRR of 0.875. poor has it second for six: 0.25.
RUNS = {
    "poor": pairs(**{user: "y x" if at < 6 else "y z" for at, user in enumerate(USERS)}),
    "<b>good_1": pairs(**{user: "x y" if at < 9 else "y x" for at, user in enumerate(USERS)}),
}


@pytest.fixture(scope="module")
def result():
    return recscope.evaluate(RUNS, truth=TRUTH, metrics=["rmse", "mrr@2"], k=2)


def test_it_takes_and_gives_what_metrics_does(result):
    assert metrics.evaluate(RUNS, truth=TRUTH, metrics=["rmse", "mrr@2"], k=2).scores.equals(result.scores)
    assert isinstance(result, metrics.Result)


def test_the_verdict_is_on_the_first_metric_with_a_value(result):
    verdict = result.verdict
    assert (verdict.metric, verdict.leader, verdict.clear, verdict.baseline) == ("mrr@2", "<b>good_1", True, "poor")
    assert "0.875" in verdict.parts["How much"] and "0.250" in verdict.parts["How much"]
    assert str(verdict).startswith("<b>good_1 leads on MRR@2\nHow much: ")


def test_text_and_html_hold_the_verdict_the_table_and_what_is_missing(result):
    assert "<b>" not in result._repr_html_()
    for shown in (repr(result), html.unescape(result._repr_html_())):
        assert all(words in shown for words in ("leads on MRR@2", "0.8750", "No RMSE: needs predictions"))


def test_a_serious_finding_is_shown_and_is_a_warning_at_the_callers_line(tmp_path):
    with pytest.warns(recscope.DataWarning) as caught:
        result = recscope.evaluate({"s": pairs(other="x y")}, truth=TRUTH)
        result.save(tmp_path / "saved.recscope")
        recscope.load(tmp_path / "saved.recscope")
    serious = [finding for finding in result.findings if finding.level == "serious"]
    assert [(str(one.message), one.filename) for one in caught] == [(one.message, __file__) for one in serious] * 2
    assert serious[0].headline in repr(result) and serious[0].headline in html.unescape(result._repr_html_())


def test_a_lesser_finding_is_shown_but_is_no_warning():
    with warnings.catch_warnings(action="error"):
        result = recscope.evaluate({"s": pairs(u="x x y")}, truth=pairs(u="x"))
    assert result.findings and all(finding.message in repr(result) for finding in result.findings)


def test_with_no_score_it_says_why_there_is_no_verdict():
    result = recscope.evaluate(RUNS, metrics="ndcg")
    assert result.verdict.leader is None and result.to_dict() == {}
    assert "needs truth. Use truth=" in repr(result) and "There is no verdict" in result._repr_html_()


def test_tables_and_the_report(result, tmp_path):
    assert r"good\_1" in result.to_latex() and r"\textbf{0.8750}$^{\uparrow}$" in result.to_latex()
    assert "0.25▼" in result.to_markdown("<b>good_1", digits=2)
    page = result.report(tmp_path / "report.html", title="Mine").read_text(encoding="utf-8")
    assert "<h1>Mine</h1>" in page and "leads on MRR@2" in page


def test_mlflow_takes_the_dict_as_it_is(result, tmp_path, monkeypatch):
    assert result.to_dict() == {"poor/mrr_at_2": 0.25, "b_good_1/mrr_at_2": 0.875}
    names = ["a b", "a_b", "a/b", "..", "@", "als(reg=0.1)", "é" * 300, "模型"]
    flat = recscope.evaluate(dict.fromkeys(names, RUNS["poor"]), truth=TRUTH, metrics="ndcg(gain=exp)@2").to_dict()
    assert len(flat) == len(names) and "a_b/ndcg_gain_exp_at_2" in flat
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    import mlflow

    with mlflow.start_run() as run:
        mlflow.log_metrics(flat)
        with pytest.raises(mlflow.MlflowException):
            mlflow.log_metrics({"ndcg@2": 0.5})
    assert mlflow.get_run(run.info.run_id).data.metrics == flat


@pytest.mark.skipif(not driver.find_chromium(), reason="Kaleido draws with Chromium")
def test_a_chart_is_written_as_a_pdf_one_column_wide(result, tmp_path):
    result.plot.bars(style="paper").write_image(tmp_path / "x.pdf")
    assert b"/MediaBox [0 0 252" in (tmp_path / "x.pdf").read_bytes()  # 3.5 inches


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_a_bar_on_a_terminal_only(terminal, monkeypatch):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    recscope.from_factors([[1.0]], [[1.0]])
    assert ("Ranking" in stream.getvalue()) == terminal


def test_scoring_loads_nothing_that_draws():
    code = "import sys, recscope as r; r.evaluate({'s': {1: [2]}}, truth={1: [2]}).to_dict(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "recscope" in loaded and not {"plotly", "streamlit", "jinja2"} & set(loaded)
