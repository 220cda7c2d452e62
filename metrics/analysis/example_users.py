"""Choosing a user to show, and saying what they stand for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from metrics.analysis.statements.base import Statement
from metrics.analysis.user_scores import per_user_values
from metrics.analysis.wording import counted, inline, percent, telling_apart
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.measures.spec import Spec

Example = Literal["typical", "win", "loss"]


@dataclass(frozen=True)
class TypicalUser(Statement):
    """The user with the median score. Where some users score 0, it is the median of the others."""

    user: int
    spec: Spec
    system: str
    above_zero: int | None  # None if no user was left out
    users: int

    def __str__(self) -> str:
        label = inline(self.spec.label)
        if self.above_zero is None:
            return f"A typical user: theirs is the middle {label} under {self.system}"
        share = percent(self.above_zero / self.users)
        return f"A typical user of the {share} who score above 0 on {label} under {self.system}"


@dataclass(frozen=True)
class ExtremeUser(Statement):
    """The user for whom a system does best, or worst, beside a rival."""

    user: int
    spec: Spec
    system: str
    rival: str
    win: bool
    values: tuple[float, float]
    users: int

    def __str__(self) -> str:
        ours, theirs = map(telling_apart(self.values, *self.values), self.values)
        what = f"win for {self.system} over" if self.win else f"loss for {self.system} to"
        among = counted(self.users, "user")
        return f"The biggest {what} {self.rival} among {among}: {ours} against {theirs} on {inline(self.spec.label)}"


def example_user(
    evaluation: Evaluation, spec: Spec, example: Example, system: str, rival: str | None
) -> TypicalUser | ExtremeUser:
    """Raises Unavailable if there is no such user."""
    ours = per_user_values(evaluation, spec, [system], every=True)[system]
    if example == "typical":
        return _typical(evaluation, spec, system, rival, ours)
    if rival is None:
        raise Unavailable("a win or a loss needs a second system")
    ours, theirs = per_user_values(evaluation, spec, [system, rival], every=True).values()
    lead = (ours - theirs) * (spec.sign or 1) * (1 if example == "win" else -1)
    user = int(np.nan_to_num(lead, nan=-np.inf).argmax())
    if not lead[user] > 1e-12:
        raise Unavailable(f"no user does {'better' if example == 'win' else 'worse'} under {system} than under {rival}")
    both = float(ours[user]), float(theirs[user])
    return ExtremeUser(user, spec, system, rival, example == "win", both, int(np.count_nonzero(~np.isnan(lead))))


def _typical(evaluation: Evaluation, spec: Spec, system: str, rival: str | None, ours: np.ndarray) -> TypicalUser:
    scored = np.flatnonzero(np.isfinite(ours))
    # Most users of a sparse study score 0, and lists without a hit show nothing of how systems differ.
    above = scored[ours[scored] > 0]
    some_zero = spec.sign > 0 and 0 < len(above) < len(scored)
    among = above if some_zero else scored
    if not len(among):
        raise Unavailable("no user has a value")
    middle = among[ours[among] == np.quantile(ours[among], 0.5, method="lower")]
    if rival and (theirs := getattr(evaluation.outcomes(spec, [rival])[rival], "per_user", None)) is not None:
        # Of several at the median, take one who is typical under the rival too.
        middle = middle[np.argsort(theirs[middle], kind="stable")]
    return TypicalUser(
        int(middle[(len(middle) - 1) // 2]), spec, system, len(above) if some_zero else None, len(scored)
    )
