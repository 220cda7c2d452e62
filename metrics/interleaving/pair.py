"""The two systems of an experiment, with their lists in the engine's order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.interleaving.mixing import EMPTY
from metrics.study.checks.runs import check_runs, summarise
from metrics.study.configured import ConfiguredStudy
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


def choose_pair(configured: ConfiguredStudy, systems: Sequence[str] | None) -> tuple[str, str]:
    """The two systems named, or the only two that have lists."""
    listing = configured.study.listing_systems
    if len(listing) < 2:
        raise InputError(f"Interleaving needs two runs, and there are {len(listing)}. Give each with --run FILE.")
    names = listing if not systems else [systems] if isinstance(systems, str) else list(systems)
    if len(names) != 2 or names[0] == names[1]:
        raise InputError(
            f"Interleaving takes two different systems. Name them with --system, from: {', '.join(listing)}."
        )
    for name in names:
        if name not in listing:
            raise InputError(f"--system names '{name}', which has no run. {suggest(name, listing)}")
    return names[0], names[1]


def padded_lists(configured: ConfiguredStudy, system: str, users: np.ndarray) -> np.ndarray:
    """The users' latest lists, cut at k, as a padded array."""
    lists = configured.ranking(system).lists
    lists = lists.pick(lists.starts[users], np.minimum(lists.lengths[users], configured.settings.k))
    padded = np.full((len(users), max(1, lists.lengths.max(initial=0))), EMPTY, dtype=np.int32)
    padded[lists.owner, lists.position] = lists.item
    return padded


def input_findings(configured: ConfiguredStudy, pair: tuple[str, str], codes: set[str]) -> Iterator[Finding]:
    """The engine's findings on the shared files and these systems that are serious or have one of the codes."""
    for finding in summarise(configured, [check_runs(configured, configured.settings.k)]):
        if finding.system in (None, *pair) and (finding.level == "serious" or finding.code in codes):
            yield finding
