"""What all statements share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass


class Statement(ABC):
    """A claim about the numbers shown, with its evidence."""

    @abstractmethod
    def __str__(self) -> str:
        """The claim in words."""

    @property
    def judges(self) -> bool:
        """Whether it says who is better. Under a serious finding, `Withheld` takes the place of such a claim."""
        return False


class Contest(Statement):
    """A claim about who is better."""

    @property
    def judges(self) -> bool:
        return True


@dataclass(frozen=True)
class Withheld(Statement):
    """No winner is named, because of a serious finding. `label` is the metric, if it is about one."""

    label: str = ""

    def __str__(self) -> str:
        return f"No winner is named{f' on {self.label}' * bool(self.label)} while a serious finding stands"


def superlative(sign: int) -> str:
    """The word for the top value, where higher is better (1), lower is (−1), or neither (0)."""
    return {1: "best", -1: "lowest", 0: "highest"}[sign]
