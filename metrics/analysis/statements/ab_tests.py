"""Statements about A/B tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from metrics.analysis.ab_tests import users_to_settle
from metrics.analysis.comparing import Comparison
from metrics.analysis.statements.base import Contest, Statement
from metrics.analysis.wording import Write, agreeing, counted, formatter, inline, listed, opening, p_phrase
from metrics.measures.spec import Spec
from metrics.study.allocation import Allocation

# For each metric, from the least weighty to the most: what it measures, a gain in it, and a loss.
NOUNS = {
    "ctr": ("click rate", "a higher click rate", "a lower click rate"),
    "clicks_per_user": ("clicks per user", "more clicks per user", "fewer clicks per user"),
    "conversion_rate": ("conversion", "higher conversion", "lower conversion"),
    "revenue_per_user": ("revenue per user", "more revenue per user", "less revenue per user"),
}
QUOTED_FIRST = ("revenue_per_user", "ctr", "clicks_per_user", "conversion_rate")
RATES = ("ctr", "conversion_rate")
MOST_GROUPS = 2


def writer(spec: Spec, values: Sequence[float], difference: bool = False) -> Write:
    """Rates as percentages, or their differences as points, and amounts as they are."""
    scale, unit = (100, "" if difference else "%") if spec.metric.name in RATES else (1, "")
    write = formatter([scale * value for value in values], signed=difference)
    return lambda value: write(scale * value) + unit


def _change(one: Comparison) -> str:
    return NOUNS[one.spec.metric.name][1 if one.status == "better" else 2]


def _figures(one: Comparison) -> str:
    values = [one.difference.base + one.difference.estimate, one.difference.base]
    ours, theirs = map(writer(one.spec, values), values)
    return f"{inline(one.spec.metric.title)} {ours} against {theirs}"


def _clash(row: Sequence[Comparison]) -> list[Comparison]:
    """A clear gain and a clear loss of one arm, in the order of `NOUNS`; empty if it does not have both."""
    ordered = sorted(row, key=lambda one: QUOTED_FIRST.index(one.spec.metric.name))
    pair = [next((one for one in ordered if one.status == status), None) for status in ("better", "worse")]
    return [one for one in row if any(one is own for own in pair)] if all(pair) else []


@dataclass(frozen=True)
class ArmsCompared(Contest):
    """The verdict of an A/B test. It leads with any comparison in which the metrics clearly disagree."""

    rows: Sequence[Sequence[Comparison]]  # for each pair of arms, a comparison on each metric

    @property
    def disagreeing(self) -> list[Sequence[Comparison]]:
        return [row for row in self.rows if _clash(row)]

    def __str__(self) -> str:
        return self._disagreement() if self.disagreeing else self._agreement()

    def _disagreement(self) -> str:
        first, *others = self.disagreeing
        pair = _clash(first)
        text = f"{opening(', '.join(map(_change, pair)))}: {pair[0].system} against {pair[0].baseline}"
        more = f"; the metrics disagree for {counted(len(others), 'more pair')}" * bool(others)
        return f"{text} ({'; '.join(map(_figures, pair))}){more}"

    def _agreement(self) -> str:
        baseline, groups = self.rows[0][0].baseline, dict[str, list[str]]()
        for row in sorted(
            self.rows, key=lambda row: [(o.status != "better") + (o.status == "worse") for o in row[::-1]]
        ):
            if changes := [_change(one) for one in row if one.significant]:
                words = f"{row[0].status} results on all four metrics" if len(changes) == 4 else listed(changes)
                groups.setdefault(words, []).append(row[0].system)
        by_metric = list(zip(*self.rows, strict=True))
        unclear = [own for own in by_metric if not any(one.significant for one in own)]
        nouns = [NOUNS[own[0].spec.metric.name][0] for own in unclear if any(o.status == "unclear" for o in own)]
        where = " or ".join(filter(None, [", ".join(nouns[:-1]), *nouns[-1:]]))
        if not groups:
            arms = (
                listed([*(row[0].system for row in self.rows), baseline])
                if len(self.rows) == 1
                else f"any arm and {baseline}"
            )
            return f"No clear difference between {arms} in {where}" if nouns else "Too few users to compare the arms"
        clauses = [f"{agreeing(arms, 'gets', 'get')} {changes}" for changes, arms in groups.items()]
        clauses[0] += f" than {baseline}"
        if rest := [arm for arms in list(groups.values())[MOST_GROUPS:] for arm in arms]:
            clauses[MOST_GROUPS:] = [f"{agreeing(rest, 'differs', 'differ')} too"]
        return "; ".join([*clauses, *([f"no clear difference in {where}"] if nouns else [])])


@dataclass(frozen=True)
class UsersToSettle(Statement):
    """How many users an unclear difference needs."""

    comparison: Comparison
    users: int

    def __str__(self) -> str:
        one = self.comparison
        return (
            f"If the gap in {inline(one.spec.label)} between {one.system} and {one.baseline} is as large as it looks, "
            f"about {self.users:,} users in the two arms would settle it; there are {one.difference.users:,}"
        )


def to_settle(rows: Sequence[Sequence[Comparison]]) -> UsersToSettle | None:
    """For the weightiest metric with an unclear gap, the gap that is nearest to being settled."""
    for own in list(zip(*rows, strict=True))[::-1]:
        if found := [UsersToSettle(one, users) for one in own if (users := users_to_settle(one))]:
            return min(found, key=lambda one: one.users)
    return None


@dataclass(frozen=True)
class ArmSizes(Statement):
    """Whether the users are split among the arms as planned."""

    split: Allocation

    def __str__(self) -> str:
        users, fewest, most = self.split.users, min(self.split.users.values()), max(self.split.users.values())
        sizes = f"{fewest:,} to " * (fewest < most) + f"{most:,} in each of {len(users)} arms"
        sizes = listed([f"{count:,} in {arm}" for arm, count in users.items()]) if len(users) == 2 else sizes
        how = "are not split as expected" if self.split.mismatched else "are split as expected"
        return f"Users {how}: {sizes} ({p_phrase(self.split.p)})"


@dataclass(frozen=True)
class OrdersAgree(Contest):
    """Whether an offline metric orders the systems as an online one does."""

    offline: Spec
    online: Spec
    same: int  # pairs of systems
    pairs: int
    reversed_clearly: Sequence[tuple[str, str]]  # the one ahead offline, and the one clearly ahead online

    def __str__(self) -> str:
        both = f"{opening(inline(self.offline.label))} and {inline(self.online.label)}"
        if self.same == self.pairs:
            return f"{both} put the systems in the same order"
        text = f"{both} agree on {self.same} of {counted(self.pairs, 'pair')} of systems"
        if not self.reversed_clearly:
            return f"{text}; no pair is clearly reversed online"
        offline, online = self.reversed_clearly[0]
        return f"{text}; {offline} is ahead of {online} offline, but clearly behind it online"


def orders_agree(
    offline: Spec, values: Mapping[str, float], online: Mapping[tuple[str, str], Comparison]
) -> OrdersAgree:
    """`values` are the offline ones, best first. `online` holds each pair of those systems, both ways round."""
    pairs = list(combinations(values, 2))
    apart = [(a, b) for a, b in pairs if values[a] != values[b]]
    same = sum(
        online[pair].difference.estimate > 0 if pair in apart else online[pair].difference.estimate == 0
        for pair in pairs
    )
    reversed_clearly = [pair for pair in apart if online[pair].status == "worse"]
    return OrdersAgree(offline, online[pairs[0]].spec, same, len(pairs), reversed_clearly)
