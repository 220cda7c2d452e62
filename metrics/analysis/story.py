"""The study told to a room: each thing as one plain sentence and one large figure, made from the standing.

Nothing here names a test or a p-value, or shows a system at chance level. The verdict has the method.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from metrics.analysis.comparing import Comparison
from metrics.analysis.found_segments import Found, find_segments
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.standing import Standing
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.verdict import Costs, RestsOn
from metrics.analysis.statements.what_if import Helps
from metrics.analysis.user_scores import per_user_values
from metrics.analysis.view import View
from metrics.analysis.wording import Write, agreeing, counted, inline, listed, named, percent, telling_apart
from metrics.errors import Unavailable

SHARES = ("ctr", "_rate", "_coverage", "_share")  # metrics whose names end so are told as percentages
AS_REQUESTS = {
    "find something that they like": "get something that was wanted",
    "that they went on to like": "that the user went on to choose",
    "what users like": "what was wanted",
    "users whom": "requests that",
}
SIDES = ("This group", "The others")
MOST_BARS = 6
NOTABLE_USERS = 0.01  # the share of users with no list that gets a screen


class Scene(Statement):
    """A sentence for a room, with one figure that backs it."""

    @property
    @abstractmethod
    def figure(self) -> tuple[str, str]:
        """The large figure, and the words that follow it."""


@dataclass(frozen=True)
class Counts:
    """How many of a whole each system reaches, the one that is spoken of first."""

    of: Mapping[str, int]
    whole: int

    @classmethod
    def in_round_numbers(cls, shares: Mapping[str, float]) -> Counts:
        """Out of 100; out of 1,000 where that is needed to tell the first two apart, or the first from none."""
        first, second, *_ = [*(round(100 * share) for share in shares.values()), None]
        whole = 100 if first != second and (first or 0) >= 5 else 1000
        return cls({name: round(whole * share) for name, share in shares.items()}, whole)

    @property
    def first(self) -> tuple[str, int]:
        return next(iter(self.of.items()))

    @property
    def against(self) -> str:
        """The second system's count, as the end of a sentence."""
        return "".join(f", against {count:,} with {named(name)}" for name, count in list(self.of.items())[1:2])


def worded(view: View, text: str) -> str:
    """Put a sentence of the story into the study's own words. A request likes nothing, and is not new."""
    if view.evaluation.metadata.units:
        for ours, theirs in AS_REQUESTS.items():
            text = text.replace(ours, theirs)
    return view.worded(text)


def reach(view: View, systems: Sequence[str]) -> Counts | None:
    """Count the users who get a hit from each system. None unless all of them have a hit rate."""
    rates = leaderboard(view.evaluation, [view.spec("hit_rate").at(view.metric.k or view.k)], systems)[0].values
    return Counts.in_round_numbers({name: rates[name] for name in systems}) if set(rates) == set(systems) else None


def contest(view: View, standing: Standing) -> list[str]:
    """The systems of a standing that are worth a room's time, the leader first."""
    rivals = [name for name in standing.ranked if name != standing.leader]
    return [standing.leader, *([name for name in rivals if name not in view.focus.aside] or rivals)]


@dataclass(frozen=True)
class ComesFirst(Scene):
    """Who is best. The figure is in users served where that agrees with the main metric, and else in that metric."""

    standing: Standing
    systems: Sequence[str]
    fragile: bool
    reached: Counts | None

    @property
    def values(self) -> dict[str, float]:
        return {name: self.standing.ranked[name] for name in self.systems[:MOST_BARS]}

    @property
    def write(self) -> Write:
        first, second, *_ = [*self.values.values()] * 2
        if self.standing.spec.metric.name.endswith(SHARES):
            shares = telling_apart([100 * first], 100 * first, 100 * second)
            return lambda value: f"{shares(100 * value)}%"
        return telling_apart([first], first, second)

    def __str__(self) -> str:
        standing, leader = self.standing, named(self.standing.leader)
        if len(self.systems) == 1:
            return f"Only {leader} has a score, so nothing is compared"
        if standing.level:
            return f"There is no clear winner between {listed([*map(named, (standing.leader, *standing.level))], 3)}"
        if not standing.spec.sign:
            return f"{leader} has the highest score, which is neither good nor bad"
        return f"{leader} comes first" + ", but its lead is fragile" * self.fragile

    @property
    def figure(self) -> tuple[str, str]:
        leader, *others = self.systems
        if self.reached:
            words = f"users find something that they like with {named(leader)}{self.reached.against}"
            return f"{self.reached.first[1]} in {self.reached.whole:,}", words
        beside = "".join(f", against {self.write(self.values[name])} for {named(name)}" for name in others[:1])
        better = {1: ". Higher is better", -1: ". Lower is better", 0: ""}[self.standing.spec.sign]
        return self.write(self.values[leader]), f"is the score of {named(leader)}{beside}{better}"


def comes_first(view: View, standing: Standing, fragile: bool) -> ComesFirst:
    """Tell who is best on the main metric."""
    systems, spec, reached = contest(view, standing), standing.spec, None
    if spec.sign > 0 and spec.k and {"run", "truth"} <= set(spec.needs):
        reached = reach(view, list(dict.fromkeys([*systems[:2], *{view.baseline} & set(systems)])))
        first, *others = reached.of.values() if reached else [0]
        reached = reached if first and (standing.level or first > max(others, default=0)) else None
    return ComesFirst(standing, systems, fragile, reached)


@dataclass(frozen=True)
class HowSure(Scene):
    """Whether the lead is more than luck, and whether it outlasts other ways of scoring."""

    standing: Standing
    others: RestsOn | None

    @property
    def gaps(self) -> dict[str, Comparison]:
        """The leader against its closest rival, as scored and under each other choice."""
        leader, found = self.standing.leader, {}
        for choice, one in {"as scored": self.standing, **((self.others and self.others.tried) or {})}.items():
            if one.leader == leader:
                found[choice] = one.obstacle or one.against[0]
            elif test := next((test for test in one.against if test.baseline == leader), None):
                found[choice] = test.reversed()
        return found

    def __str__(self) -> str:
        leader, doubt = named(self.standing.leader), self.standing.obstacle
        if doubt and doubt.status == "unclear":
            return f"The gap between {leader} and {named(doubt.baseline)} could be luck"
        if doubt:
            return f"The data do not show that {leader} is better than {named(doubt.baseline)}"
        if self.others and self.others.fragile:
            return f"The lead of {leader} is narrow, and depends on how we count"
        return f"The lead of {leader} is more than luck"

    @property
    def figure(self) -> tuple[str, str]:
        if not (self.others and self.others.tried):
            return f"{self.standing.users:,}", "users were compared"
        tried, changed = len(self.others.tried), len(self.others.overturning)
        if not self.standing.clear:
            return f"{changed} of {tried}", "other reasonable ways of counting give a clear winner"
        if self.others.fragile:
            return f"{changed} of {tried}", "other reasonable ways of counting leave it with no clear lead"
        return f"{tried - changed} of {tried}", "other reasonable ways of counting give the same winner"


@dataclass(frozen=True)
class LeftOut(Scene):
    """The users to whom some systems give no list, and what becomes of the verdict without them."""

    systems: Sequence[str]
    new: bool  # whether none of those users has a history
    hits: Counts  # of those users, with the leader and with one of `systems`
    standing: Standing
    rest: Standing | None  # among the other users

    def __str__(self) -> str:
        who = counted(self.hits.whole, "new user" if self.new else "user")
        return f"{agreeing([*map(named, self.systems)], 'gives', 'give')} {who} nothing"

    @property
    def figure(self) -> tuple[str, str]:
        words = f"of {counted(self.standing.users, 'user')} get no list"
        if self.rest and self.rest.against:
            leader = named(self.rest.leader)
            same = self.standing.clear and self.rest.leader == self.standing.leader
            words += ". Without them " + (
                f"{leader} {'still ' * same}leads" if self.rest.clear else "there is no clear lead"
            )
        return f"{self.hits.whole:,}", words


def left_out(view: View, standing: Standing) -> LeftOut:
    """Tell of the users whom the leader gives no list, or else its closest rival that leaves some out."""
    systems = [name for name in contest(view, standing) if name in view.systems_with("run")]
    listed_for, hit = (
        per_user_values(view.evaluation, view.spec(text), systems) for text in ("user_coverage", "hit_rate")
    )
    scored = np.isfinite(list(hit.values())).any(axis=0)
    missed = {name: own for name in systems if (own := scored & (listed_for[name] == 0)).any()}
    if not missed or (users := next(iter(missed.values()))).sum() < NOTABLE_USERS * scored.sum():
        raise Unavailable("every system has a list for nearly every user")
    alike = [name for name, own in missed.items() if own[users].all()]
    shown = [*[name for name in systems if name not in alike][:1], alike[0]]
    hits = Counts({name: round(np.nansum(hit[name][users])) for name in shown}, int(users.sum()))
    facts, rest = view.evaluation.metadata.users, None
    with suppress(Unavailable):
        rest = replace(view, evaluation=view.evaluation.within(~users), checked=view.evaluation).lead()
    new = (
        not view.evaluation.metadata.units
        and "history" in facts.column_names
        and not facts["history"].to_numpy()[users].any()
    )
    return LeftOut(alike, new, hits, standing, rest)


@dataclass(frozen=True)
class ServedWorst(Scene):
    """The group of users that the search found the leader to serve worst."""

    found: Found

    @property
    def reached(self) -> Counts | None:
        """The users who get a hit, in the group and outside it, if those tell the same as the main metric."""
        rates = self.found.scores if self.found.spec.metric.name == "hit_rate" else self.found.hit_rates
        counts = Counts.in_round_numbers(dict(zip(SIDES, rates, strict=True))) if rates else None
        return counts if counts and counts.first[1] < counts.of[SIDES[1]] else None

    def __str__(self) -> str:
        noun, whose = self.found.who
        return f"{named(self.found.system)} does worse for {noun}s {whose}: {percent(self.found.share)} of all"

    @property
    def figure(self) -> tuple[str, str]:
        if counts := self.reached:
            own, others = counts.of.values()
            return (
                f"{own} in {counts.whole:,}",
                f"of them find something that they like, against {others} of the others",
            )
        ours, theirs = map(telling_apart(self.found.scores, *self.found.scores), self.found.scores)
        return ours, f"is its score for them, against {theirs} for the others"


def served_worst(view: View, leader: str) -> ServedWorst:
    """Tell of the first segment in which the search finds the leader weak on the main metric."""
    for found in find_segments(view, leader) if view.metric.sign else ():
        if (found.kind, found.system, found.spec) == ("weak", leader, view.metric) and found.scores:
            return ServedWorst(found)
    raise Unavailable("no group stands out")


@dataclass(frozen=True)
class ServedBetter(Scene):
    """One user who stands for all those to whom a system gives more hits than its rival does, or with none, any hit."""

    user: int
    hits: Mapping[str, int]  # this user's, the system's first
    share: float  # of the users who are served better
    worse: float  # and worse

    def __str__(self) -> str:
        system, *rival = map(named, self.hits)
        counts = Counts.in_round_numbers({system: self.share})
        who = f"One of the {counts.first[1]} in {counts.whole:,} users"
        if rival:
            return f"{who} whom {system} serves better than {rival[0]}"
        return f"{who} who find something that they like with {system}"

    @property
    def figure(self) -> tuple[str, str]:
        words = "offered that they went on to like"
        if len(self.hits) == 1:
            return counted(max(self.hits.values()), "item"), words
        return " vs ".join(map(str, self.hits.values())), (
            f"items {words}. For {percent(self.worse)} of users it is the other way round"
        )


def served_better(view: View, systems: Sequence[str]) -> ServedBetter:
    """Pick the middle one of the users whom the first system serves better than the second, if there is a second."""
    precision = view.spec("precision(denominator=k)").at(view.k)
    hits = {n: own * view.k for n, own in per_user_values(view.evaluation, precision, systems, every=True).items()}
    ours, theirs, *_ = [*hits.values(), 0]
    if not len(better := np.flatnonzero((gap := ours - theirs) > 0.5)):
        raise Unavailable("no user is served better")
    users = view.evaluation.metadata.users
    known = users["history"].to_numpy()[better] if "history" in users.column_names else better
    user, scored = int(better[np.lexsort((known, gap[better].round()))[len(better) // 2]]), np.isfinite(gap).sum()
    own = {name: round(values[user]) for name, values in hits.items()}
    return ServedBetter(user, own, len(better) / scored, np.count_nonzero(gap < -0.5) / scored)


@dataclass(frozen=True)
class GivesUp(Scene):
    """The leader's weightiest cost. `counts` are users served for accuracy, and items shown for coverage."""

    cost: str
    values: Mapping[str, float]  # the leader's, and its rival's if it has one
    counts: Counts | None

    def __str__(self) -> str:
        leader, rival, *_ = [*map(named, self.values)] * 2
        if self.cost == "Coverage" and self.counts:
            shown, whole = self.counts.first[1], self.counts.whole
            return f"{leader} {'only ever ' * (2 * shown < whole)}shows {shown:,} of the {counted(whole, 'item')}"
        return {
            "Accuracy": f"{leader} finds less of what users like than {rival} does",
            "Novelty": f"{leader} offers better-known items than {rival} does",
            "Variety": f"The items in a list of {leader} are more alike than those of {rival}",
        }[self.cost]

    @property
    def figure(self) -> tuple[str, str]:
        (_, own), *rival = self.values.items()
        if self.cost == "Coverage":
            beside = "".join(f", against {percent(share)} with {named(name)}" for name, share in rival)
            return percent(own), f"of the catalogue gets a chance{beside}"
        if self.counts:
            words = f"users find something that they like{self.counts.against}"
            return f"{self.counts.first[1]} in {self.counts.whole:,}", words
        return f"{percent(1 - own / rival[0][1])} less", f"{self.cost.lower()} than {named(rival[0][0])}"


def gives_up(view: View, leader: str, costs: Costs | None) -> GivesUp:
    """Tell what the leader costs. A lone system has no rival, so only its coverage is told."""
    if costs and costs.losses:
        cost, (own, theirs) = next(iter(costs.losses.items()))
        values = {leader: own, costs.rivals[0]: theirs}
    elif len(view.scored()) == 1:
        cost, values = "Coverage", view.among([leader]).standing("catalog_coverage").values
    else:
        raise Unavailable("it gives up nothing notable")
    if cost == "Coverage":
        size = view.evaluation.metadata.catalog_size
        return GivesUp(cost, values, Counts({name: round(share * size) for name, share in values.items()}, size))
    reached = reach(view, list(values)) if cost == "Accuracy" else None
    return GivesUp(cost, values, reached if reached and reached.first[1] < max(reached.of.values()) else None)


@dataclass(frozen=True)
class WorthTrying(Scene):
    """The best remedy, and its gain over today's best."""

    helps: Helps

    def __str__(self) -> str:
        return f"Worth trying: {self.helps.words}"

    @property
    def figure(self) -> tuple[str, str]:
        one, system = self.helps.comparison, named(self.helps.system)
        if not np.isfinite(one.lift):
            return f"{one.gain:+.2g}", f"on {inline(one.spec.label)}, where {system} scores 0"
        return f"{percent(abs(one.lift))} better", f"than {system}, for users who had no part in choosing the change"
