"""A reader for each scene of the story, who checks its sentence, figure and chart against the raw rows."""

import re

import numpy as np
import pandas as pd

from metrics.analysis import story
from metrics.analysis.verdict import rests_on
from tests.analysis.readers import agrees, check_headline, numbers, read, reads, values_of

JARGON = r"\bp [=<]|t-test|Holm|Wilcoxon|\bbits\b|\bslots?\b|Pareto|interval|@|\bnan\b"


def hits(study, system):
    """For each user who liked something, how many such items the system lists."""
    liked = study.truth[(study.truth["rating"] >= 3) & study.truth["user"].isin(study.users)]
    found = liked.merge(study.lists(system), on=["user", "item"]).groupby("user").size()
    return found.reindex(liked["user"].unique(), fill_value=0)


def plain(screen, study):
    """The words that the room sees. They hold no jargon, and no system at chance level but as a last rival."""
    text = re.sub("[\u2068\u2069]", "", " ".join([screen.heading, *screen.figure, screen.note]))
    assert not re.search(JARGON, text)
    assert "random" not in text or "random" not in study.view.focus.aside or len(study.view.systems) == 2
    return text


def check_squares(screen, counts):
    assert [np.nansum(np.array(trace.z, float)) for trace in screen.body.data] == list(counts.of.values())
    assert all(np.isfinite(np.array(trace.z, float)).sum() == counts.whole for trace in screen.body.data)


def check_reach(screen, study, counts):
    for system, count in counts.of.items():
        assert abs(count - counts.whole * (hits(study, system) > 0).mean()) <= 0.5 + 1e-9
    assert screen.figure[0] == f"{counts.first[1]} in {counts.whole:,}"
    check_squares(screen, counts)


@reads(story.ComesFirst)
def _(said, screen, study):
    text, others = plain(screen, study), rests_on(study.view)
    check_headline(said.standing, study)
    assert ("comes first" in text) == (said.standing.clear and bool(said.standing.spec.sign))
    lost = [not one.clear or one.leader != said.standing.leader for one in (others.tried.values() if others else ())]
    assert ("fragile" in text) == (said.standing.clear and bool(lost) and np.mean(lost) >= 0.5)
    if said.reached:
        check_reach(screen, study, said.reached)
        assert not said.standing.clear or said.reached.first[1] == max(said.reached.of.values())
    else:
        assert agrees(screen.figure[0], values_of(study, study.view.metric)[said.standing.leader])


@reads(story.HowSure)
def _(said, screen, study):
    text, tried = plain(screen, study), said.others.tried.values() if said.others else ()
    assert ("more than luck" in text or "narrow" in text) == said.standing.clear
    kept = sum(one.clear and one.leader == said.standing.leader for one in tried)
    if tried and said.standing.clear:
        assert screen.figure[0] == f"{kept if 'same winner' in text else len(tried) - kept} of {len(tried)}"
    assert all(one.system == said.standing.leader for one in said.gaps.values())
    assert (screen.body.data[0].marker.symbol == "circle") == said.standing.clear


@reads(story.LeftOut)
def _(said, screen, study):
    users = hits(study, said.systems[0]).index.difference(study.runs[said.systems[0]]["user"])
    assert screen.figure[0] == str(len(users)) and "new user" not in plain(screen, study)
    assert all(not study.runs[name]["user"].isin(users).any() for name in said.systems)
    assert said.hits.of == {name: (hits(study, name)[users] > 0).sum() for name in said.hits.of}
    assert ("no clear lead" in plain(screen, study)) == bool(said.rest.against and not said.rest.clear)
    check_squares(screen, said.hits)


@reads(story.ServedWorst)
def _(said, screen, study):
    inside, outside = said.found.scores
    assert (outside - inside) * study.view.metric.sign > 0
    assert said.found.system in (study.view.lead().leader, "niche")
    if said.reached and said.found.conditions == ["plan: paid"]:
        served = hits(study, said.found.system) > 0
        own = served[(served.index >= 50) & (served.index < 115)]
        assert abs(said.reached.first[1] - said.reached.whole * own.mean()) <= 0.5 + 1e-9
        check_squares(screen, said.reached)
    plain(screen, study)


@reads(story.ServedBetter)
def _(said, screen, study):
    own = pd.DataFrame({name: hits(study, name) for name in said.hits})
    gap = own.iloc[:, 0] - own.iloc[:, 1:].sum(axis=1)
    user = int(study.view.evaluation.metadata.users["user"][said.user].as_py())
    assert own.loc[user].to_dict() == said.hits and gap[user] == gap[gap > 0].quantile(0.5, "higher")
    (count, _), (whole, _) = map(read, numbers(plain(screen, study))[:2])
    assert abs(count - whole * (gap > 0).mean()) <= 0.5 + 1e-9 and said.worse == (gap < 0).mean()
    assert {row.name: sum(tile.hit for tile in row.tiles) for row in screen.body if row.system} == said.hits


@reads(story.GivesUp)
def _(said, screen, study):
    text, (own, *theirs) = plain(screen, study), said.values.values()
    assert all(own < other for other in theirs)
    if said.cost == "Coverage":
        assert said.counts.of == {name: study.lists(name)["item"].nunique() for name in said.values}
        assert f"shows {said.counts.first[1]} of the {len(study.items)} items" in text
        check_squares(screen, said.counts)
    elif said.counts:
        check_reach(screen, study, said.counts)
    else:
        assert agrees(screen.figure[0].removesuffix(" less"), 1 - own / theirs[0])


@reads(story.WorthTrying)
def _(said, screen, study):
    after, today = screen.body.data[0].x
    assert after > today and agrees(screen.figure[0].removesuffix(" better"), after / today - 1)
    plain(screen, study)
