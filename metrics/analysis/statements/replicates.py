"""Statements about the luck of training: how much seeds and folds differ, and what would settle a doubt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from metrics.analysis.comparing import Comparison
from metrics.analysis.statements.base import Statement
from metrics.analysis.wording import listed, number, percent, telling_apart
from metrics.stats.replicates import Term, Uncertainty

SHARED_TRAINING = "Folds share training data, so an interval can be too narrow."


@dataclass(frozen=True)
class TrainingLuck(Statement):
    """The spread of the seeds beside the gap between two systems; for an unclear gap, what would narrow it most."""

    comparison: Comparison
    uncertainty: Uncertainty

    @property
    def title(self) -> str:
        sources = dict.fromkeys(term.source for term in self.uncertainty.terms if term.source != "users")
        return listed(list(sources)).capitalize()

    def widest(self, source: str) -> Term | None:
        return max((t for t in self.uncertainty.terms if t.source == source), key=lambda t: t.sd, default=None)

    @property
    def notable(self) -> bool:
        """Whether the gap is unclear, or smaller than the spread of the seeds."""
        seeds, one = self.widest("seeds"), self.comparison
        in_doubt = one.status == "unclear" and self.uncertainty.error > 0
        return in_doubt or bool(seeds and seeds.sd > abs(one.difference.estimate))

    @property
    def narrowing(self) -> dict[str, float]:
        """The share by which twice as many users, seeds or folds should narrow the interval, the largest first."""
        now, level = self.uncertainty, 1 - self.comparison.alpha / 2
        if not now.error:
            return {}
        shares = {t.source: max(0.0, 1 - now.doubled(t.source).margin(level) / now.margin(level)) for t in now.terms}
        return dict(sorted(shares.items(), key=lambda pair: -pair[1]))

    def _spread(self) -> list[str]:
        one, gap, sentences = self.comparison, abs(self.comparison.difference.estimate), []
        pair = f"{one.system} and {one.baseline}"
        if seeds := self.widest("seeds"):
            write, whose = telling_apart([seeds.sd, gap], seeds.sd, gap), one.baseline if seeds.side else one.system
            whose += " (averaged over the folds)" * bool(self.widest("folds"))
            figures = f"sd {write(seeds.sd)} for {whose}, against a gap of {write(gap)}"
            sentences.append(f"The seeds differ {'more' if seeds.sd > gap else 'no more'} than {pair} do: {figures}.")
        if folds := self.widest("folds"):
            sentences.append(f"From fold to fold, the gap between {pair} has an sd of {number(folds.sd)}.")
        return sentences

    def __str__(self) -> str:
        sentences = self._spread()
        if self.comparison.status == "unclear" and self.narrowing:
            (best, most), *rest = self.narrowing.items()
            others = "".join(f", twice the {source} by {percent(share)}" for source, share in rest)
            sentences.append(
                f"More {best} would do most to settle it: twice the {best} should narrow the interval by "
                f"{percent(most)}{others}."
            )
        return " ".join(sentences)


def training_luck(comparisons: Iterable[Comparison]) -> TrainingLuck | None:
    """Of the comparisons that count seeds or folds, for the first that is notable, or else the first."""
    counted = [TrainingLuck(one, one.difference.uncertainty) for one in comparisons if one.difference.uncertainty]
    counted = [luck for luck in counted if luck.title]
    return min(counted, key=lambda luck: not luck.notable, default=None)
