"""The two systems of an experiment, with their lists in the engine's order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.interleaving.mixing import EMPTY
from metrics.kernels.ragged import Lists
from metrics.messages import argument
from metrics.suggest import suggest

LIST_FAULTS = {
    "already-seen",
    "assumed-columns",
    "duplicate-rows",
    "identical-systems",
    "ids-matched",
    "rank-score-conflict",
    "tied-scores",
}


def choose_pair(evaluation: Evaluation, systems: Sequence[str] | None) -> tuple[str, str]:
    """The two systems named, or the only two that have lists."""
    listing = evaluation.metadata.systems_with("run")
    if len(listing) < 2:
        raise InputError(
            f"Interleaving needs two runs, and there are {len(listing)}. Give each with " + argument("run") + "."
        )
    names = listing if not systems else [systems] if isinstance(systems, str) else list(systems)
    if len(names) != 2 or names[0] == names[1]:
        raise InputError(
            "Interleaving takes two different systems. Name them with "
            + argument("system")
            + f", from: {', '.join(listing)}."
        )
    for name in names:
        if name not in listing:
            raise InputError(argument("system") + f" names '{name}', which has no run. {suggest(name, listing)}")
        if name not in evaluation.of_replicate().systems:
            raise InputError(
                f"Interleaving uses the first fold, and '{name}' has no run for it. Give the files of one fold."
            )
    return names[0], names[1]


def padded_lists(lists: Lists, users: np.ndarray) -> np.ndarray:
    """These users' lists as a padded array."""
    lists = lists.pick(lists.starts[users], lists.lengths[users])
    padded = np.full((len(users), max(1, lists.lengths.max(initial=0))), EMPTY, dtype=np.int32)
    padded[lists.owner, lists.position] = lists.item
    return padded


def input_findings(evaluation: Evaluation, pair: tuple[str, str], codes: set[str]) -> Iterator[Finding]:
    """The engine's findings on the shared files and these systems that are serious or have one of the codes."""
    for finding in evaluation.findings():
        if finding.system in (None, *pair) and (finding.level == "serious" or finding.code in codes):
            yield finding
