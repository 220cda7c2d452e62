"""Cards of one user."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from dashboard.cards.card import Card, View
from dashboard.tables.online import records
from dashboard.tables.scores import leaderboard_sheet
from metrics.analysis.defaults import COSTS, headline
from metrics.analysis.leaderboard import MetricColumn
from metrics.analysis.one_user import UserRecord, user_scores
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.wording import counted, formatter, inline
from metrics.errors import Unavailable
from metrics.lacks import Lack
from metrics.measures.outcomes import Score


def scores(view: View, user: int, name: str) -> Card:
    texts = [*headline(view.evaluation), *COSTS.values()]
    frame = user_scores(view.evaluation, user, list(dict.fromkeys([view.metric, *map(view.spec, texts)])), view.systems)
    if frame.empty:
        raise Unavailable("no metric counts this user")
    undefined = Score(None, 0, Lack("This metric does not count this user"))
    columns = [
        MetricColumn(
            spec, {system: undefined if math.isnan(value) else Score(value, 1) for system, value in own.items()}
        )
        for spec, own in frame.items()
    ]
    first = columns[0]
    label, write = f"{inline(first.spec.label)} of user {name}", formatter(first.values.values())
    # One user may be served best by any system, so none is set aside for being at chance level overall.
    statement = who_leads(label, first.values, replace(view.focus, chance=frozenset()), first.spec.sign, write)
    sheet = leaderboard_sheet(columns, list(frame.dropna(how="all").index))
    return Card(statement, "The best value of each metric is bold.", sheet)


def lists(record: UserRecord) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    """Per system, a summary and the entries of its list."""
    return {
        system: (
            counted(int(frame["hit"].sum()), "hit") if "hit" in frame and len(frame) else counted(len(frame), "item"),
            [_entry(row) for row in records(frame)],
        )
        for system, frame in record.lists.items()
    }


def _entry(row: dict[str, Any]) -> dict[str, Any]:
    rating, distance = row.get("rating"), row.get("distance")
    flags = {
        "✓ liked": row.get("hit"),
        f"rated {rating or 0:g}": rating is not None and not row["hit"],
        "seen before": row.get("seen"),
        "blocked": row.get("blocked"),
    }
    about = [
        (row.get("tier") or "").upper(),
        row.get("categories"),
        None if distance is None else f"distance {distance:.2f}",
    ]
    return {
        "title": row.get("title") or row["item"],
        "hit": row.get("hit"),
        "flags": [flag for flag, holds in flags.items() if holds],
        "about": " · ".join(filter(None, about)),
    }
