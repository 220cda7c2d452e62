"""Recognising runs that rank a sample of candidates, such as each relevant item among 100 random ones."""

from __future__ import annotations

from typing import NamedTuple

from metrics.findings import Finding
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy

SAMPLED = "sampled-candidates"
LONGEST = 1 / 3  # of the catalogue; a longer list may be a full ranking less the user's history
NEARLY_ALL = 0.9
FEWEST_USERS = 10  # a few lists can hold all their relevant items by luck


class ListCounts(NamedTuple):
    """The users who have a list and a relevant item, and those whose list is short yet holds all such items."""

    users: int = 0
    complete: int = 0


def count_complete_lists(configured: ConfiguredStudy, run: RunKey) -> ListCounts:
    """Count over all users, whatever the segment, because sampling is a property of the whole run."""
    if configured.study.truth is None or not configured.study.inputs[run].lists:
        return ListCounts()
    ranking, relevant = configured.ranking(run), configured.relevant_count
    lengths, found = ranking.lists.lengths, configured.truth.count(configured.relevant & (ranking.truth_rank > 0))
    counted = (lengths > 0) & (relevant > 0)
    complete = counted & (found == relevant) & (lengths <= LONGEST * configured.catalog.size)
    return ListCounts(int(counted.sum()), int(complete.sum()))


def sampled_candidates(counts: ListCounts) -> list[Finding]:
    """The finding, if the counts of all partitions together call for it."""
    if counts.users < FEWEST_USERS or counts.complete < NEARLY_ALL * counts.users:
        return []
    summary = "nearly every list holds all of its user's relevant items and is far shorter than the catalogue"
    action = "The lists look like sampled candidates. Read the AUC among the listed items, auc(among=listed)@all."
    effect = "These scores are not comparable with those of full ranking, and may even order the systems differently."
    return [Finding(SAMPLED, "serious", summary, counts.complete, "user", action, effect)]
