"""The cards of Misses and What if for a random study, and a reader for each of their statements."""

import re
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from dashboard.cards import misses, what_if
from dashboard.cards.card import Card
from metrics.analysis import misses as said
from metrics.analysis.misses import by_item
from metrics.analysis.statements.what_if import Buys, Helps, NothingHelps
from metrics.errors import Unavailable
from tests.analysis.readers import agrees, grid, numbers, read, reads


def why_cards(study, seed):
    view, first = study.view, study.view.systems[0]

    def missed_by():
        cause = ("below-cutoff", "other", None)[seed % 3]
        if (items := by_item(view.evaluation, first, view.k, cause)).empty:
            raise Unavailable("no such miss")
        users = [len(said.who_missed(view.evaluation, first, view.k, items.index[0], own)) for own in (None, cause)]
        return Card(said.MissedBy(items["item"].iloc[0], users[0], cause, users[1]), "", None)

    def most_missed():
        return Card(said.most_missed_item(first, by_item(view.evaluation, first, view.k)), "", None)

    def curve():
        across, strength = ("catalog_coverage", "gini")[seed % 2], (0.05, 0.5, 1)[seed % 3]
        return what_if.strength_curve(view, first, "popularity", across=across, strength=strength)

    for build in (
        partial(misses.causes, view, first),
        partial(misses.by_group, view, ("tier", "category")[seed % 2], first),
        partial(misses.perfect_order, view, first),
        most_missed,
        missed_by,
        *([partial(what_if.remedies, view, (None, view.systems[-1])[seed % 2]), curve] if seed < 6 else []),
    ):
        with suppress(Unavailable):
            yield build()


def likes(study, system):
    """The liked rows, with their rank in the user's list and their cause, which is "found" for a hit."""
    run, truth = study.runs[system], study.truth
    run = run[run["user"].isin(truth["user"])]  # also outside the segment
    rows = truth[(truth["rating"] >= 3) & truth["user"].isin(study.users)].merge(run, how="left")
    holds = {
        "found": rows["rank"] <= study.view.k,
        "no-list": ~rows["user"].isin(run["user"]),
        "below-cutoff": rows["rank"].notna(),
        "new-item": ~rows["item"].isin(study.history["item"]),
        "never-listed": ~rows["item"].isin(run["item"]),
    }
    return rows.assign(cause=np.select(list(holds.values()), list(holds), "other"))


@reads(said.MainCause)
def _(statement, body, study):
    rows = likes(study, statement.system)
    counts = rows["cause"][rows["cause"] != "found"].value_counts()
    missed, share = numbers(statement)
    assert agrees(missed, counts.sum() / len(rows)) and agrees(share, counts.max() / counts.sum())
    named = {cause for cause, words in said.CAUSE_WORDS.items() if words in str(statement)}
    assert counts.idxmax() in named and all(agrees(share, counts[cause] / counts.sum()) for cause in named)
    row = [text.strip() for text in body.layout.yaxis.ticktext].index(statement.system)
    drawn = {trace.name: trace.x[row] for trace in body.data if trace.x[row]}
    assert drawn == {said.CAUSE_NAMES[cause]: count for cause, count in counts.items()}


@reads(said.MostMissed)
def _(statement, body, study):
    rows = likes(study, statement.system).merge(study.items)
    if statement.kind == "popularity tier":
        bars = pd.DataFrame(
            {trace.name: trace.x for trace in body.data}, [t.strip() for t in body.layout.yaxis.ticktext]
        )
        assert bars.to_numpy().sum() == len(rows)
        counts = bars.drop(columns="Found", errors="ignore").sum(axis=1)
    else:
        groups = rows.groupby(rows["item" if statement.kind == "item" else "categories"].astype(str))
        counts = groups["cause"].agg(lambda causes: (causes != "found").sum())
        if dense := re.search(r"Per item, of those shown: (\w+) \((.*) each\)", str(statement)):
            each = (counts / groups["item"].nunique())[[text.strip() for text in body.layout.yaxis.ticktext]]
            assert each.idxmax() == dense[1] and agrees(dense[2], each.max())
    assert set(statement.names) == set(counts.index[counts == counts.max()])
    assert f"({counts.max():g} miss" in str(statement)


@reads(said.MissedBy)
def _(statement, body, study):
    causes = likes(study, study.view.systems[0]).query(f"item == {statement.item} and cause != 'found'")["cause"]
    counts = [len(causes), *[(causes == statement.cause).sum()] * bool(statement.cause)]
    assert [read(text)[0] for text in numbers(str(statement).split(": ")[1])] == counts


@reads(said.Headroom)
def _(statement, body, study):
    def dcg(ratings):
        return sum(rating / np.log2(rank + 1) for rank, rating in ratings if rank <= study.view.k)

    def best(ratings):
        return dcg(enumerate(sorted(ratings, reverse=True), 1))

    users = [own for _, own in likes(study, statement.system).groupby("user")]
    now = np.mean([dcg(zip(own["rank"], own["rating"], strict=True)) / best(own["rating"]) for own in users])
    ceiling = np.mean([best(own["rating"][own["rank"].notna()]) / best(own["rating"]) for own in users])
    assert agrees(numbers(statement)[0], now) and agrees(numbers(statement)[-1], ceiling)


@reads(Helps)
def _(statement, body, study):
    after, before, users = numbers(statement)[-3:]
    _, _, interval, p = grid(body).iloc[0]
    assert agrees(grid(body).iloc[0, 0], read(after)[0] - read(before)[0], 2 * read(after)[1])
    assert read(interval.split()[0])[0] > 0 and read(p.removeprefix("< "))[0] <= 0.05
    assert read(users)[0] == likes(study, statement.system)["user"].nunique() // 2


@reads(NothingHelps)
def _(statement, body, study):
    assert not body.rows and "none is shown to beat" in str(statement)


@reads(Buys)
def _(statement, body, study):
    path, ring = body.data[-2:]
    assert path.customdata[list(zip(path.x, path.y, strict=True)).index((ring.x[0], ring.y[0]))] <= statement.strength
    changes = [abs(now[0] / own[0] - 1) for now, own in ((ring.y, path.y), (ring.x, path.x))]
    for text in re.findall(r"[<\d.]+%", str(statement)):
        assert any(agrees(text, change) for change in changes)
    if "buys" in str(statement):
        assert ring.y[0] < path.y[0] and (ring.x[0] > path.x[0]) == (" more " in str(statement))
