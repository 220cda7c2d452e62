"""Why a value cannot be computed, as data. The dashboard, the command line and Python each word the cure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from metrics.messages import Message, Spelling, argument, worded


class Need(NamedTuple):
    words: str
    argument: str | None  # the input or setting that supplies it


NEEDS = {
    "run": Need("a run", "run"),
    "two runs": Need("a second system's run", "run"),
    "two systems": Need("a second system", "run"),
    "scores": Need("a score column in the run", "run"),
    "snapshots": Need("a snapshot column in the run", "run"),
    "dated snapshots": Need("snapshots that are dates, not step numbers", "run"),
    "one clock": Need("snapshots and truth times that are both dates or both step numbers", "run"),
    "predictions": Need("predictions", "predictions"),
    "truth": Need("truth", "truth"),
    "truth times": Need("a time column in the truth", "truth"),
    "history": Need("history", "history"),
    "history dates": Need("a time column with dates in the history", "history"),
    "known": Need("history or known items", "history"),
    "catalog": Need("history or items", "items"),
    "items": Need("an items table with attributes", "items"),
    "categories": Need("item categories", "items"),
    "embeddings": Need("item embeddings", "items"),
    "similarity": Need("history, item categories or embeddings", "items"),
    "user groups": Need("history or a users table", "users"),
    "blocked": Need("blocked items", "blocked"),
    "events": Need("events", "events"),
    "event positions": Need("a position column in the events", "events"),
    "purchase values": Need("a value for the purchases in the events", "events"),
    "logged": Need("a log with propensities", "logged"),
    "interleaving log": Need("an interleaving log", None),
    "primitive": Need("history or a primitive system with a run", "primitive"),
    "primitive scores": Need("a primitive system with scores", "primitive"),
    "primitive predictions": Need("a primitive system with predictions", "primitive"),
    "item-to-item": Need("item-to-item runs", "item_to_item"),
    "raw data": Need("the raw lists and logs, which a saved evaluation does not hold", None),
}


@dataclass(frozen=True)
class Lack:
    """`needs` names the missing inputs, as keys of `NEEDS`. `why` gives the cause where they do not.

    `system` is set when only that system lacks the value, and `setting` when another choice of it could give one.
    """

    why: str = ""
    needs: tuple[str, ...] = ()
    system: str | None = None
    setting: str | None = None

    def __str__(self) -> str:
        cause = self.why or f"needs {' and '.join(NEEDS[need].words for need in self.needs)}"
        return f"{cause} for {self.system}" if self.system else cause

    def cure(self, spelling: Spelling) -> str:
        """A sentence that names the arguments to give or change; empty if there are none."""
        return worded(self.cure_message, spelling)

    @property
    def cure_message(self) -> str:
        """The cure as a `Message`, for an error that is spelt later."""
        names = dict.fromkeys(filter(None, [*(NEEDS[need].argument for need in self.needs), self.setting]))
        parts = [part for name in names for part in (" and ", argument(name))]
        return Message("Use ", *parts[1:], ".") if names else ""


def lack_of(*needs: str) -> Lack:
    return Lack(needs=needs)
