"""A next-item study from a log of clicks: one cut in time, and three baselines that predict each later click."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from metrics.baselines.interactions import Interactions, codes, sorted_ids
from metrics.baselines.lists import by_popularity
from metrics.baselines.splits import split_time, with_times
from metrics.derived.combining import fallback
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.table import Entry, Table
from metrics.kernels.arrays import Array, changes, offsets_of, sort_order
from metrics.kernels.ragged import Lists
from metrics.messages import argument

SYSTEMS = ("popularity", "last-seen", "markov")
LOOK_BACK = 10  # `last-seen` reads this many events for each place in its list


def fit_sequences(log: Table, test_share: float, k: int) -> tuple[list[Entry], list[Finding]]:
    """Cut a log into a history and a truth, and make each system's list after each event of the truth but the last.

    A sequence is a session, or a user if there are none. One that spans the cut starts again in the truth.
    """
    events, findings = Interactions.from_table(log.data), list[Finding]()
    timed = with_times(events, log.label, "Name the column with " + argument("column", "time=HEADER") + ".", findings)
    # The files keep the log's word for its users, by which the study will call them.
    names = {"user": "session" if "session" in log.columns["user"].lower() else "user"}
    names |= {"request": "request" if names["user"] == "session" else "session"} if "request" in log.columns else {}
    owners = [codes(log.data[role], sorted_ids([log.data[role]]))[timed] for role in names]
    assert events.time is not None
    order = sort_order(*owners, events.time[timed])
    rows, time = np.flatnonzero(timed)[order], events.time[timed][order]
    late = time >= split_time(time, test_share)
    events, first = events.take(rows), changes(*(own[order] for own in owners), late)
    ids = pa.table({header: log.data[role].take(rows).cast(pa.string()) for role, header in names.items()})
    followed = ~np.append(first[1:], True)
    if not len(asked := np.flatnonzero(followed & late)):
        raise InputError(
            f"{log.label}: no {[*names.values()][-1]} has two events after the cut in time, so there is no next item "
            "to predict. Raise " + argument("test_share") + ", or check the columns of the user and the time."
        )
    step = asked - np.maximum.accumulate(np.where(first, np.arange(len(first)), 0))[asked] + 1
    popular = by_popularity(events.take(~late).matrix())
    top = np.tile(popular[:k].astype(np.int32), len(asked))
    everywhere = Lists(offsets_of(np.full(len(asked), len(popular[:k]))), top, None)
    successors = _successors(events.item, np.flatnonzero(followed & ~late), popular, events.shape[1])
    own = (everywhere, _last_seen(events.item, asked, step, k), successors.head(k).only(events.item[asked]))
    plain = events.table()
    table = ids.append_column("item", plain["item"]).append_column("time", plain["time"])
    entries = [Entry("history", table.filter(~late)), Entry("truth", table.filter(late))]
    for name, lists in zip(SYSTEMS, own, strict=True):
        lists = fallback([lists, everywhere]).head(k)
        columns = {"step": step[lists.owner], "item": events.item_ids.take(lists.item), "rank": lists.rank}
        named = {header: ids[header].take(asked[lists.owner]) for header in ids.column_names}
        entries.append(Entry("run", pa.table(named | columns), name))
    return entries, findings


def _last_seen(item: Array, asked: Array, step: Array, k: int) -> Lists:
    """After each `asked` event, the distinct items of its sequence so far, the latest first."""
    order, again = sort_order(item), np.full(len(item), len(item))
    same = item[order[1:]] == item[order[:-1]]
    again[order[:-1][same]] = order[1:][same]  # the next event with the same item
    request, event, found, active = [], [], np.zeros(len(asked), int), np.arange(len(asked))
    for back in range(min(LOOK_BACK * k, step.max())):
        active = active[(back < step[active]) & (found[active] < k)]
        new = active[again[asked[active] - back] > asked[active]]
        found[new] += 1
        request.append(new)
        event.append(asked[new] - back)
    items = item[np.concatenate(event)][sort_order(np.concatenate(request))]
    return Lists(offsets_of(found), items.astype(np.int32), None)


def _successors(item: Array, followed: Array, popular: Array, items: int) -> Lists:
    """For each item, those that came next in the `followed` events: the commonest first, then by `popular`."""
    pairs, counts = np.unique(item[followed] * items + item[followed + 1], return_counts=True)
    before, after = np.divmod(pairs, items)
    place = np.zeros(items, int)
    place[popular] = np.arange(len(popular))
    order = np.lexsort((place[after], -counts, before))
    return Lists.by_owner(before, items, after[order].astype(np.int32), None)
