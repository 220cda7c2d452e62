"""Statements about a segment: how it is served beside the rest, what sets it apart, and what the search found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from metrics.analysis.against_rest import Gap, Trait
from metrics.analysis.found_segments import Found
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import PICKED_WORDS, agreeing, counted, formatter, inline, listed
from metrics.stats.significance import adjust


def _sides(gap: Gap) -> tuple[str, str]:
    write = formatter([gap.inside, gap.outside])
    return write(gap.inside), write(gap.outside)


@dataclass(frozen=True)
class AgainstRest(Statement):
    """The widest gap between a system's score in a segment and for the rest, and the systems whose gap is clear."""

    gaps: Mapping[str, Gap]
    alpha: float
    picked: bool  # whether the users were picked by their scores

    def __str__(self) -> str:
        system, gap = max(self.gaps.items(), key=lambda pair: np.nan_to_num(abs(pair[1].difference)))
        text = "{} scores {} for these users, against {} for the rest".format(system, *_sides(gap))
        if self.picked:
            return f"{text}; nothing is tested, as {PICKED_WORDS}"
        adjusted = adjust([own.p for own in self.gaps.values()], "holm")
        clear = [name for name, p in zip(self.gaps, adjusted, strict=True) if p < self.alpha]
        return f"{text}; the gap is clear for {listed(clear) or 'no system'}"


@dataclass(frozen=True)
class GroupGaps(Statement):
    """The systems that serve some group of users clearly worse than the rest, and the widest such gap."""

    grouping: str
    worst: Mapping[str, tuple[str, Gap]]  # by system, its worst-served group
    alpha: float

    def __str__(self) -> str:
        by = f"By {inline(self.grouping)}"
        if not (clear := [name for name, (_, gap) in self.worst.items() if gap.p < self.alpha]):
            return f"{by}, no system has a clear gap between groups"
        widest = max(clear, key=lambda name: abs(self.worst[name][1].difference))
        group, gap = self.worst[widest]
        size = "{} scores {} for “{group}”, against {} for the rest".format(widest, *_sides(gap), group=group)
        return f"{by}, {agreeing(clear, 'has', 'have')} a clear gap: {size}"


@dataclass(frozen=True)
class SetApart(Statement):
    """The facts in which a segment clearly differs from the rest. `traits` has the largest difference first."""

    traits: Sequence[Trait]

    def __str__(self) -> str:
        def words(one: Trait) -> str:
            inside, outside = map(one.fact.write_mean, (one.inside, one.outside))
            if one.value is None:
                return f"{inline(one.fact.name)} averages {inside}, against {outside}"
            return f"{inside} have the {inline(one.fact.name)} “{one.value}”, against {outside}"

        if not (clear := [one for one in self.traits if one.clear]):
            return "No other fact clearly sets these users apart"
        return "; ".join([f"Among them, {words(clear[0])} for the rest", *map(words, clear[1:2])])


@dataclass(frozen=True)
class FoundFirst(Statement):
    """The first of the segments that the search found, or that it found none."""

    found: Sequence[Found]
    system: str

    def __str__(self) -> str:
        return str(self.found[0]) if self.found else f"No segment stands out for {self.system}"


@dataclass(frozen=True)
class LikedAndGot(Statement):
    """How many of the items that a segment liked most are among those that a system lists most for it."""

    system: str
    liked: int
    listed: int
    both: int

    def __str__(self) -> str:
        if not self.listed:
            return f"{self.system} lists nothing for these users"
        items = f"Of the {counted(self.liked, 'item')} that they liked most"
        return f"{items}, {self.system} has {self.both or 'none'} among the {self.listed} that it lists most"
