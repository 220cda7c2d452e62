"""What all statements share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from metrics.analysis.wording import PICKED_WORDS, why_withheld
from metrics.findings import Finding


class Statement(ABC):
    """A claim about the numbers shown, with its evidence."""

    @abstractmethod
    def __str__(self) -> str:
        """The claim in words."""

    @property
    def judges(self) -> bool:
        """Whether it says who is better. Where no winner may be named, `Withheld` takes the place of such a claim."""
        return False


class Contest(Statement):
    """A claim about who is better."""

    @property
    def judges(self) -> bool:
        return True


@dataclass(frozen=True)
class Withheld(Statement):
    """No winner is named, because of these findings. `label` is the metric, if it is about one."""

    findings: Sequence[Finding]
    label: str = ""

    def __str__(self) -> str:
        why = why_withheld(self.findings)
        because = f", as {why}" if why == PICKED_WORDS else f" while {why}"
        return f"No winner is named{f' on {self.label}' * bool(self.label)}{because}"


def superlative(sign: int) -> str:
    """The word for the top value, where higher is better (1), lower is (−1), or neither (0)."""
    return {1: "best", -1: "lowest", 0: "highest"}[sign]
