"""Statements about sweeps, the choice among their settings, data sets and versions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from metrics.analysis.eligibility import leaving_out
from metrics.analysis.experiments.datasets import DataSet, best_ranked, mean_ranks, ranked_on
from metrics.analysis.experiments.selection import Selection
from metrics.analysis.experiments.sweeps import Place, Sweep
from metrics.analysis.experiments.versions import Version, Versions
from metrics.analysis.gates import BOUNDS, Requirement
from metrics.analysis.leaderboard import MetricColumn, top
from metrics.analysis.standing import Standing
from metrics.analysis.statements.base import Contest, Statement, superlative
from metrics.analysis.statements.scores import Front, no_contest
from metrics.analysis.wording import agreeing, counted, formatter, inline, listed, opening, p_phrase, telling_apart


def condition_words(wanted: Requirement, column: MetricColumn) -> str:
    """Such as "catalogue coverage@10 of at least 0.2"."""
    bound = "of " * wanted.operator.endswith("=") + BOUNDS[wanted.operator]
    return f"{inline(column.spec.label)} {bound} {wanted.bound:.12g}"


@dataclass(frozen=True)
class Chosen(Statement):
    """The winner among the systems that meet the conditions, with its score in another study if it was confirmed."""

    selection: Selection

    def __str__(self) -> str:
        selection, column = self.selection, self.selection.column
        conditions = " and ".join(condition_words(*pair) for pair in selection.conditions)
        if (best := selection.best) is None:
            barred = selection.among and no_contest(selection.among)
            return str(barred or f"No system has {conditions}{leaving_out(selection.aside)}")
        write, label = formatter(column.values.values()), inline(column.spec.label)
        among = f" with {conditions}" if conditions else ""
        if len(selection.eligible) == 1:
            text = f"{best} is the only system{among}, and its {label} is {write(column.values[best])}"
        else:
            equal = top({name: column.values[name] for name in selection.eligible}, "{:.12g}".format, column.spec.sign)
            verb = "has" if len(equal) == 1 else "shares"
            text = f"{best} {verb} the {superlative(column.spec.sign)} {label}{among}: {write(column.values[best])}"
        text += leaving_out(selection.aside)
        if selection.confirmation and (confirmed := selection.confirmed(best)) is not None:
            text += f"; on {selection.confirmation.study} it scores {write(confirmed)}"
        return text


@dataclass(frozen=True)
class HowClear(Statement):
    """Which of the other eligible systems cannot be told from the winner, and whether it holds up when confirmed."""

    selection: Selection

    def __str__(self) -> str:
        selection = self.selection
        if not selection.against:
            return "There is no other system to test it against." if selection.best else "Nothing was chosen."
        others = counted(len(selection.against), "other eligible system")
        if all(one.status == "untested" for one in selection.against):
            text = f"Its lead over the {others} cannot be tested."
        elif level := selection.level:
            text = f"Of the {others}, {len(level):,} cannot be told from it: {listed(level, 6)}."
        else:
            text = f"It clearly beats the {others}."
        if not (confirmation := selection.confirmation) or not confirmation.against:
            return text
        parts = [
            f"{words} {listed(names)}"
            for words, statuses in (
                ("clearly beats", ["better"]),
                ("cannot be told from", ["unclear", "mixed", "barred", "untested"]),
                ("clearly loses to", ["worse"]),
            )
            if (names := [one.baseline for one in confirmation.against if one.status in statuses])
        ]
        return f"{text} On {confirmation.study} it {'; it '.join(parts)}."


@dataclass(frozen=True)
class Peak(Contest):
    """Where a model's best score lies along one parameter or two. Each place counts with its best setting."""

    label: str
    sign: int
    model: str
    parameters: Sequence[str]
    printed: Mapping[Place, str]  # the score at each place
    best: tuple[Place, ...]
    worst: tuple[Place, ...]
    edges: Sequence[str]  # the parameters whose sole best value is at an end of the range

    def _at(self, places: Sequence[Place]) -> str:
        texts = [", ".join(map("=".join, zip(self.parameters, place, strict=True))) for place in places]
        return listed([f"({text})" if len(self.parameters) > 1 < len(places) else text for text in texts], 3)

    def __str__(self) -> str:
        value, whose = self.printed[self.best[0]], f"{opening(self.label)} of {self.model}"
        if len(self.best) == len(self.printed):
            return f"{whose} reaches {value} at every value of {listed(self.parameters)}"
        edge = f"; {agreeing(self.edges, 'is', 'are')} at the end of the range tried" if self.edges else ""
        return (
            f"{whose} is {superlative(self.sign)} at {self._at(self.best)}: {value}, "
            f"against {self.printed[self.worst[0]]} at {self._at(self.worst)}{edge}"
        )


def peak(sweep: Sweep, column: Standing, parameters: Sequence[str]) -> Peak:
    """At least one setting with these parameters must have a score."""
    scores, sign = column.values, column.spec.sign
    values = {place: scores[own[0]] for place, own in sweep.by_place(column, parameters).items()}
    write = formatter(values.values())
    best, worst = top(values, write, sign), top(values, write, -(sign or 1))
    only = zip(parameters, best[0], strict=True) if len(best) == 1 and sign else ()
    edges = [name for name, value in only if sweep.is_edge(name, value)]
    printed = {place: write(value) for place, value in values.items()}
    return Peak(inline(column.spec.label), sign, sweep.model, parameters, printed, best, worst, edges)


@dataclass(frozen=True)
class LongFront(Contest):
    """A Pareto front with too many systems to name: its size and its two ends."""

    front: Front
    systems: int

    def __str__(self) -> str:
        front = self.front
        first, *_, last = front.points
        return (
            f"{len(front.points):,} of {self.systems:,} systems are on the Pareto front, from {first} "
            f"({front.up} {front.points[first][1]}) to {last} ({front.across} {front.points[last][0]})"
            f"{leaving_out(front.aside)}"
        )


@dataclass(frozen=True)
class BestRank(Statement):
    """Who has the best mean rank on one metric, over the data sets that score every system."""

    label: str
    best: Sequence[str]
    ranks: Mapping[str, float]
    over: Sequence[str]
    of: int

    def __str__(self) -> str:
        if not (best := self.best):
            return f"The systems have no mean rank by {self.label}"
        over = counted(self.of, "data set") if len(self.over) == self.of else listed(self.over)
        rank = f"{self.ranks[best[0]]:.2f}"
        return f"{agreeing(best, 'has', 'share')} the best mean rank by {self.label} over {over}: {rank}"


def best_rank(datasets: Sequence[DataSet], metric: str) -> BestRank:
    label = next(inline(one.columns[metric].spec.label) for one in datasets if metric in one.columns)
    over = list(ranked_on(datasets, metric))
    return BestRank(label, best_ranked(datasets, metric), mean_ranks(datasets, metric), over, len(datasets))


@dataclass(frozen=True)
class Regressions(Statement):
    """The largest clear step for the worse; where neither direction is better, the largest clear step."""

    versions: Versions

    @property
    def found(self) -> list[Version]:
        """Largest first."""
        clear = [point for point in self.versions.points if point.status in ("worse", "higher", "lower")]
        return sorted(clear, key=lambda point: -abs(point.change[1] - point.change[0]))

    def __str__(self) -> str:
        spec, points = self.versions.spec, self.versions.points
        label, noun = inline(spec.label), "regression" if spec.sign else "change"
        if not (steps := [point for point in points if point.step]):
            return f"No system has {label} at two snapshots"
        if not (tested := [point for point in steps if point.status != "untested"]):
            worst = min(steps, key=lambda point: (point.score - (point.before or 0)) * (spec.sign or 1))
            if (worst.score - (worst.before or 0)) * (spec.sign or 1) >= 0:
                return f"{opening(label)} never {'rises' if spec.sign < 0 else 'falls'} from one snapshot to the next"
            return f"Untested: {self._step(worst)}"
        if not (found := self.found):
            return f"No clear {noun} in {label} over {counted(len(tested), 'tested step')} between snapshots"
        assert found[0].step is not None
        others = f"; the largest of {len(found):,}" if len(found) > 1 else ""
        return f"{opening(noun)}: {self._step(found[0])} ({p_phrase(found[0].step.p_adjusted)}{others})"

    def _step(self, point: Version) -> str:
        (before, after), when = point.change, self.versions.names[point.time]
        write, users = telling_apart([before, after], before, after), point.step and point.step.difference.users
        same = list(map(write, point.change)) == [write(point.before or 0), write(point.score)]
        whom = "" if same or not users else f", for the {counted(users, 'user')} also scored at the one before"
        return (
            f"{inline(self.versions.spec.label)} of {point.system} {'fell' if after < before else 'rose'} "
            f"from {write(before)} to {write(after)} at snapshot {when}{whom}"
        )
