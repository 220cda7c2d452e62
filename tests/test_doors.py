"""The command, Python, the report and every card give one leader, one baseline and one number of users."""

import html
import json
import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import recscope
from dashboard.cards import comparing, experiments, scores
from dashboard.cards.card import all_cards
from dashboard.state.resolving import resolve
from dashboard.state.workspace import Workspace
from dashboard.tables.selection import selection_sheet
from dashboard.tables.sheet import Sheet
from metrics.analysis.experiments.selection import select
from metrics.analysis.statements.differences import AgainstBaseline
from metrics.analysis.statements.scores import Front, Leads
from metrics.analysis.verdict import rests_on, verdict, whole_verdict
from metrics.analysis.wording import inline
from metrics.errors import Unavailable
from recscope.cli.commands import app
from tests import studies
from tests.analysis.helpers import evaluation, hitting, liking_a, view_of
from tests.analysis.random_studies import LEAK, random_study
from tests.analysis.readers import leaks
from tests.support import SHARED_DATA, pairs, rated

# With the seed of its study: a metric on which a system at chance level or one that skips rows would win, and so on.
CASES = [(0, "gini"), (4, "rmse"), (4, "catalog_coverage"), (3, "ndcg"), (6, "prediction_recall"), (10, "recall")]
SLOW = ("Re-rank", "Plan a test (simulated)", "What might help", "The same lists under each tool")
MOVIES = SHARED_DATA / "movietweetings"
needs_movies = pytest.mark.skipif(not MOVIES.is_dir(), reason="the MovieTweetings study is not here")


def command(*words):
    ran = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    return ran.exit_code, ran.stdout


def text_of(path):
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?bdi>", "", page))).split())


def plain(statement):
    return re.sub("[\u2068\u2069]", "", str(statement))


def by_hand(study, metric, names, values):
    """Who is best, and over how many users, from the rules of the manual and the raw rows."""
    liked = study.truth[study.truth["rating"] >= 3]
    rows = {names[name]: len(own) for name, own in study.predictions.items()}
    barred = {name for name, count in rows.items() if count < 0.99 * max(rows.values())}
    if metric in ("gini", "catalog_coverage"):
        barred = {names.get("random")}
    fair = values.drop(list(barred), errors="ignore") * (-1 if metric in ("gini", "rmse") else 1)
    users = liked if metric in ("ndcg", "recall") else study.truth
    return set() if leaks(study) else set(fair.index[fair == fair.max()]), users["user"].nunique()


def every_card(view):
    for kind in all_cards():
        needs_more = any(
            one.default is one.empty and name not in ("view", *kind.options) for name, one in kind.parameters.items()
        )
        with suppress(Unavailable):
            yield from [] if needs_more or kind.topic in SLOW else [kind(view)]


@pytest.mark.filterwarnings("ignore::recscope.DataWarning")
@pytest.mark.parametrize(("seed", "metric"), CASES)
def test_every_door_has_one_leader_one_baseline_and_one_count_of_users(seed, metric, tmp_path):
    study, rng = random_study(seed), np.random.default_rng(seed)
    baseline = rng.choice(sorted(set(study.runs) - {"random"})[1:] or list(study.runs))
    names = {name: f"{name}-popular" if name == baseline else name for name in study.runs}
    tables = {"truth": study.truth, "history": study.history, "items": study.items}
    tables |= {f"runs/{names[name]}": run for name, run in study.runs.items()}
    tables |= {f"predictions/{names[name]}": own for name, own in study.predictions.items()}
    # The first metric has no value, as there are no events.
    folder = studies.write(tmp_path / "study", tables, f'threshold = 3\nmetric = ["ctr", "{metric}"]')
    baseline, result = names[baseline], recscope.evaluate(folder)
    best, users = by_hand(study, metric, names, result.scores[metric].round(3 if metric != "rmse" else 2))
    workspace = Workspace.open(folder)
    view = resolve(workspace, workspace.view).view
    result.report(tmp_path / "python.html")
    command("report", folder, "-o", tmp_path / "command.html")
    reports = [text_of(tmp_path / f"{door}.html") for door in ("python", "command")]
    tables = [command("evaluate", folder, "--format", "markdown")[1], result.to_markdown()]

    compared = json.loads(command("compare", folder, "--format", "json")[1])
    assert {baseline} == {result.verdict.baseline, view.baseline, *result.compare()["baseline"]}
    assert {baseline} == {compared["settings"]["baseline"], *(row["baseline"] for row in compared["comparisons"])}
    assert all(f"The baseline is {baseline}." in report for report in reports)

    assert users == result.verdict.users and view.protocol()[-1] == f"{users} users"
    assert all(f"Scored: {users} users." in report for report in reports)
    assert all(f"{users} users." in table for table in tables)

    leader = result.verdict.leader
    assert {leader} <= best or (leader is None and not best)
    assert plain(whole_verdict(view).headline) == result.verdict.headline
    assert all(result.verdict.headline in report for report in reports)
    assert json.loads(command("select", folder, "-m", metric, "--format", "json")[1])["best"] == leader
    assert all(set(re.findall(r"\| ([\w-]+) +\| +\*\*", table)) <= best for table in tables)
    for card in every_card(view):
        said = card.statement
        if isinstance(said, Leads) and said.label == inline(view.metric.label):
            assert set(said.best) == best
        if isinstance(said, Front) and said.up == inline(view.metric.label):
            assert next(iter(said.points)) in best
        if isinstance(said, AgainstBaseline):
            assert leader == baseline or not result.verdict.clear or leader in said.having("better", "untested")
        if leaks(study):
            assert not re.search(r"leads|beats|clearly|(has|share) the best", card.heading), card.heading
            assert not isinstance(card.body, Sheet) or not any(c.best or c.mark for row in card.body.rows for c in row)


@pytest.mark.parametrize("seed", range(8))
def test_a_pair_of_systems_has_one_answer(seed):
    rng = np.random.default_rng(seed)
    runs = {name: hitting(rng.random(150) < 0.3 + 0.06 * at) for at, name in enumerate("abcdef")}
    view = view_of(evaluation(runs, truth=liking_a(150)), "hit_rate", rng.choice(list(runs)))
    matrix = view.each_pair()
    for one in (*view.lead().against, *view.compare([view.metric])[0], *select(view).against):
        assert (matrix[one.system, one.baseline].status, matrix[one.system, one.baseline].p_adjusted) == (
            one.status,
            one.p_adjusted,
        )


def test_a_serious_finding_fails_the_gate_until_it_is_accepted_in_any_door(tmp_path):
    truth = liking_a(40).assign(item=lambda rows: "a" + (rows["user"] % 5).astype(str))
    tables = {
        "truth": truth,
        "history": truth,
        "runs/new": truth.assign(item=truth["item"].where(truth["user"] < 30, "x")),
        "runs/old": truth.assign(item="a0"),
    }
    folder, gate = studies.write(tmp_path / "study", tables), ["--require", "ndcg>=0.1"]
    with pytest.warns(recscope.DataWarning, match=f'allow="{LEAK}"'):
        result = recscope.evaluate(folder, metrics="ndcg")
    assert result.verdict.leader is None and "**" not in result.to_markdown() and "▲" not in result.to_markdown()
    assert result.scores.loc["new", "ndcg"] == 0.75
    result.save(saved := tmp_path / "saved.recscope")
    for source in (folder, saved):
        assert command("check", source, *gate)[0] == 1 == command("check", source, *gate, "--allow", "other")[0]
        assert command("check", source, *gate, "--allow", LEAK)[0] == 0
    (folder / "recscope.toml").write_text(f'allow = ["{LEAK}"]')
    with warnings.catch_warnings(action="error", category=recscope.DataWarning):
        accepted = [recscope.evaluate(folder, metrics="ndcg"), recscope.load(saved, allow=LEAK)]
    for one in accepted:
        assert one.verdict.clear and LEAK in one.verdict.parts["Accepted"] and f"{LEAK} accepted" in one.to_latex()
        assert f"accepted ({LEAK})" in text_of(one.report(tmp_path / "report.html"))


def test_a_selections_note_is_about_the_rows_that_it_shows():
    seeds = pd.concat([hitting(np.arange(40) < count).assign(seed=count) for count in (4, 5, 6)])
    found = evaluation({"als_f=1": seeds, "als_f=2": hitting(np.arange(40) < 20)}, truth=liking_a(40))
    assert not any("standard deviation" in note for note in selection_sheet(select(view_of(found))).notes)


def test_on_stars_with_no_threshold_an_item_is_rated_and_not_liked(tmp_path):
    truth = rated(u="a:1 b:5 c:3", v="a:2 b:4")
    inputs = {
        "run": {"well liked": pairs(u="a x", v="b a"), "b": pairs(u="x y", v="y a")},
        "truth": truth,
        "metrics": "recall",
    }
    result = recscope.evaluate(**inputs)
    said = " ".join([str(result.verdict), result.plot.misses().caption, result.plot.bars().caption])
    assert "something that they rated" in said and "well liked misses 40% of the rated items" in said
    assert "the user rated" in said and "user liked" not in said
    assert "threshold=" in str(result) and "something that they like" in str(recscope.evaluate(**inputs, threshold=4))


@needs_movies
def test_on_real_data_the_pages_agree():
    view = view_of(evaluation(MOVIES, threshold=8), "gini", "popular")
    assert plain(verdict(view).headline) == "als leads on Gini@10 (leaving out random, at chance level)"
    assert select(view).best == "als" and comparing.versus_baseline(view).heading.startswith("als ")
    assert "less accuracy" in str(verdict(view).points["What it gives up"])
    table = scores.table(view, ["catalog_coverage"]).body
    assert [row[0].text for row in table.rows if row[1].best] == ["itemknn"]
    assert view.judged_by("ndcg").users() == 1280

    skipping = view.judged_by("prediction_recall")
    assert str(verdict(skipping).headline).startswith("No fair winner")
    assert experiments.choice(skipping, select(skipping)).heading.startswith("No fair winner")
    assert "clearly beats" not in comparing.versus_baseline(skipping).heading

    assert "in the top 10" in rests_on(view.judged_by("self_information@25")).tried
