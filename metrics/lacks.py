"""Why a value cannot be computed, as data. The dashboard, the command line and Python each word the cure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from metrics.kinds import TABLES, file_to_add
from metrics.messages import Message, Spelling, argument, worded


class Need(NamedTuple):
    """Something that a value cannot be computed without, and how to supply it."""

    words: str
    argument: str | None  # the input or setting that supplies it
    add: str = ""  # the file to add, where it is not the argument's usual one
    reload: str = ""  # where a loaded file can fail the need, so that adding the same file would be no cure


_ANOTHER_RUN = "another run, or the popularity and random baselines"
# Each kind of table is a need under its own name. The rest ask for more than a table, or for one of several.
NEEDS: dict[str, Need] = {
    **{name: Need(kind.need, name if kind.scored else None, file_to_add(name)) for name, kind in TABLES.items()},
    "known": Need(TABLES["known"].need, "history"),
    "two runs": Need("a second system's run", "run", _ANOTHER_RUN),
    "two systems": Need("a second system", "run", _ANOTHER_RUN),
    "scores": Need("a score column in the run", "run", reload="the run again with a score column"),
    "snapshots": Need(
        "a snapshot column in the run", "run", "a run with a snapshot column, which gives the time of each list"
    ),
    "dated snapshots": Need(
        "snapshots that are dates, not step numbers", "run", reload="the run again with dates in its snapshot column"
    ),
    "one clock": Need(
        "snapshots and truth times that are both dates or both step numbers",
        "run",
        reload="the run again with snapshots of the same kind as the truth's times",
    ),
    "truth times": Need("a time column in the truth", "truth", reload="the truth again with a time column"),
    "history dates": Need(
        "a time column with dates in the history", "history", reload="the history again with dates in a time column"
    ),
    "catalog": Need("history or items", "items"),
    "categories": Need("item categories", "items"),
    "embeddings": Need("item embeddings", "items"),
    "similarity": Need("history, item categories or embeddings", "items"),
    "user groups": Need("history or a users table", "users"),
    "event positions": Need(
        "a position column in the events",
        "events",
        reload="the events again with a position column, which gives each impression's place in its list",
    ),
    "clicks": Need("a record of clicks", "events", reload="the events again with click events, or a clicked column"),
    "purchases": Need(
        "a record of purchases", "events", reload="the events again with purchase events, or a purchased column"
    ),
    "purchase values": Need(
        "a value for the purchases in the events", "events", reload="the events again with a value for each purchase"
    ),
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

    def explained(self, spelling: Spelling) -> str:
        """The cause and the cure, as the end of a sentence."""
        return f"{str(self).rstrip('.')}. {self.cure(spelling)}".rstrip()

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
