"""Segments found unasked: searched for on one half of the users, and confirmed on the other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from metrics.analysis.against_rest import Gap, measure_gap, refuse_picked
from metrics.analysis.comparing import subset
from metrics.analysis.conditions import condition_of
from metrics.analysis.facts import HISTORY, RELEVANT, TASTE, groups, leading_groupings, sampled_fact
from metrics.analysis.slicing import FEWEST_ROWS, Cut, Slicer
from metrics.analysis.statements.base import Statement
from metrics.analysis.user_scores import by_user, per_user_outcomes
from metrics.analysis.view import View
from metrics.analysis.wording import counted, formatter, inline, listed, p_phrase, percent
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import lack_of
from metrics.measures.averaging import Over
from metrics.measures.outcomes import Mean, Ratio, present
from metrics.measures.spec import Spec
from metrics.stats.significance import adjust, measure_differences
from metrics.study.requests import REPEAT

Kind = Literal["weak", "loses", "wins"]
SAMPLE = 100_000  # of the scored rows, for both halves together
MOST_OF_A_KIND = 3
NEAR_COPY = 0.7  # the share of their users that two segments have in common
REPEATS = {"no": "new", "yes": "a repeat"}
SIGNS = {":": "is “{}”", "==": "is {}", "<=": "is at most {}", ">": "is over {}"}


def _whose(cut: Cut) -> str:
    if cut.fact == REPEAT and cut.value in REPEATS:
        return f"whose next item is {REPEATS[cut.value]}"
    value = f"{100 * float(cut.value):g}%" if cut.fact == TASTE and cut.sign != ":" else cut.value
    return f"whose {inline(cut.fact)} {SIGNS[cut.sign].format(value)}"


@dataclass(frozen=True)
class Found(Statement):
    """A segment in which a system is weak, or loses to or beats the baseline by more than it does elsewhere.

    Attributes:
        held_out: The gap to the rest among the users who had no say in finding it, with Holm's p.
        scores: Over all of its users: the system's score, and the rest's (weak) or the baseline's (loses, wins).
        hit_rates: The same for the hit rate, where the metric is another one of liked items in a list.
        unlisted: The systems that give none of its users a list, if this system is one.
        rest: The label that all other users have, where its one condition is on a fact with two.
    """

    kind: Kind
    system: str
    baseline: str | None
    spec: Spec
    cuts: Sequence[Cut]
    held_out: Gap
    users: int = 0  # all who meet its conditions
    scored: int = 0  # those of them with a score
    share: float = 0.0  # of all who have a score
    scores: tuple[float, ...] = ()
    hit_rates: tuple[float, ...] = ()
    unlisted: Sequence[str] = ()
    rest: str | None = None

    @property
    def conditions(self) -> list[str]:
        return list(map(str, self.cuts))

    @property
    def judges(self) -> bool:
        return self.kind != "weak"

    @property
    def who(self) -> tuple[str, str]:
        """The noun for one of its users, and the words that follow it, such as "whose age is over 52"."""
        if list(self.cuts) == [Cut(HISTORY, "==", "0")]:
            return "new user", "with no history"
        return "user", " and ".join(map(_whose, self.cuts))

    def __str__(self) -> str:
        noun, whose = self.who
        if self.unlisted:
            verb = "gives" if len(self.unlisted) == 1 else "give"
            return f"{listed(self.unlisted)} {verb} nothing to the {counted(self.users, noun)} {whose}"
        (own, other), label = map(formatter(self.scores), self.scores), inline(self.spec.label)
        who = f"the {counted(self.scored, 'scored ' * (self.scored < self.users) + noun)} {whose}"
        if self.kind != "weak":
            verbs = {"loses": "loses to", "wins": "beats"} if self.spec.sign else {"loses": "is below", "wins": "tops"}
            return f"{self.system} {verbs[self.kind]} {self.baseline} for {who}: {own} against {other} on {label}"
        text = (
            f"{self.system} scores {own} on {label} for {who}, against {other} for the other {percent(1 - self.share)}"
        )
        if self.rest:
            text += f", where it is {(self.cuts[0].fact == REPEAT and REPEATS.get(self.rest)) or f'“{self.rest}”'}"
        return text + (", with a hit for {} against {}".format(*map(percent, self.hit_rates)) if self.hit_rates else "")

    def evidence(self, level: str) -> str:
        """Say what the held-out users show."""
        gap = self.held_out
        difference, low, high = map(formatter([gap.low, gap.high], 2, signed=True), (gap.difference, gap.low, gap.high))
        what = "the score" if self.kind == "weak" else f"the gap to {self.baseline}"
        figures = f"{level} interval {low} to {high}; adjusted {p_phrase(gap.p)}"
        return f"For {gap.rows:,} held-out users, {what} differs from the rest's by {difference} ({figures})."

    def to_dict(self) -> dict[str, Any]:
        """The segment as `recscope segments --format json` prints it."""
        gap = self.held_out
        names = {"kind": self.kind, "system": self.system, "baseline": self.baseline, "conditions": self.conditions}
        numbers = {"users": gap.users, "difference": gap.difference, "low": gap.low, "high": gap.high}
        return names | numbers | {"p_adjusted": gap.p, "all_users": self.users, "sentence": str(self)}


def find_segments(view: View, system: str | None = None) -> list[Found]:
    """Search for where a system, by default the leader, is weak, and where it loses to or beats the baseline.

    If it is the baseline, the best other system is set against it. The result holds only what is clear on the held-out
    half, and `str` of each is its sentence. Raises Unavailable if there is nothing to search by.

    Example:
        for found in find_segments(view):
            print(found, found.conditions)
    """
    view = by_user(view)
    refuse_picked(view.evaluation)
    system = system or view.standing().leader
    rival = next((name for name in (system, *view.scored()) if name != view.baseline), None)
    rival = None if view.withholding or view.metric.over is Over.EVENTS or view.baseline not in view.scored() else rival
    key = "found", view.metric, system, rival, view.baseline, view.test_config.alpha, *view.systems
    return view.evaluation.memo.get(key, lambda: _Search(view, system, rival).confirmed())


@dataclass(frozen=True)
class _Question:
    """One thing to search for: where the first outcome, less any second, is low once it is multiplied by `sign`."""

    kind: Kind
    system: str
    outcomes: Sequence[Mean | Ratio]
    sign: int
    has_list: Mean | Ratio | None = None  # if given, the search is for users with no list, whatever their score


class _Search:
    """The search among a seeded sample of the users. Flags and outcomes here have a row for each of the sample's."""

    def __init__(self, view: View, system: str, rival: str | None) -> None:
        evaluation, self.view = view.evaluation, view
        # A fact that is made from the truth moves most metrics by their definition.
        if not (names := [name for name in leading_groupings(evaluation.metadata) if name != RELEVANT]):
            raise Unavailable(lack_of("user groups"))
        self.questions = list(self._questions(system, rival))
        scored = np.any([present(one) for question in self.questions for one in question.outcomes], axis=0)
        self.sample, self.searched = _halves(view, scored)
        self.slicer = Slicer([sampled_fact(evaluation.metadata, name, np.flatnonzero(self.sample)) for name in names])

    def _questions(self, system: str, rival: str | None) -> Iterator[_Question]:
        view, sign = self.view, self.view.metric.sign or 1
        evaluation, aside = view.evaluation, view.focus_on(view.metric).aside
        own = per_user_outcomes(evaluation, view.metric, [system, *filter(None, [rival])])
        for name, has_list in self._has_list(list(own)).items():
            yield _Question("weak", name, [own[name]], sign, has_list)
        yield _Question("weak", system, list(per_user_outcomes(evaluation, view.metric, [system]).values()), sign)
        if rival:
            with suppress(Unavailable):
                pair = list(per_user_outcomes(evaluation, view.metric, [rival, view.baseline], every=True).values())
                yield from [_Question("loses", rival, pair, sign)] * (view.baseline not in aside)
                yield from [_Question("wins", rival, pair, -sign)] * (rival not in aside)

    def _has_list(self, systems: Sequence[str]) -> dict[str, Mean | Ratio]:
        """Get who has a list, for those of the systems that leave some users without."""
        view, short = self.view, {one.system for one in self.view.findings if one.code == "missing-lists"}
        if "run" in view.metric.needs and (lacking := [name for name in systems if name in short]):
            with suppress(Unavailable):
                return per_user_outcomes(view.evaluation, view.spec("user_coverage"), lacking)
        return {}

    def _candidates(self, question: _Question) -> Iterator[list[Cut]]:
        """Search the first half. Each round leaves out the users of the earlier ones, to find something new."""
        first, *rest = (one.per_user[self.sample] for one in question.outcomes)
        values = question.sign * (first - sum(rest))
        if question.has_list:
            values = np.where(np.isnan(values), np.nan, question.has_list.per_user[self.sample])
        values = np.where(self.searched & np.isfinite(values), values, np.nan)
        for _ in range(MOST_OF_A_KIND):
            if not (cuts := self.slicer.lowest(values, negative=question.kind != "weak")):
                return
            yield cuts
            values = np.where(self.slicer.flags(cuts), np.nan, values)

    def _tested(self, question: _Question, flags: Array, among: Array) -> Gap:
        """Test a segment among these held-out users. Its p is the largest of those of all that its sentence claims."""
        view, inside, outside = self.view, flags & among, ~flags & among
        outcomes, alpha = [subset(one, self.sample) for one in question.outcomes], view.test_config.alpha
        gap = measure_gap(outcomes, inside, outside, alpha, cautious=not question.has_list)
        claims = [(gap.difference * question.sign, gap.p)]
        if question.has_list:
            listing = measure_gap([subset(question.has_list, self.sample)], inside, outside, alpha, cautious=True)
            claims.append((listing.difference, listing.p))
        elif question.kind != "weak":
            pair = view.metric, subset(outcomes[0], inside), subset(outcomes[1], inside)
            (own,) = measure_differences([pair], replace(view.test_config, test="t"), 0)
            claims.append((own.estimate * question.sign, own.p))
        holds = gap.users >= FEWEST_ROWS and all(size < 0 and p >= 0 for size, p in claims)
        return replace(gap, p=max(p for _, p in claims) if holds else 1.0)

    def confirmed(self) -> list[Found]:
        """Search for each question, and keep what is clear on the held-out half by Holm's correction over all."""
        tried: list[tuple[_Question, list[Cut], Array, Gap]] = []
        for question in self.questions:
            unexplained = ~self.searched
            for cuts in self._candidates(question):
                flags = self.slicer.flags(cuts)
                copies = [one for one in tried if (one[2] & flags).sum() >= NEAR_COPY * (one[2] | flags).sum()]
                if not any(one[0].kind == question.kind for one in copies):
                    cuts, flags = copies[0][1:3] if copies else (cuts, flags)
                    gap = self._tested(question, flags, ~self.searched)
                    # Its overlap with an earlier segment must not be what confirms it.
                    gap = replace(gap, p=max(gap.p, self._tested(question, flags, unexplained).p))
                    tried.append((question, cuts, flags, gap))
                unexplained = unexplained & ~flags
        adjusted = adjust([gap.p for *_, gap in tried], "holm").tolist()
        return [
            self._described(question, cuts, replace(gap, p=p))
            for (question, cuts, _, gap), p in zip(tried, adjusted, strict=True)
            if p < self.view.test_config.alpha
        ]

    def _described(self, question: _Question, cuts: list[Cut], held_out: Gap) -> Found:
        """Add the figures of all users to a confirmed segment."""
        view, spec, system, weak = self.view, self.view.metric, question.system, question.kind == "weak"
        evaluation, scored = view.evaluation, np.all([present(one) for one in question.outcomes], axis=0)
        meeting = [condition_of(evaluation.everyone, str(cut)).flags for cut in cuts]
        flags = np.logical_and.reduce([evaluation.metadata.audience, *meeting])

        def scores(outcomes: Sequence[Any]) -> tuple[float, ...]:
            sides = [(outcomes[0], flags), (outcomes[0], ~flags)] if weak else [(one, flags) for one in outcomes]
            values = tuple(subset(one, own & scored).score("").value for one, own in sides)
            return () if None in values else values

        hits = None
        if weak and spec.k and {"run", "truth"} <= set(spec.needs) and spec.metric.name != "hit_rate":
            hits = evaluation.outcomes(view.spec("hit_rate").at(spec.k), [system])[system]
        unlisted = [name for name, own in self._has_list(view.order).items() if not own.per_user[flags].any()]
        others = [name for name in groups(evaluation.metadata, cuts[0].fact) if name != cuts[0].value]
        return Found(
            *(question.kind, system, None if weak else view.baseline, spec, cuts, held_out),
            users=int(flags.sum()),
            scored=int((flags & scored).sum()),
            share=float((flags & scored).sum() / scored.sum()),
            scores=scores(question.outcomes),
            hit_rates=scores([hits]) if hits else (),
            rest=others[0] if len(cuts) == len(others) == 1 and cuts[0].sign == ":" else None,
            unlisted=unlisted if weak and system in unlisted else (),
        )


def _halves(view: View, scored: Array) -> tuple[Array, Array]:
    """Flag the rows of a seeded sample of the users; and among those rows, the ones of the half that is searched."""
    user_of = view.evaluation.metadata.user_of
    users = np.flatnonzero(np.bincount(user_of[scored]))
    drawn = np.random.default_rng(view.evaluation.settings.seed).permutation(users)
    drawn = drawn[: max(2, SAMPLE * len(users) // (int(scored.sum()) or 1))]
    half = np.full(user_of[-1] + 1, -1)
    half[drawn] = np.arange(len(drawn)) % 2
    sample = scored & (half[user_of] >= 0)
    return sample, half[user_of[sample]] == 0
