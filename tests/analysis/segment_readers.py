"""Readers for the statements about segments and groups of items. They work from the study's raw rows."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import stats

from dashboard.cards import catalog, segments
from dashboard.cards.card import Card
from metrics.analysis.conditions import narrowed
from metrics.analysis.found_segments import Found
from metrics.analysis.statements import segments as said_of
from metrics.analysis.statements.catalog import Underlisted
from metrics.errors import Unavailable
from tests.analysis.readers import agrees, grid, numbers, read, reads

FREE = 50  # the users below this have the free plan


def segment_cards(study, seed):
    if len(study.users) < 120:
        return
    view, first = replace(study.view, metric=study.view.spec("precision")), study.view.systems[0]
    free = replace(view, evaluation=narrowed(view.evaluation, ["plan: free"]))
    yield from (segments.against_rest(free), segments.profile(free), segments.liked_and_got(free, first))
    yield catalog.parity(view, "categories", first)
    with suppress(Unavailable):
        yield segments.group_gaps(view, "plan")
    for system in view.systems:
        yield (card := segments.found(view, system))
        yield from (Card(one, "", card.body) for one in card.statement.found)


def liked(study):
    return study.truth[study.truth["rating"] >= 3]


def precision(study, system):
    """By user, for those who like anything."""
    hits = study.lists(system).merge(liked(study))["user"].value_counts()
    return hits.reindex(liked(study)["user"].unique(), fill_value=0) / study.view.k


def meeting(study, users, conditions):
    """Flag those of the users who meet conditions on the plan or the history's length; None for any other."""
    plan = np.select([users < FREE, users < 115], ["free", "paid"], "trial")
    length, flags = study.history["user"].value_counts()[users].to_numpy(), np.ones(len(users), bool)
    for text in conditions:
        if text.startswith("plan: "):
            flags &= plan == text[6:]
        elif text.startswith("History length "):
            sign, bound = text.split()[2:]
            flags &= {"==": np.equal, "<=": np.less_equal, ">": np.greater}[sign](length, int(bound))
        else:
            return None
    return flags


@reads(said_of.AgainstRest)
def _(said, body, study):
    for system in grid(body).index:
        own = precision(study, system)
        inside, outside = own[own.index < FREE], own[own.index >= FREE]
        quoted = numbers(said)[:2]
        assert not str(said).startswith(f"{system} ") or all(map(agrees, quoted, (inside.mean(), outside.mean())))
        assert abs(inside.mean() - outside.mean()) <= abs(read(quoted[0])[0] - read(quoted[1])[0]) + 0.002
        p = stats.ttest_ind(inside, outside, equal_var=False).pvalue if own.std() else 1
        assert p < 0.05 if system in str(said).partition("clear for")[2] else p > 0.05 / len(grid(body))


@reads(said_of.GroupGaps)
def _(said, body, study):
    for system, (group, _) in said.worst.items():
        own = precision(study, system)
        flags = meeting(study, own.index, [f"plan: {group}"])
        assert flags.sum() >= 20 and own[flags].mean() <= own[~flags].mean()
        if system in str(said).partition("a clear gap:")[0] and "no system" not in str(said):
            assert stats.ttest_ind(own[flags], own[~flags], equal_var=False).pvalue < 0.05
        if f"gap: {system} scores" in str(said):
            assert all(map(agrees, numbers(said), (own[flags].mean(), own[~flags].mean())))


@reads(said_of.SetApart)
def _(said, body, study):
    # The plan defines the segment, and nothing else depends on it.
    assert str(said) == "No other fact clearly sets these users apart"
    assert not any(text.startswith("plan") for text in body.layout.yaxis.ticktext)


@reads(said_of.LikedAndGot)
def _(said, body, study):
    for at, rows in ((0, liked(study)), (2, study.lists(said.system))):
        counts = rows[rows["user"] < FREE]["item"].value_counts()
        shown = {int(row[at].text): row[at + 1].text for row in body.rows if row[at].text}
        assert all(agrees(text, counts[item] / FREE) for item, text in shown.items())
        assert counts[list(shown)].tolist() == counts.tolist()[: len(shown)]
    assert said.both == len({row[0].text for row in body.rows} & {row[2].text for row in body.rows} - {""})


@reads(said_of.FoundFirst)
def _(said, body, study):
    assert len(body.data) == len(said.found) and str(said).startswith("No segment") == (not said.found)


@reads(Found)
def _(said, body, study):
    own = precision(study, said.system)
    if (flags := meeting(study, own.index, said.conditions)) is not None:
        other = own[~flags] if said.kind == "weak" else precision(study, said.baseline)[flags]
        assert np.allclose(said.scores, (own[flags].mean(), other.mean()))
        assert (own[flags].mean() > other.mean()) == (said.kind == "wins") and f" {flags.sum()} " in str(said)


@reads(Underlisted)
def _(said, body, study):
    genre = study.items.set_index("item")["categories"]
    likes, lists = (rows["item"].map(genre).value_counts(True) for rows in (liked(study), study.lists(said.system)))
    gaps = lists.sub(likes, fill_value=0)
    assert gaps[said.group] == gaps.min() or np.isclose(gaps[said.group], gaps.min())
    assert all(map(agrees, numbers(said)[:2], (likes[said.group], lists.get(said.group, 0))))
    assert read(numbers(said)[0])[0] > read(numbers(said)[1])[0]
