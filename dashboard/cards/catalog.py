"""Cards of coverage, the long tail and the mix of items."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dashboard.cards.card import Card, View
from dashboard.cards.scores import spread
from dashboard.charts.bars import ranked_bars, stacked_shares
from dashboard.charts.lines import curves, long_tail
from dashboard.charts.points import cloud
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from metrics.analysis import catalog as data
from metrics.analysis.wording import counted, formatter, percent
from metrics.measures.spec import write_spec
from metrics.study.catalog import TIERS

TIER_NAMES = [tier.upper() for tier in TIERS]
PAIRS = {
    "consecutive": "each rank to the next",
    "all": "every earlier item to every later one",
    "history": "the user's history to their list",
    "seed": "the seed item to its list",
}
MOST_VALUES = 12


def lorenz(view: View, of_views: bool = False) -> Card:
    counts = (data.views if of_views else data.exposure)(view.evaluation, view.systems)
    frame = data.lorenz(view.evaluation.metadata, counts).rename(columns={"items": "x", "share": "y"})
    gini, what = frame.groupby("system")["gini"].first().to_dict(), "views" if of_views else "recommendations"
    x = Axis(f"Share of the catalogue, fewest {what} first", percent=True)
    notes = {system: f" (Gini {value:.2f})" for system, value in gini.items()}
    chart = curves(frame, view.palette, x, Axis(f"Share of {what}", percent=True), diagonal=[0, 1], notes=notes)
    reading = (
        f"On the dotted line all items get equally many {what}. The lower a curve sags, the more a few items take."
    )
    return Card(spread(f"The Gini index of {what}", gini, "{:.2f}".format), reading, chart)


def popularity(view: View) -> Card:
    curve, tiers = data.popularity_curve(view.evaluation.metadata)
    head = int(tiers["items"].iloc[0])
    heading = (
        f"The head, {counted(head, 'item')} or {percent(head / tiers['items'].sum())} of the catalogue, "
        f"holds {percent(tiers['share'].iloc[0])} of the history"
    )
    reading = "Items by popularity in the history, cut into three tiers by their share of it."
    return Card(heading, reading, long_tail(curve, tiers))


def tier_shares(view: View) -> Card:
    shares = pd.DataFrame({tier.upper(): view.column(f"{tier}_share").values for tier in TIERS})
    chart = stacked_shares(shares, view.palette, Axis(f"Share of the top {view.k}", percent=True))
    reading = "How each system's lists divide among the most popular (HEAD), middling and rare (TAIL) items."
    return Card(spread("The head's share of the lists", shares["HEAD"].to_dict(), percent), reading, chart)


def transitions(view: View, pairs: str) -> Card:
    found = data.transition_matrices(view.evaluation, view.systems, pairs)
    matrices = [
        Matrix(
            TIER_NAMES,
            [f"→ {name}" for name in TIER_NAMES],
            Matrix.texts_of(shares, percent),
            shares,
            system,
            [f"n = {count:,.0f}" for count in counts],
        )
        for system, (shares, counts) in found.items()
    ]
    staying = {system: shares[0, 0] for system, (shares, counts) in found.items() if counts[0]}
    heading = spread("HEAD → HEAD", staying, percent) if staying else "No pair starts in the head"
    reading = f"From {PAIRS[pairs]}. Each row sums to 100% over its n pairs; a large HEAD → HEAD means little novelty."
    return Card(heading, reading, matrices)


def transition_difference(view: View, pairs: str, system: str, other: str) -> Card:
    found = data.transition_matrices(view.evaluation, [system, other], pairs)
    change, points = found[system][0] - found[other][0], formatter([100], signed=True)
    texts = Matrix.texts_of(change, lambda value: points(round(100 * value)))
    heading = f"{system} and {other} move between tiers alike"
    if (size := np.nan_to_num(np.abs(change))).max() >= 0.005:
        row, column = np.unravel_index(size.argmax(), size.shape)
        cell = f"{TIER_NAMES[row]} → {TIER_NAMES[column]}"
        heading = f"{system} differs most from {other} in {cell}: {texts[row][column]} points"
    reading = f"{system} minus {other}, in percentage points. Blue (+) is more often, orange (−) less."
    return Card(heading, reading, [Matrix(TIER_NAMES, [f"→ {name}" for name in TIER_NAMES], texts, 2 * change)])


def overlap(view: View) -> Card:
    shares = data.overlap(view.evaluation, view.systems)
    names, apart = list(shares.index), np.where(np.eye(len(shares), dtype=bool), np.nan, shares.to_numpy())
    row, column = np.unravel_index(np.nan_to_num(apart, nan=-1).argmax(), apart.shape)
    heading = f"{names[row]} and {names[column]} agree most: {percent(apart[row, column])} of their recommendations"
    if not np.nan_to_num(apart).any():
        heading = "No two systems recommend the same item to a user"
    write = percent if len(names) <= 12 else lambda share: f"{100 * share:.0f}"
    reading = f"The percentage of the row system's top {view.k} that the column system also lists for the same user."
    return Card(heading, reading, [Matrix(names, names, Matrix.texts_of(apart, write), apart, systems=True)])


def attribute_mix(view: View, column: str, divided: bool = False) -> Card:
    """`divided`: an item with several values divides its weight among them."""
    listed, references = data.attribute_mix(view.evaluation, view.systems, column, divided)
    values = listed.shape[1]
    listed, references = listed.iloc[:, :MOST_VALUES], references.iloc[:, :MOST_VALUES]
    excess = listed - references.iloc[0]
    system, value = excess.stack().abs().idxmax()
    heading = (
        f"{system} departs most from the catalogue: {value} is {percent(listed.loc[system, value])} of its lists, "
        f"against {percent(references[value].iloc[0])}"
    )
    rows = pd.concat([references, listed])
    shades = (rows - references.iloc[0]) / (excess.abs().max().max() or 1)
    matrix = Matrix(list(rows.index), list(rows.columns), Matrix.texts_of(rows, percent), shades, systems=True)
    reading = f"Shares by {column}. Blue is more than in the catalogue, orange less."
    if divided:
        reading += " An item with several values is divided among them."
    elif references.iloc[0].sum() > 1.001:
        reading += " An item with several values counts for each, so a row can pass 100%."
    reading += f" These are the {MOST_VALUES} commonest of {values:,} values." if values > MOST_VALUES else ""
    return Card(heading, reading, [matrix])


def against_target(view: View, column: str, value: str, target: float) -> Card:
    listed, references = data.attribute_mix(view.evaluation, view.systems, column)
    shares = listed[value].sort_values(ascending=False, kind="stable").to_dict()
    marks = {"catalogue": float(references[value].iloc[0]), "target": target}
    reached = sum(share >= target - 1e-12 for share in shares.values())
    heading = f"{value} has its target of {percent(target)} or more under {reached} of {counted(len(shares), 'system')}"
    chart = ranked_bars(shares, view.palette, Axis(f"Share of the top {view.k}", percent=True), marks=marks)
    spec = write_spec("attribute_share", view.k, column=column, value=value)
    return Card(heading, f"The share of each list with {value} under {column}. As a metric: {spec}.", chart)


def exposure_by_popularity(view: View, system: str) -> Card:
    items, share = data.exposure_by_popularity(view.evaluation, system)
    names = items["title"].fillna(items["item"]) if "title" in items else items["item"]
    texts = [
        f"{name}: {users:,} users, {lists:,.0f} lists" + (f"; {count - 1:,} more items near it" if count > 1 else "")
        for name, users, lists, count in zip(names, items["popularity"], items["lists"], items["count"], strict=True)
    ]
    cells = items.assign(x=items["popularity"] + 1, y=items["lists"] + 1, text=texts, row=items.index)
    x, y = Axis("Users in the history + 1", log=True), Axis("Lists that hold the item + 1", log=True)
    heading = f"{system} gives {percent(share)} of its recommendations to the most popular tenth of the catalogue"
    reading = "Each dot is an item, or several that lie close together. The bottom row is never recommended."
    return Card(heading, reading, cloud(cells, view.palette.colour(system), x, y))
