"""For each kind of statement, a reader who checks it against the chart or table beneath it, or the raw rows.

No reader uses `metrics.analysis` to decide what is true. Each checks a claim over everything that it names: each k
that it lists, "no list" over all snapshots, and "best" over all systems that it does not say it leaves out.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dashboard.tables.sheet import Sheet
from metrics.analysis import example_users
from metrics.analysis.statements import (
    base,
    catalog,
    conventions,
    curves,
    differences,
    matrices,
    online,
    scores,
    verdict,
)
from metrics.measures.outcomes import Mean

READERS = {}
NUMBER = r"[−+]?[\d,]*\.?\d+%?"


def reads(*kinds):
    return lambda reader: READERS.update(dict.fromkeys(kinds, reader))


def read(text):
    """A printed number, and half a unit of its last digit."""
    digits, scale = text.lstrip("<>").replace("−", "-").replace(",", "").rstrip("%"), 0.01 if "%" in text else 1
    return float(digits) * scale, (1 if text[0] in "<>" else 0.5) * scale * 10.0 ** -len(digits.partition(".")[2])


def agrees(text, value, slack=1e-9):
    return abs(read(text)[0] - value) <= read(text)[1] + slack


def numbers(statement):
    """The numbers of the sentence itself, apart from those in names such as nDCG@10 and g3."""
    return re.findall(rf"(?<![\w@.]){NUMBER}", str(statement))


def lines(figure):
    """By system, the points of its curve."""
    return {t.name.split(" (")[0]: dict(zip(t.x, t.y, strict=True)) for t in figure.data if t.name}


def grid(body):
    """The cells of a sheet or a matrix as text."""
    if isinstance(body, Sheet):
        rows = [[cell.text for cell in row] for row in body.rows]
        return pd.DataFrame(rows, columns=[head.text for head in body.heads]).set_index(body.heads[0].text)
    return pd.DataFrame(body[0].texts, body[0].rows, body[0].column_notes or body[0].columns)


def parsed(texts):
    return {name: read(text)[0] for name, text in texts.items() if text not in ("–", "")}


def column(body, label):
    table = grid(body)
    return parsed(table[next(head for head in table if label.lower().startswith(head.lower().rstrip(" ↑↓")))])


def shown(body, label):
    """The value of each system, wherever this kind of card shows it."""
    if isinstance(body, list) and body[0].title:
        if label == "HEAD → HEAD":
            return parsed({one.title: one.texts[0][0] for one in body})
        counts = {one.title: np.array([[read(text)[0] for text in row] for row in one.texts]) for one in body}
        return {name: cells.trace() / cells.sum() for name, cells in counts.items()}
    if isinstance(body, Sheet | list):
        return column(body, label)
    first = body.data[0]
    if first.type == "bar" and first.orientation == "h":
        return dict(zip([text.strip() for text in body.layout.yaxis.ticktext], first.x, strict=True))
    if notes := [
        re.fullmatch(rf"(\w+) \(.*?({NUMBER})\)", trace.name) for trace in body.data if "(" in (trace.name or "")
    ]:
        return parsed({note[1]: note[2] for note in notes})
    if "last snapshot" in label:
        last = max(set.intersection(*map(set, lines(body).values())))
        assert "that all have" in label or all(max(points) == last for points in lines(body).values())
        return {name: points[last] for name, points in lines(body).items()}
    return {name: next(iter(points)) for name, points in lines(body).items()}


def leaks(study):
    """Whether the history holds rows of the truth, and that was not accepted."""
    return bool(len(study.history.merge(study.truth))) and not study.view.evaluation.settings.allow


@reads(base.Withheld)
def _(said, body, study):
    assert leaks(study)
    assert not isinstance(body, Sheet) or not any(cell.best or cell.mark for row in body.rows for cell in row)


@reads(verdict.Accepted)
def _(said, body, study):
    assert len(study.history.merge(study.truth)) and all(
        code in str(said) for code in study.view.evaluation.settings.allow
    )


def check_aside(statement, study, aside=None):
    """Only a system with under half the best precision, or that skips rows, is left out. The sentence says so."""
    aside, rows = statement.aside if aside is None else aside, predicted_rows(study)
    liked = study.truth[study.truth["rating"] >= 3]
    hits = {name: len(study.lists(name).merge(liked)) for name in study.runs}
    for name, why in aside.items():
        assert hits[name] < max(hits.values()) / 2 if "chance" in why else rows[name] < 0.99 * max(rows.values())
    assert ("leaving out" in str(statement)) == bool(aside)


@reads(scores.PlainScores)
def _(said, body, study):
    values = shown(body, said.label)
    assert all(agrees(text, values[name]) and f"{text} for {name}" in str(said) for name, text in said.quoted.items())


@reads(scores.Tied)
def _(said, body, study):
    values = shown(body, said.label)
    assert len(values) > 1 and all(agrees(said.value, value) for value in values.values())


@reads(scores.Leads)
def _(said, body, study):
    values, text = shown(body, said.label), said.quoted[said.best[0]]
    assert all(
        agrees(own, values[name]) and own in str(said) and name in str(said) for name, own in said.quoted.items()
    )
    assert all(agrees(text, values[name]) for name in said.best)
    for name in values.keys() - {*said.best, *said.aside}:
        assert (read(text)[0] - values[name]) * (-1 if "lowest" in str(said) else 1) > 0
        # A share under 10% is printed with one more decimal.
        assert not agrees(text, values[name], slack=-1e-9) or (text == "10%" and values[name] < 0.0995)
    check_aside(said, study)


def predicted_rows(study):
    return {name: int(rows["user"].isin(study.users).sum()) for name, rows in study.predictions.items()}


@reads(scores.NoFairWinner)
def _(said, body, study):
    rows = predicted_rows(study)
    assert rows[said.system] < 0.99 * max(rows.values())


@reads(scores.RowsDiffer)
def _(said, body, study):
    rows = predicted_rows(study)
    assert said.skipped.of == max(rows.values())
    most = said.skipped.of
    assert said.skipped.rows == {name: most - count for name, count in rows.items() if count < most}


@reads(scores.Wins)
def _(said, body, study):
    wins = []
    for head, texts in grid(body).items():
        of_ratings = head.startswith(("RMSE", "MAE", "Kendall", "Spearman"))
        of_lists = not of_ratings and not head.startswith(("nDCG", "Recall", "Precision", "MRR", "Serendipity"))
        aside = [name for name, why in said.aside.items() if (of_lists if "chance" in why else of_ratings)]
        values = pd.Series(parsed(texts)) * (1 if head[-1] == "↑" else -1)
        values = values[~values.index.isin(aside) | (values < values.drop(aside, errors="ignore").max())]
        if head[-1] in "↑↓" and values.nunique() > 1:
            claimed = set(said.winners[head[:-2]])
            assert claimed == set(values.index[values == values.max()])
            wins.append(claimed)
    everywhere = set.intersection(*wins)
    assert len(wins) == len(said.winners) and ("every metric" in str(said)) == bool(everywhere)
    assert all(name in str(said) for name in everywhere)
    check_aside(said, study)


@reads(scores.Front)
def _(said, body, study):
    titles = body.layout.xaxis.title.text, body.layout.yaxis.title.text
    signs = np.array([1 if title.endswith("↑") else -1 for title in titles])
    units = np.array([2 * read(text)[1] for text in next(iter(said.points.values()))])
    points = {name: np.round(np.array(*own.items()) / units) * signs for name, own in lines(body).items()}
    points = {name: point for name, point in points.items() if name not in said.aside}
    front = {n for n, p in points.items() if not any((o >= p).all() and (o > p).any() for o in points.values())}
    assert set(said.points) == front and all(name in str(said) for name in (*[*said.points][:1], [*said.points][-1]))
    assert ("No trade-off" in str(said)) == (len({tuple(points[name]) for name in front}) == 1)
    assert points[next(iter(said.points))][1] == max(point[1] for point in points.values())
    check_aside(said, study)


def ahead_at(body, sign, aside):
    """At each x, who is on top at the four digits of the chart's tooltip."""
    table = pd.DataFrame(lines(body)).drop(columns=list(aside)).dropna()
    table = table.map(lambda y: float(f"{y:.4g}")) * (sign or 1)
    return {x: set(row.index[row == row.max()]) for x, row in table.iterrows()}


def recall_by_k(study):
    """At every k that a system's lists reach, from the raw rows."""
    liked = study.truth[(study.truth["rating"] >= 3) & study.truth["user"].isin(study.users)]
    liked = liked.assign(worth=1 / liked.groupby("user")["item"].transform("size") / liked["user"].nunique())
    by_rank = {name: run.merge(liked, how="left").groupby("rank")["worth"].sum() for name, run in study.runs.items()}
    return pd.DataFrame(by_rank).cumsum()


def check_places(said, body, study):
    """The sentence names the places that were compared and no others. For recall, it holds at each k that it names."""
    compared = list(ahead_at(body, 1, getattr(said, "aside", ())))
    named = re.search(r"tried \((.*?)\)", str(said))[1] if len(compared) > 1 else said.places[0]
    if spread := re.fullmatch(r"(\d+) from (\S+) to (\S+)", named):
        assert int(spread[1]) == len(compared) and agrees(spread[2], compared[0]) and agrees(spread[3], compared[-1])
        return
    assert all(agrees(text, x) for text, x in zip(re.split(", | and ", named), compared, strict=True))
    if (said.label, said.along) == ("recall", "k"):
        table = recall_by_k(study).drop(columns=list(getattr(said, "aside", ()))).loc[compared]
        assert table.notna().all(axis=None), "a line goes on past the end of its lists"
        assert all((table[name] >= table.max(axis=1) * (1 - 1e-3)).all() for name in said.systems)


@reads(curves.StaysAhead)
def _(said, body, study):
    check_places(said, body, study)
    ahead = ahead_at(body, said.sign, said.aside).values()
    assert set(said.systems) == set.intersection(*ahead)
    assert "share" in str(said) or all(len(names) == 1 for names in ahead)
    check_aside(said, study)


@reads(curves.Crosses)
def _(said, body, study):
    ahead = ahead_at(body, said.sign, said.aside)
    assert not set.intersection(*ahead.values()) and len({frozenset(names) for names in said.ahead.values()}) == 2
    for text, names in said.ahead.items():
        assert set(names) == ahead[min(ahead, key=lambda x: abs(x - read(text)[0]))]


@reads(curves.SameCurves)
def _(said, body, study):
    check_places(said, body, study)
    first, *others = pd.DataFrame(lines(body))[list(said.systems)].dropna().to_numpy().T
    assert others and all(other == pytest.approx(first, rel=1e-3) for other in others)


def common_ratings(study, system, points):
    """Those of the points whose true rating has 30 predicted rows or more; all of them if none has."""
    rows = study.truth.merge(study.predictions[system]).query("user in @study.users")["rating"].value_counts()
    return {rating: y for rating, y in points.items() if rows[rating] >= 30} or points


@reads(curves.Course)
def _(said, body, study):
    points = lines(body)[said.system]
    points = sorted((common_ratings(study, said.system, points) if "true rating" in said.along else points).items())
    for texts, point in ((said.first, points[0]), (said.last, points[-1])):
        assert all(map(agrees, texts, point))


@reads(curves.LargestError)
def _(said, body, study):
    points = common_ratings(study, said.system, lines(body)[said.system])
    assert ("30 rows or more" in str(said)) == (points != lines(body)[said.system])
    assert agrees(said.error, max(points.values()))
    assert set(said.ratings) == {rating for rating, error in points.items() if agrees(said.error, error)}


@reads(curves.Recovery)
def _(said, body, study):
    # These studies have one list before the change of taste.
    dropped = {name: own for name, own in lines(body).items() if own.get(1, 1) < 0.75 * own.get(0, 0)}
    assert set(dropped) == {*said.back_at, *said.aside}
    check_aside(said, study)
    for name, step in said.back_at.items():
        assert step == next((x for x, y in dropped[name].items() if x > 0 and y >= dropped[name][0]), None)


def outcomes_of(study, spec, system, other, evaluation=None):
    """Two systems' outcomes. Cold skips rows, so the predictor that is set against it must too."""
    if "predictions" in spec.needs and "cold" in (system, other):
        evaluation = study.on_shared_rows
    return (evaluation or study.view.evaluation).outcomes(spec, [system, other])


def paired(study, spec, system, other, evaluation=None, users=slice(None)):
    """The per-user differences, signed so that more is better; None if the metric is no mean over users."""
    outcomes = outcomes_of(study, spec, system, other, evaluation)
    if not isinstance(outcomes[system], Mean):
        return None
    gaps = (outcomes[system].per_user - outcomes[other].per_user)[users] * (spec.sign or 1)
    return gaps[~np.isnan(gaps)].round(11)


def check_comparison(one, study, **where):
    """A clear difference must be significant under SciPy, and point the way that it is said to."""
    gaps = paired(study, one.spec, one.system, one.baseline, **where)
    if gaps is None or len(gaps) < 2:
        assert one.difference.test in (None, "delta")
        return
    ranked = one.difference.test == "wilcoxon"
    p = 1 if not gaps.any() else stats.wilcoxon(gaps).pvalue if ranked else stats.ttest_1samp(gaps, 0).pvalue
    most = min(1, p * one.family) if one.corrected else p
    assert p * (1 - 1e-6) - 1e-12 <= one.p_adjusted <= max(most, one.corrected) * (1 + 1e-6) + 1e-12
    if one.status in ("better", "worse", "higher", "lower"):
        way = 1 if one.status in ("better", "higher") else -1
        ranks = stats.rankdata(np.abs(gaps[gaps != 0])) * np.sign(gaps[gaps != 0])
        assert p < one.alpha and gaps.mean() * way > 0 and (not ranked or ranks.sum() * way > 0)


@reads(differences.AgainstBaseline)
def _(said, body, study):
    names = [text.strip() for text in body.layout.yaxis.ticktext]
    winners = [name for name, note in zip(names, body.layout.annotations, strict=True) if "▲" in note.text]
    if said.comparisons[0].spec.sign and not re.search("untested|No fair", str(said)):
        assert set(re.findall(r"\w+", str(said).split(" clearly")[0])) - {"and"} == set(winners or ["Nothing"])
    for one in said.comparisons:
        check_comparison(one, study)


@reads(differences.ClearDifferences)
def _(said, body, study):
    clear = sum(text[-1:] in ("▲", "▼", "*") for row in body[0].texts for text in row) / 2
    assert clear == int([*numbers(said), 0][0])


@reads(differences.Method)
def _(said, body, study):
    config, text = study.view.test_config, str(said)
    tested = grid(body)[grid(body)["Adjusted p"] != "–"].index.str.rstrip(" ↑↓")
    means = [label for label in tested if label != "RMSE"]
    assert ("delta-method" in text) == ("RMSE" in tested) and "Gini" not in text.split("Not tested")[0]
    assert ("paired t-test" in text, "Wilcoxon" in text) == (
        bool(means) and config.test == "t",
        bool(means) and config.test != "t",
    )
    assert ("Holm" in text) == (config.correction == "holm" and tested.duplicated().any())


@reads(differences.Detectable)
def _(said, body, study):
    one = said.comparison
    if (gaps := paired(study, one.spec, one.system, one.baseline)) is not None:
        users, size = numbers(said)[:2]
        assert int(users) == len(gaps) and agrees(
            size, stats.t.ppf([0.975, 0.8], len(gaps) - 1).sum() * stats.sem(gaps)
        )


@reads(differences.UserSplit, differences.UserTies)
def _(said, body, study):
    one = said.comparison
    ours, theirs = (own.per_user for own in outcomes_of(study, one.spec, one.system, one.baseline).values())
    gaps = ((ours - theirs) * (one.spec.sign or 1))[~np.isnan(ours - theirs)].round(11)
    shares = [(gaps == 0).mean()] if isinstance(said, differences.UserTies) else [(gaps > 0).mean(), (gaps < 0).mean()]
    assert all(agrees(text, share) for text, share in zip(numbers(said), shares, strict=True))


def by_group(body):
    """By system, its score and number of users in each group."""
    names = [text.split("<br>")[0] for text in body.layout.xaxis.ticktext]
    return {
        t.name: {names[round(x)]: (y, n) for x, y, n in zip(t.x, t.y, t.customdata, strict=True)}
        for t in body.data
        if t.name
    }


def plan_users(study, plan):
    ids = np.array(study.view.evaluation.metadata.users["user"].to_pylist(), int)
    return ids < 50 if plan == "free" else (ids >= 50) & (ids < 115)


@reads(differences.GroupWinners)
def _(said, body, study):
    for system, groups in said.winners.items():
        for group in groups:
            gaps = paired(study, study.view.metric, system, said.leader, users=plan_users(study, group))
            assert by_group(body)[system][group][1] >= 20
            assert gaps is None or (gaps.mean() > 0 and stats.ttest_1samp(gaps, 0).pvalue < 0.05)


@reads(differences.GroupRange)
def _(said, body, study):
    large = {group: value for group, (value, users) in by_group(body)[said.leader].items() if users >= 20}
    assert bool(said.ends) == (len(large) > 1)
    if said.ends:
        assert agrees(next(iter(said.ends)), min(large.values())) and agrees([*said.ends][-1], max(large.values()))
        assert all(agrees(text, large[group]) for text, groups in said.ends.items() for group in groups)


def slots_per_item(study, system):
    return study.lists(system)["item"].value_counts()


@reads(catalog.Concentration)
def _(said, body, study):
    for (system, few), text in zip(said.few.items(), numbers(said)[::2], strict=True):
        counts = slots_per_item(study, system)
        needed = (5 * counts.cumsum() < 4 * counts.sum()).sum() + 1
        assert agrees(text, needed / len(study.items))
        assert min(x for x, y in lines(body)[system].items() if y >= 0.8 - 1e-9) == pytest.approx(few)


@reads(catalog.HeadTier)
def _(said, body, study):
    items, of_catalog, of_history = numbers(said)
    assert body.data[0].name == f"HEAD: {items} items" and agrees(of_catalog, int(items) / len(study.items))
    assert agrees(of_history, study.history["item"].value_counts(normalize=True).iloc[: int(items)].sum())


@reads(catalog.TopTenth)
def _(said, body, study):
    popularity, listed = study.history["item"].value_counts(), study.lists(said.system)["item"]
    edge = popularity.iloc[len(study.items) // 10 - 1]
    least, most = (listed.isin(popularity.index[flags]).mean() for flags in (popularity > edge, popularity >= edge))
    assert least - 0.005 <= read(numbers(said)[0])[0] <= most + 0.005


def genre_shares(study, system):
    lists = study.lists(system).merge(study.items)
    return pd.crosstab(lists["user"], lists["categories"], normalize="index").mean()


@reads(catalog.Departure)
def _(said, body, study):
    usual = study.items["categories"].value_counts(normalize=True)
    gaps = {
        name: genre_shares(study, name).sub(usual, fill_value=0).abs()
        for name in grid(body).index.intersection(list(study.runs))
    }
    for system, value, *_ in said.furthest:
        assert gaps[system][value] == pytest.approx(gaps[system].max())
        assert f"{grid(body).loc[system, value]} " in str(said) and grid(body).loc["Catalogue", value] in str(said)
    assert gaps[said.furthest[-1][0]].max() >= max(own.max() for own in gaps.values()) - 0.01


@reads(catalog.MeetsTarget)
def _(said, body, study):
    printed = parsed(dict(text.split(": ") for text in body.data[0].hovertext))
    assert read(said.target)[0] == pytest.approx(body.layout.shapes[-1].x0)
    assert set(said.reached) == {name for name, share in printed.items() if share >= read(said.target)[0]}


@reads(catalog.MostListed)
def _(said, body, study):
    counts = slots_per_item(study, said.system)
    assert set(said.items) == {f"item {item}" for item in counts.index[counts == counts.max()]}
    assert agrees(numbers(said)[-1], counts.max() / len(study.users))


@reads(catalog.NeverListed)
def _(said, body, study):
    assert said.items == len(study.items) - len(slots_per_item(study, said.system))


@reads(catalog.Blocked)
def _(said, body, study):
    blocked, everyone = (
        study.items.loc[study.items["blocked"], "item"],
        len(study.users) == study.truth["user"].nunique(),
    )

    def slots(runs):
        rows = {name: run[(run["rank"] <= said.k) & run["item"].isin(blocked)] for name, run in runs.items()}
        return pd.Series({name: (own["user"].isin(study.users) | everyone).sum() for name, own in rows.items()})

    latest, ever = slots(study.runs), slots(study.snapshots)
    assert {*said.inside, *said.outside} == set(latest.index[latest > 0])
    assert said.earlier == (ever - latest)[ever > latest].to_dict()
    assert ("No list holds" in str(said)) == said.clear == (len(blocked) > 0 and not ever.any())
    if latest.any():
        assert latest[re.match(r"\w+", str(said))[0]] == latest.max()
        assert all(name in str(said).partition("; ")[2] for name in ever.index[(ever > 0) & (latest == 0)])
    elif ever.any():
        assert f"hold {ever.sum():,} blocked" in str(said)


@reads(catalog.FoundForUser)
def _(said, body, study):
    own = study.truth[(study.truth["user"] == int(said.user)) & (study.truth["rating"] >= 3)]
    listed = pd.concat(study.runs.values()).query(f"rank <= {study.view.k}")
    assert (said.liked, said.found) == (len(own), own.merge(listed)["item"].nunique())


@reads(example_users.TypicalUser)
def _(said, body, study):
    values = pd.Series(study.view.evaluation.outcomes(said.spec, [said.system])[said.system].per_user).dropna()
    if "score above 0" in str(said):
        assert agrees(numbers(said)[0], (values > 0).mean())
        values = values[values > 0]
    assert (values < values[said.user]).mean() <= 0.5 >= (values > values[said.user]).mean()


@reads(example_users.ExtremeUser)
def _(said, body, study):
    outcomes = outcomes_of(study, said.spec, said.system, said.rival)
    ours, theirs = (pd.Series(outcomes[name].per_user) for name in (said.system, said.rival))
    lead = ((ours - theirs) * (said.spec.sign or 1) * (1 if "biggest win" in str(said) else -1)).dropna()
    assert lead[said.user] == lead.max() > 0
    among, own, other = numbers(str(said).split(" among ")[1])[:3]
    assert read(among)[0] == len(lead) and agrees(own, ours[said.user]) and agrees(other, theirs[said.user])


@reads(matrices.ClosestPair)
def _(said, body, study):
    cells = parsed(grid(body).stack())
    largest = {frozenset(cell) for cell, value in cells.items() if value == max(cells.values())}
    assert read(said.value)[0] == max(cells.values()) and set(map(frozenset, said.pairs)) == largest


@reads(matrices.TierMoves)
def _(said, body, study):
    cells = parsed(grid(body).stack())
    most = max(map(abs, cells.values()))
    assert said.points == {(a, b[2:]): value for (a, b), value in cells.items() if most and abs(value) == most}
    assert ("alike" in str(said)) == (most == 0)


@reads(matrices.NothingToCompare)
def _(said, body, study):
    rows = [row for one in body for row in (one.texts[:1] if one.title else one.texts)]
    assert all(text == "–" for row in rows for text in row)


@reads(conventions.ScoreRange)
def _(said, body, study):
    table = grid(body)
    row = (
        table.loc[said.system]
        if said.system in table.index
        else table.T[next(h for h in table.index if said.label.lower() in h.lower())]
    )
    assert (read(said.low)[0], read(said.high)[0]) == (min(parsed(row).values()), max(parsed(row).values()))


@reads(conventions.OrderByTool)
def _(said, body, study):
    table = {tool: parsed(texts) for tool, texts in grid(body).items()}
    usual = table["Recscope"]
    for tool, own in table.items():
        swaps = {(a, b) for a in own for b in own if own[a] > own[b] and usual[a] < usual[b]}
        assert set(said.swaps.get(tool, ())) == swaps


@reads(conventions.LargestRule)
def _(said, body, study):
    table = grid(body)
    changes = {rule: change for rule, change in parsed(table["Change"][table["Change"] != "none"]).items() if change}
    (first, unit), last = read(table["Score"].iloc[0]), read(table["Score"].iloc[-1])[0]
    assert ("same score" in str(said)) == (first == last)
    assert set(said.rules) == {
        rule for rule, change in changes.items() if abs(change) == max(map(abs, changes.values()))
    }
    if "of the gap" in str(said):
        share = changes[said.rules[0]] / (last - first)
        assert agrees(re.search(rf"({NUMBER}) of the gap", str(said))[1], share, 3 * unit / abs(last - first))


@reads(online.ReadsOn)
def _(said, body, study):
    fitted = list(lines(body)["fitted"].values())
    assert agrees(numbers(said)[0], fitted[1] / fitted[0])


@reads(online.Preferred)
def _(said, body, study):
    row = grid(body).iloc[0]
    wins, _, losses = row["Wins / ties / losses"].split(" / ")
    assert ("No clear winner" in str(said)) == (row["Winner"] == "no clear winner")
    if "prefer" in str(said):
        ahead = row.name if read(wins) > read(losses) else row["Against"]
        assert (
            str(said).startswith(f"Users prefer {ahead} ")
            and numbers(said)[:2] == sorted([wins, losses], key=read)[::-1]
        )


@reads(online.PreferenceSoFar)
def _(said, body, study):
    assert agrees(numbers(said)[-1], list(lines(body)[said.system].values())[-1])


@reads(online.UsersNeeded)
def _(said, body, study):
    needs = grid(body).iloc[0, :2].tolist()
    assert numbers(said) == ([] if "–" in needs else needs)


def values_of(study, spec, evaluation=None):
    found = (evaluation or study.view.evaluation).scores(spec, study.view.systems)
    return {name: score.value for name, score in found.items() if score.value is not None}


def check_headline(said, study, evaluation=None):
    values = {
        n: v * (said.spec.sign or 1)
        for n, v in values_of(study, said.spec, evaluation).items()
        if n not in said.passed_over
    }
    assert values[said.leader] == max(values.values())
    if said.clear:
        assert sorted(values.values())[-2] < values[said.leader]
        assert len(said.against) == len(values) - 1
        assert all(one.status == "better" or one.difference.users is None for one in said.against)
    for one in said.against:
        check_comparison(one, study, evaluation=evaluation)


@reads(verdict.Headline)
def _(said, body, study):
    check_headline(said.standing, study)
    check_aside(said, study, said.standing.passed_over)
    assert ("leads" in str(said)) == said.standing.clear


@reads(verdict.Lead)
def _(said, body, study):
    values, text = values_of(study, study.view.metric), re.sub("[\u2068\u2069]", "", str(said))
    leader, score = re.match(rf"(\w+) scores ({NUMBER})", text).groups()
    assert agrees(score, values[leader])
    for share, way, name, own in re.findall(
        rf"({NUMBER}) (more|less) than (?:the baseline )?(\w+) at ({NUMBER})", text
    ):
        assert own != score and agrees(own, values[name]) and (values[leader] > values[name]) == (way == "more")
        assert agrees(share, abs(values[leader] / values[name] - 1), 5e-5)


@reads(verdict.OwnInterval)
def _(said, body, study):
    outcome = study.view.evaluation.outcomes(study.view.metric, study.view.systems[:1])[study.view.systems[0]]
    if isinstance(outcome, Mean):
        ends = stats.ttest_1samp(outcome.per_user[~np.isnan(outcome.per_user)], 0).confidence_interval()
        assert agrees(numbers(said)[2], ends.high)


@reads(verdict.Certainty)
def _(said, body, study):
    text, tested = str(said), [one for one in said.standing.against if one.status != "untested"]
    assert ("more than chance" in text) == (said.standing.clear and bool(tested))
    assert ("corrected" in text) == (len(tested) > 1 and study.view.test_config.correction != "none")


@reads(verdict.Costs)
def _(said, body, study):
    names = {
        "Accuracy": f"ndcg@{study.view.k}",
        "Coverage": "catalog_coverage",
        "Novelty": "self_information",
        "Variety": "ild",
    }
    leader = study.view.lead().leader
    for word in said.measured:
        values = values_of(study, study.view.spec(names[word]))
        behind = [name for name in said.rivals if values.get(leader, 0) < 0.95 * values.get(name, 0)]
        assert (word in said.losses) == (said.rivals[0] in behind) and (said.losses or not behind)
        assert said.losses.get(word) in (None, (values[leader], values.get(said.rivals[0])))
    assert ("Nothing notable" in str(said)) == (not said.losses)


@reads(verdict.RestsOn)
def _(said, body, study):
    evaluation = study.view.evaluation
    for choice, other in said.tried.items():
        changes = {"missing": "skip"} if "no list" in choice else {}
        changes |= {"threshold": float(choice.split()[-1])} if "counting ratings" in choice else {}
        if "skips a row" not in choice:
            check_headline(other, study, evaluation.under(replace(evaluation.settings, **changes)))
        same = (other.clear and other.leader) == (said.standing.clear and said.standing.leader)
        assert (choice in [*re.split("The verdict holds|stays ahead|still no winner", str(said)), ""][1]) == same
