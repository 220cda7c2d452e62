"""The cards of sweeps, data sets and versions for a random study, and a reader for each of their statements."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import pandas as pd
from scipy import stats

from dashboard.cards import experiments, versions
from dashboard.cards.card import Card
from metrics.analysis.experiments.datasets import data_set
from metrics.analysis.experiments.selection import select
from metrics.analysis.experiments.sweeps import Sweep
from metrics.analysis.gates import Requirement
from metrics.analysis.statements import experiments as said
from metrics.analysis.statements.scores import Front
from metrics.errors import Unavailable
from tests.analysis.readers import READERS, agrees, grid, leaks, lines, parsed, read, reads


def experiment_cards(study, seed):
    view = study.view
    found = view.evaluation
    sweep = Sweep("m", {name: {"a": str(at % 3), "b": str(at // 2)} for at, name in enumerate(view.systems)})
    with patch.object(experiments, "sweeps_of", lambda _: {"m": sweep} if sweep.varied else {}):
        for build in (partial(experiments.against_parameter, name="a"), experiments.heat_map):
            with suppress(Unavailable):
                yield build(view)
    with suppress(Unavailable):
        yield versions.by_version(view, timely=bool(seed % 3))
    with suppress(Unavailable):
        card = experiments.front(view, view.spec("self_information"))
        if isinstance(card.statement, Front) and len(card.statement.points) > 1:
            yield replace(card, statement=said.LongFront(card.statement, len(view.systems)))
    with suppress(Unavailable):
        where = [Requirement.of(f"catalog_coverage>={(0, 0.2, 2)[seed % 3]}")]
        card = experiments.choice(view, selection := select(view.judged_by("recall"), where))
        yield from (card, Card(said.HowClear(selection), "", card.body))
    studies = {f"k{k}": found.under(replace(found.settings, k=k)) for k in (1, 5)}
    datasets = [data_set(n, replace(view, evaluation=e), {"mrr": e.spec("mrr")}, None) for n, e in studies.items()]
    yield experiments.across_datasets(datasets, "mrr")


def recalls(study):
    """By user and system."""
    liked = study.truth[(study.truth["rating"] >= 3) & study.truth["user"].isin(study.users)]
    due = liked.groupby("user").size()
    hits = {name: study.lists(name).merge(liked).groupby("user").size() for name in study.runs}
    return pd.DataFrame({name: (own / due).fillna(0) for name, own in hits.items()})


def eligible(statement, study):
    bound = statement.selection.conditions[0][0].bound
    meeting = [name for name in study.runs if study.lists(name)["item"].nunique() / len(study.items) >= bound]
    return [] if leaks(study) and len(meeting) > 1 else meeting


@reads(said.Chosen)
def _(statement, body, study):
    means, text = recalls(study)[eligible(statement, study)].mean(), str(statement)
    assert text.startswith(("No system", "No winner")) == means.empty
    if len(means):
        assert means[text.split()[0]] >= means.max() - 1e-12 and agrees(text.split()[-1], means.max())
        assert ("shares" in text) == ((means >= means.max() - 1e-12).sum() > 1)
        assert ("the only system" in text) == (len(means) == 1)


@reads(said.HowClear)
def _(statement, body, study):
    values, best, text = recalls(study), statement.selection.best, str(statement)
    others = [name for name in eligible(statement, study) if name != best]
    assert ("other eligible" in text) == bool(others)
    if study.view.test_config.test == "t":
        for name in others:
            gaps = values[best] - values[name]
            p = stats.ttest_1samp(gaps, 0).pvalue if gaps.std() else 1
            # A correction multiplies p by no more than the number of tests.
            assert p * len(others) >= 0.05 if re.search(rf"\b{name}\b", text) else p < 0.05


@reads(said.Peak)
def _(statement, body, study):
    if isinstance(body, list):
        shown = parsed({f"{row}, {column}": text for (row, column), text in grid(body).stack().items()})
    else:
        ticks = body.layout.xaxis.ticktext
        shown = {f"a={ticks[x]}": y for x, y in lines(body)["The best setting"].items()}
    order = sorted(shown, key=lambda place: -shown[place] * (statement.sign or 1))
    if found := re.search(r" at (.*): (\S+), against (\S+) at ([^;]*)", str(statement)):
        assert order[0] in found[1] and agrees(found[2], shown[order[0]])
        assert order[-1] in found[4] and agrees(found[3], shown[order[-1]])
    else:
        assert all(agrees(re.search(r"reaches (\S+)", str(statement))[1], value) for value in shown.values())


@reads(said.LongFront)
def _(statement, body, study):
    READERS[Front](statement.front, body, study)
    count, first, last = re.match(r"(\d+) of .* from (\w+) .* to (\w+) ", str(statement)).groups()
    points = {name: next(iter(lines(body)[name].items())) for name in statement.front.points}
    assert int(count) == len(points)
    assert points[last][0] >= points[first][0]


@reads(said.BestRank)
def _(statement, body, study):
    values = pd.DataFrame({row[1].text: [cell.value for cell in row[2:-1]] for row in body.rows}).round(12)
    ranks = values.rank(axis=1, ascending=False).mean()
    assert ("no mean rank" in str(statement)) == (ranks.empty or leaks(study))
    if len(ranks) and not leaks(study):
        assert set(re.findall(r"\w+", str(statement))) & set(ranks.index) == set(ranks.index[ranks == ranks.min()])
        assert agrees(str(statement).split()[-1], ranks.min())


@reads(said.Regressions)
def _(statement, body, study):
    points, text = lines(body), str(statement)
    ringed = points.get("Regression") or points.get("Clear change")
    assert bool(ringed) == text.startswith(("Regression", "Change"))
    if found := re.search(r" of (\w+) (fell|rose) from (\S+) to (\S+) at snapshot ([\d-]+)", text):
        days = [str(moment)[:10] for moment in points[found[1]]]
        before, after = list(points[found[1]].values())[(at := days.index(found[5])) - 1 : at + 1]
        if over := re.search(r"for the (\S+) users? also scored", text):
            names = statement.versions.names
            (step,) = (p.step for p in statement.versions.points if (p.system, names[p.time]) == found.group(1, 5))
            assert read(over[1])[0] == step.difference.users
            before, after = step.difference.base, step.difference.base + step.difference.estimate
        assert agrees(found[3], before) and agrees(found[4], after)
        assert (found[2] == "fell") == (read(found[4])[0] < read(found[3])[0])
        assert (after - before) * study.view.metric.sign <= 0
