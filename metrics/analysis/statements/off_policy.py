"""Statements about off-policy estimates."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from metrics.analysis.comparing import Comparison
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.statements.base import Contest, Statement
from metrics.analysis.wording import inline, listed, opening, telling_apart
from metrics.measures.overlap import FEWEST_ROWS, Overlap


def doubt_clauses(doubts: Mapping[str, str]) -> list[str]:
    """A clause for each kind of doubt, such as "too few rewards to tell for a and b"."""
    kinds = dict.fromkeys(doubts.values())
    return [f"{kind} for {listed([name for name in doubts if doubts[name] == kind])}" for kind in kinds]


@dataclass(frozen=True)
class Support(Statement):
    """Whether the log can speak for each run."""

    overlaps: Mapping[str, Overlap]

    def __str__(self) -> str:
        ordered = sorted(self.overlaps.items(), key=lambda pair: (not pair[1].doubt, pair[1].effective_rows))
        system, weakest = ordered[0]
        rows = f"an effective {weakest.effective_rows:,.0f} of {weakest.rows:,.0f} rows"
        if not weakest.doubt:
            whom = "every run; the least is" if len(ordered) > 1 else f"{system}:"
            return f"The log has enough overlap with {whom} {rows}" + f", for {system}" * (len(ordered) > 1)
        first, *others = doubt_clauses({name: own.doubt for name, own in ordered if own.doubt})
        alone = sum(own.doubt == weakest.doubt for _, own in ordered) == 1
        if weakest.effective_rows < FEWEST_ROWS:
            first += f", which rests on {rows}" if alone else f" ({system} rests on {rows})"
        return opening("; ".join([first, *others]))


def support(column: MetricColumn) -> Support:
    return Support({system: score.overlap for system, score in column.scores.items() if score.overlap})


@dataclass(frozen=True)
class WouldEarn(Contest):
    """Which runs would clearly earn more or less than the logging system did. The highest estimate comes first."""

    comparisons: Mapping[str, Comparison]

    def having(self, status: str) -> list[str]:
        return [name for name, one in self.comparisons.items() if one.status == status]

    def __str__(self) -> str:
        doubts = {name: one.difference.doubt for name, one in self.comparisons.items() if one.difference.doubt}
        better, worse, unclear = map(self.having, ("better", "worse", "unclear"))
        if not (better or worse or unclear):
            return f"No estimate can be judged: {'; '.join(doubt_clauses(doubts)) or 'the log has too few users'}"
        first = self.comparisons[(better or unclear or worse)[0]]
        gap, by = first.difference, f"By {inline(first.spec.label).replace('doubly', 'the doubly')}, "
        write = telling_apart([gap.base, gap.base + gap.estimate], gap.base, gap.base + gap.estimate)
        earned = f"the logging system's {write(gap.base)} a slot"
        if better:
            text = f"{by}{first.system} would earn {write(gap.base + gap.estimate)}, more than {earned}"
            text += f"; {listed(better[1:])} would earn more too" * (len(better) > 1)
        elif unclear:
            text = f"{by}there is no clear difference between {listed(unclear)} and {earned}"
            text += f"; {listed(worse)} would earn less" * bool(worse)
        else:
            text = f"{by}{listed(worse)} would earn less than {earned}"
        return "; ".join([text, *doubt_clauses(doubts)])
