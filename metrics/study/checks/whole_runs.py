"""Faults that only all of a run's lists together can show. Each partition counts, and the sums decide."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metrics.findings import Finding
from metrics.kernels.arrays import Array, sort_order
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy

SAMPLED = "sampled-candidates"
REFUSED = "refused"  # the code of a finding that is raised as an error
LONGEST = 1 / 3  # of the catalogue; a longer list may be a full ranking less the user's history
NEARLY_ALL = 0.9
FEWEST_USERS = 10  # a few lists can hold all their relevant items by luck
FEWEST_OTHERS = 3  # in a list of sampled candidates; a shorter one may merely be a good top 1
FEWEST_TIES = 20
ODD_LISTS = 2_000  # of each sort, in each partition
FIRST_SLOTS = 10_000  # if no two of these have one score, and no tie needed a rule, the run is taken to have no ties


class ListCounts(NamedTuple):
    """Counts of lists, over all users whatever the segment."""

    users: int = 0  # those with a list and a relevant item
    complete: int = 0  # short, and yet with all their relevant items
    sampled: int = 0  # complete, and with other items too
    favoured: int = 0  # with a tie of relevant and other items, in which the relevant ones come first
    unfavoured: int = 0  # with a tie in which they do not
    by_file: int = 0  # with a tie that the file's order broke, though the user did not ask for that
    timed: int = 0  # with a time, as their user's truth has
    late: int = 0  # made after all of that truth
    unjudged: int = 0  # with an item that is not in their user's truth
    low: int = 0  # with none such, and whose best rank is not the first
    restarted: int = 0  # whose ranks count up from the top more than once
    tied: int = 0  # whose ranks repeat in any other way


def count_lists(configured: ConfiguredStudy, run: RunKey, k: int) -> ListCounts:
    """The counts for one partition of the users. `k` is the deepest cut-off in use."""
    if not configured.study.inputs[run].lists:
        return ListCounts()
    flags = dict(_restarts(configured, run, k))
    if configured.study.truth is not None:
        for check in (_complete, _ties, _late, _only_truth):
            flags.update(check(configured, run, k))
    return ListCounts(**{name: int(np.count_nonzero(lists)) for name, lists in flags.items()})


Flags = Iterator[tuple[str, Array]]  # a field of `ListCounts`, and the lists that count towards it


def _complete(configured: ConfiguredStudy, run: RunKey, k: int) -> Flags:
    if configured.study.real_candidates:
        return
    ranking, relevant = configured.ranking(run, k), configured.relevant_count
    lengths, found = ranking.lists.lengths, configured.truth.count(configured.relevant & (ranking.truth_rank > 0))
    yield "users", (counted := (lengths > 0) & (relevant > 0))
    yield "complete", (complete := counted & (found == relevant) & (lengths <= LONGEST * configured.catalog.size))
    yield "sampled", complete & (lengths >= relevant + FEWEST_OTHERS)


def _ties(configured: ConfiguredStudy, run: RunKey, k: int) -> Flags:
    """Flag the lists by where their hits stand among equal scores. Only a hit's two neighbours are read."""
    ranking, rows = configured.ranking(run, k), configured.study.runs.get(run)
    lists, level, by_rule = ranking.lists, ranking.lists.score, len(ranking.tied_users) > 0
    if rows is None or (by_rule and configured.ties not in ("auto", "file")):
        return
    if level is None and by_rule and rows.rank is not None and rows.size == lists.size:
        level = rows.rank[sort_order(rows.owner, rows.rank)]
    if level is None or not (by_rule or (level[1:][:FIRST_SLOTS] == level[:-1][:FIRST_SLOTS]).any()):
        return
    hit = np.flatnonzero(configured.relevant & (ranking.truth_rank > 0))
    user = configured.truth.owner_of(hit)
    slot, is_hit = lists.starts[user] + ranking.truth_rank[hit] - 1, np.zeros(lists.size, bool)
    is_hit[slot] = True

    def tied_with_miss(step: int) -> Array:
        other = np.clip(slot + step, lists.offsets[user], lists.offsets[user + 1] - 1)
        return np.bincount(user[~is_hit[other] & (level[other] == level[slot])], minlength=len(lists)) > 0

    yield "unfavoured", tied_with_miss(-1)
    yield "favoured", (favoured := tied_with_miss(1))
    yield "by_file", favoured[ranking.tied_users] & (configured.settings.ties == "auto")


def _late(configured: ConfiguredStudy, run: RunKey, k: int) -> Flags:
    timeline, truth, study = configured.ranking(run, k).timeline, configured.truth, configured.study
    if timeline and truth.time is not None and study.inputs[run].dated == study.truth_dated:
        made = timeline.snapshots.reduce(np.fmax, timeline.snapshots.time, np.nan)
        lead = truth.reduce(np.fmax, truth.time, np.nan) - made
        yield "timed", ~np.isnan(lead)
        yield "late", lead < 0


def _only_truth(configured: ConfiguredStudy, run: RunKey, k: int) -> Flags:
    ranking, rows, settings = configured.ranking(run, k), configured.study.runs.get(run), configured.settings
    if rows is None or configured.ordered_by(run) != "rank" or settings.rank_gaps or settings.discount_gaps:
        return
    judged = (configured.truth.lengths > 0) & (ranking.lists.lengths > 0)
    yield "unjudged", (unjudged := judged & (ranking.joined.found.lengths < ranking.lists.lengths))
    if rows.rank is not None and judged.any() and not unjudged.any():
        best = rows.reduce(np.fmin, rows.rank.astype(float), np.nan)[judged]
        yield "low", best > np.fmin(np.fmin.reduce(best), 1)


def _restarts(configured: ConfiguredStudy, run: RunKey, k: int) -> Flags:
    """Flag the lists whose ranks repeat, among some that were not simply in order. A clean run has none."""
    ranking, rows = configured.ranking(run, k), configured.study.runs.get(run)
    odd = (ranking.tied_users, ranking.conflicting_users, ranking.repeats[0])
    users = np.unique(np.concatenate([some[:ODD_LISTS] for some in odd]))
    if rows is None or rows.rank is None or rows.snapshot is not None or not len(users):
        return
    rows = rows.only(users)
    rank = np.asarray(rows.rank, float)
    best = rows.reduce(np.fmin, rank, 0)
    places, top = rows.reduce(np.fmax, rank, 0) - best + 1, rank == np.repeat(best, rows.lengths)
    step = np.diff(rank, prepend=np.nan) == 1
    end_to_end = (rows.count(top | step) == rows.lengths) & (rows.count(top & np.roll(step, -1)) > 1)
    merged = (places > 2) & (rows.lengths == places * rows.count(top)) & (rows.count(top) > 1)
    crowded = (ranking.lists.lengths[users] > places) & ~(rank % 1).any()  # mere copies of a list are not
    yield "restarted", crowded & (end_to_end | merged)
    yield "tied", crowded & ~(end_to_end | merged)


def whole_run_findings(counts: ListCounts) -> Iterator[Finding]:
    """The findings that the counts of all partitions together call for."""
    if counts.restarted > counts.tied:
        summary = "its ranks start again within a user's rows, so it holds several lists for a user"
        action = "Keep one list for each user, or tell them apart in a system, seed or snapshot column."
        yield Finding(REFUSED, "serious", summary, action=action)
    if counts.low and not counts.unjudged:
        summary = "it lists only items of the truth, with ranks that leave places empty"
        action = "Closing the gaps would give a perfect score. Give each user's whole list; or, to score the items at "
        action += "these ranks, use " + argument("preset", "rectools") + "."
        yield Finding(REFUSED, "serious", summary, counts.low, "user", action)
    if counts.favoured >= FEWEST_TIES and not counts.unfavoured:
        summary = "wherever relevant and other items have equal scores, the file puts the relevant ones first"
        action = "Its order gives away the truth. "
        if counts.by_file:
            action += "Choose a rule for ties, such as " + argument("ties", "worst") + " or " + argument("ties", "id")
            yield Finding(REFUSED, "serious", summary, counts.favoured, "user", action + ".")
        else:
            action += "Try " + argument("order", "score") + " with " + argument("ties", "worst") + "."
            effect = "As it is, even a constant score is perfect."
            yield Finding("ties-favour-truth", "serious", summary, counts.favoured, "user", action, effect)
    if counts.late > counts.timed / 2:
        summary = "most of the lists that are scored were made after all of their user's truth"
        action = "Each user's latest list was scored. Leave out the snapshots from the truth's time on."
        effect = "The system may have seen the truth already."
        yield Finding("lists-after-truth", "serious", summary, counts.late, "user", action, effect)
    sampled = counts.sampled >= NEARLY_ALL * counts.users or counts.complete == counts.users
    if sampled and counts.users >= FEWEST_USERS:
        summary = "nearly every list holds all of its user's relevant items and is far shorter than the catalogue"
        action = "The lists look like sampled candidates. Read the AUC among the listed items, auc(among=listed)@all."
        effect = "These scores are not comparable with those of full ranking, and may order the systems differently."
        yield Finding(SAMPLED, "serious", summary, counts.complete, "user", action, effect)
