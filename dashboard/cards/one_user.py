"""Cards of one user."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from dashboard import escape
from dashboard.cards.card import Card, card
from dashboard.tables.online import records
from dashboard.tables.scores import scores_sheet
from dashboard.tables.sheet import Cell, Head, Sheet
from dashboard.tables.tiles import Row, Tile
from metrics.analysis.defaults import COSTS, headline
from metrics.analysis.example_users import Example, ExtremeUser, TypicalUser, example_user
from metrics.analysis.one_user import UserRecord, request_table, title_of, user_scores
from metrics.analysis.standing import Standing
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.user_scores import per_user_metric, per_user_values
from metrics.analysis.view import View
from metrics.analysis.wording import counted, formatter, inline, listed
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import Lack
from metrics.measures.outcomes import Score

MOST_TILES = 20
TIER_WORDS = {"head": "Popular", "mid": "Less known", "tail": "Niche"}


@card("Their scores", plot=None)
def scores(view: View, user: int) -> Card:
    """One user's scores under each system."""
    texts = [*headline(view.evaluation), *COSTS.values()]
    frame = user_scores(view.evaluation, user, list(dict.fromkeys([view.metric, *map(view.spec, texts)])), view.systems)
    if frame.empty:
        raise Unavailable("no metric counts this user")
    undefined = Score(None, 0, Lack("This metric does not count this user"))
    standings = [
        Standing(
            spec,
            {system: undefined if math.isnan(value) else Score(value, 1) for system, value in own.items()},
            focus=view.focus_on(spec),
            users=1,
            withholding=view.withholding,
        )
        for spec, own in frame.items()
    ]
    first = standings[0]
    label, write = f"{inline(first.spec.label)} of {title_of(view.evaluation, user)}", formatter(first.values.values())
    sheet = scores_sheet(standings, [name for name in view.order if name in frame.dropna(how="all").index])
    return Card(
        who_leads(label, first.values, first.focus, first.spec.sign, write),
        "The best value of each metric is bold.",
        sheet,
    )


def requests(view: View, rows: Array, shown: int) -> Sheet:
    """A row for each of a user's requests, with each system's score. The one that is `shown` is marked."""
    frame, metric = request_table(view.evaluation, rows), per_user_metric(view.evaluation, view.metric, view.systems)
    values = per_user_values(view.evaluation, metric, view.order)
    write = formatter([value for own in values.values() for value in own[rows]])
    cells = [
        [
            Cell("▶" * (row == shown)),
            *map(Cell, texts),
            *(Cell(write(own[row]), own[row]) for own in values.values()),
        ]
        for row, *texts in frame.itertuples()
    ]
    heads = [*(Head(name, numeric=False) for name in ("", *frame.columns)), *map(Head, values)]
    return Sheet(heads, cells, [f"Under each system stands its {inline(metric.label)}."])


def rivals(view: View) -> tuple[str, str | None]:
    """The leader, and the system that it is set against."""
    system, *others = view.focus.spoken_of(view.scored() or view.systems)
    return system, next(iter(others), None)


def example(view: View, which: Example) -> TypicalUser | ExtremeUser:
    metric = per_user_metric(view.evaluation, view.metric, view.systems)
    return example_user(view.evaluation, metric, which, *rivals(view))


def reading(view: View, record: UserRecord) -> str:
    hits = view.worded(" A tile with a green frame is a hit: an item that the user went on to like.")
    hits = hits if record.seen is None else " A tile with a green frame is the item that came next."
    return "Each row is one system's list, with its first choice on the left." + hits * (record.truth is not None)


def portrait(view: View, record: UserRecord, most: int = MOST_TILES) -> list[Row]:
    """What the systems knew of the user, and what the user went on to like, with up to `most` tiles a row."""
    rows = []
    if (history := record.history) is not None and (len(history) or record.seen is None):
        known = history.sort_values("popularity", ascending=False, kind="stable")
        summary = counted(len(history), "item") + _favourites(history)
        rows.append(Row("What they had before", summary, [_tile(view, row) for row in records(known.head(most))]))
    if record.seen is not None and record.truth is not None:
        cut = f", of which the last {most} are shown" * (len(record.seen) > most)
        seen, following = (
            [_tile(view, row) for row in records(own)]
            for own in (record.seen.tail(most), record.truth.drop(columns="rating"))
        )
        rows.append(Row("What had been seen", f"{counted(len(record.seen), 'event')}{cut}, the latest last", seen))
        rows.append(Row("What came next", "", following))
    elif (truth := record.truth) is not None:
        liked = truth[truth["relevant"]]
        summary = counted(len(liked), "item") + _favourites(liked)
        rows.append(
            Row(
                view.worded("What they went on to like"),
                summary,
                [_tile(view, row) for row in records(liked.head(most))],
            )
        )
    return rows


def _favourites(items: pd.DataFrame) -> str:
    if "categories" not in items:
        return ""
    counts = items["categories"].dropna().str.split(", ").explode().replace("", None).value_counts()
    repeated = [f"{count:,} {name}" for name, count in counts[counts > 1].head(3).items()]
    return f", of which {listed(repeated)}" if repeated else ""


def lists(view: View, record: UserRecord) -> list[Row]:
    """A row for each system."""
    return [
        Row(
            system,
            counted(int(frame["hit"].sum()), "hit") if "hit" in frame and len(frame) else counted(len(frame), "item"),
            [_tile(view, row, record.seen is not None) for row in records(frame)],
            system=True,
        )
        for system, frame in record.lists.items()
    ]


def _tile(view: View, row: dict[str, Any], in_sequence: bool = False) -> Tile:
    title, rating, distance = row.get("title") or row["item"], row.get("rating"), row.get("distance")
    flags = {
        "✓ Came next" if in_sequence else view.worded("✓ Liked"): row.get("hit"),
        f"Rated {rating or 0:g}": rating is not None and not row.get("hit"),
        "Had it before": row.get("seen"),
        "Blocked": row.get("blocked"),
    }
    about = [TIER_WORDS.get(row.get("tier", "")), row.get("categories")]
    hint = [title, *about, None if distance is None else f"Distance from the rest of the list: {distance:.2f}"]
    return Tile(
        title,
        escape.image_url(row.get("image")),
        bool(row.get("hit")),
        [flag for flag, holds in flags.items() if holds],
        " · ".join(filter(None, about)),
        "\n".join(filter(None, hint)),
    )
