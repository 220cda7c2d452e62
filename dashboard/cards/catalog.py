"""Cards of coverage, the long tail and the mix of items."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from dashboard.cards.card import Card, card, legend_notes
from dashboard.cards.options import RUN, Chosen, Option, Picker, Switch, column_choice, two_runs
from dashboard.charts.bars import ranked_bars, side_by_side, stacked_shares
from dashboard.charts.lines import curves, long_tail
from dashboard.charts.points import cloud
from dashboard.charts.style import Axis, palette_of
from dashboard.tables.matrix import Matrix
from metrics.analysis import catalog as data
from metrics.analysis import misses
from metrics.analysis.statements import catalog as said
from metrics.analysis.statements.base import Statement
from metrics.analysis.statements.matrices import NothingToCompare, closest_pair, tier_moves
from metrics.analysis.statements.scores import who_leads
from metrics.analysis.view import View
from metrics.analysis.wording import Write, formatter, percent, percent_beside
from metrics.errors import InputError, Unavailable
from metrics.lacks import lack_of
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


def _pairs(view: View, chosen: Chosen) -> dict[str, str]:
    seeds = {"Seed to list": "seed"} if view.evaluation.settings.item_to_item else {}
    return {"Rank to next": "consecutive", "Earlier to later": "all", "History to list": "history", **seeds}


def values_of_column(view: View, chosen: Chosen) -> list[str]:
    """The values of the chosen column of the items table, the commonest first."""
    if not (values := data.attribute_values(view.evaluation.metadata, chosen["column"])):
        raise Unavailable(f"the column '{chosen['column']}' is empty")
    return values


PAIRS_CHOICE = Picker("Pairs", "pairs", offer=_pairs, default="consecutive")


@card(
    "Lorenz curves",
    report="More on the costs",
    from_top=Picker("Show", "lorenz", offer={"Most recommended first": True, "Least first": False}, default=True),
    of_views=Option(default=False),
)
def lorenz(view: View, *, from_top: bool, of_views: bool, by: str | None = None) -> Card:
    """How unequally items are recommended, or viewed. `from_top=False` gives the classic Lorenz curves."""
    if of_views:
        frame = data.lorenz(view.evaluation.metadata, data.views(view.evaluation, view.systems), by)
    else:
        frame = data.mean_lorenz(view.evaluation, view.systems, by)
    frame = frame.rename(columns={"items": "x", "share": "y"})
    what, verb = ("views", "viewed") if of_views else ("slots", "recommended")
    statement = said.concentration(frame, view.focus, what, by)
    notes = legend_notes(frame.groupby("system")["gini"].first().to_dict(), "{:.2f}".format, "Gini")
    each, whole = (f"values of {by}", f"the values of {by}") if by else ("items", "the catalogue")
    reading = f"On the dotted line all {each} get equally many {what}. The further from it, the more a few take."
    if by and not of_views:
        reading += f" As a metric: {write_spec('gini', view.k, column=by)}."
    frame = frame.filter(["system", "x", "y", "gini", "low", "high"])
    x, diagonal = Axis(f"Share of {whole}, least {verb} first", percent=True), [0.0, 1.0]
    if from_top:
        frame = frame[frame["x"] < 1].assign(x=1 - frame["x"], y=1 - frame["y"]).iloc[::-1]
        frame = frame.assign(low=1 - frame["high"], high=1 - frame["low"]) if "low" in frame else frame
        x = Axis(f"Share of {whole}, most {verb} first (log scale)", percent=True, log=True)
        diagonal = np.geomspace(frame["x"].min(), 1, 50).tolist()
    chart = curves(
        frame, palette_of(view), x, Axis(f"Share of the {what}", percent=True), diagonal=diagonal, notes=notes
    )
    return Card(statement, reading, chart)


def _providers(view: View, chosen: Chosen) -> list[str]:
    """The columns that suit a Lorenz curve of providers, and any other that was named."""
    metadata = view.evaluation.metadata
    named = [name for name in metadata.item_columns if name == chosen.get("column")]
    if not (columns := [*data.provider_columns(metadata), *named]):
        why = "no column of the items table says who provides each item. Name one"
        raise Unavailable(why if metadata.item_columns else lack_of("items"))
    return columns


@card("Providers", column=Picker("Attribute", "provider-column", offer=_providers, look="menu"))
def provider_lorenz(view: View, column: str) -> Card:
    """How unequally the slots go to the values of a column of the items table: by default, the providers."""
    return lorenz(view, from_top=False, by=column)


@card("The long tail", plot="long_tail")
def popularity(view: View) -> Card:
    """The items by popularity, in their three tiers."""
    curve, tiers = data.popularity_curve(view.evaluation.metadata)
    statement = said.HeadTier(int(tiers["items"].iloc[0]), int(tiers["items"].sum()), tiers["share"].iloc[0])
    reading = "Items by popularity in the history, cut into three tiers by their share of it."
    return Card(statement, reading, long_tail(curve, tiers))


@card("Tier shares", report="More on the costs")
def tier_shares(view: View) -> Card:
    """How the lists divide among head, mid and tail items."""
    shares = pd.DataFrame({tier.upper(): view.standing(f"{tier}_share").values for tier in TIERS})
    chart = stacked_shares(shares, palette_of(view), Axis(f"Share of the top {view.k}", percent=True))
    reading = "How each system's lists divide among the most popular (HEAD), middling and rare (TAIL) items."
    return Card(who_leads("head share", shares["HEAD"].to_dict(), view.focus, 0, percent), reading, chart)


@card("Moves between tiers", report="More on the costs", pairs=PAIRS_CHOICE)
def transitions(view: View, pairs: str) -> Card:
    """Each system's moves between tiers. `pairs` is "consecutive", "all", "history" or "seed"."""
    found = data.transition_matrices(view.evaluation, view.order, pairs)
    matrices = [
        Matrix(
            TIER_NAMES,
            [f"→ {name}" for name in TIER_NAMES],
            Matrix.texts_of(shares, percent),
            shares,
            system,
            [f"n = {count:,.0f}" for count in counts],
            values=shares,
        )
        for system, (shares, counts) in found.items()
    ]
    staying = {system: shares[0, 0] for system, (shares, counts) in found.items() if counts[0]}
    statement: Statement = NothingToCompare("no pair starts in the head")
    if staying:
        statement = who_leads("HEAD → HEAD", staying, view.focus, 0, percent)
    reading = f"From {PAIRS[pairs]}. Each row sums to 100% over its n pairs; a large HEAD → HEAD means little novelty."
    return Card(statement, reading, matrices)


@card("The difference between two systems", pairs=PAIRS_CHOICE, **two_runs("moves", "Minus"))
def transition_difference(view: View, system: str, other: str, *, pairs: str) -> Card:
    """One system's moves between tiers, minus another's."""
    found = data.transition_matrices(view.evaluation, [system, other], pairs)
    blank = np.full((len(TIERS), len(TIERS)), np.nan)
    ours, theirs = (found[name][0] if name in found else blank for name in (system, other))
    points = pd.DataFrame(100 * (ours - theirs), TIER_NAMES, TIER_NAMES).round()
    texts = Matrix.texts_of(points, formatter([100], signed=True))
    reading = f"{system} minus {other}, in percentage points. Blue (+) is more often, orange (−) less."
    matrix = Matrix(TIER_NAMES, [f"→ {name}" for name in TIER_NAMES], texts, points / 50, values=100 * (ours - theirs))
    return Card(tier_moves(system, other, points), reading, [matrix])


@card("Overlap between systems")
def overlap(view: View) -> Card:
    """The share of items that every two systems' lists have in common."""
    shares = data.overlap(view)
    names, apart = list(shares.index), shares.mask(np.eye(len(shares), dtype=bool))
    write = percent if len(names) <= 12 else "{:.0%}".format
    reading = f"The share of the row system's top {view.k} that the column system also lists for the same user."
    reading += view.only_shown(len(names))
    matrix = Matrix(names, names, Matrix.texts_of(apart, write), apart, systems=True, values=apart)
    return Card(closest_pair(apart, "overlap", write), reading, [matrix])


def _item_groupings(view: View, chosen: Chosen) -> dict[str, str]:
    metadata = view.evaluation.metadata
    tiers = {"Popularity tier": "tier"} if "tier" in metadata.items.column_names else {}
    if not (offered := tiers | {name: name for name in data.item_columns(metadata)}):
        raise Unavailable(lack_of("catalog"))
    return offered


@card(
    "Parity between groups", system=RUN, column=Picker("Group items by", "parity", offer=_item_groupings, look="menu")
)
def parity(view: View, column: str, system: str) -> Card:
    """Each group's share of the catalogue, of the likes, of a system's lists and of its hits.

    `column` is a column of the items table, or "tier".
    """
    counts = {"Lists": data.lists_holding(view.evaluation, system)}
    with suppress(Unavailable):
        likes = misses.likes(view.evaluation, system, view.k)
        counts = {"Likes": likes["liked"], **counts, "Hits": likes["found"]}
    if "Lists" not in (shares := data.group_shares(view.evaluation.metadata, column, counts)):
        raise Unavailable(f"{system} lists no item of the catalogue for these users")
    statement = said.underlisted(system, shares)
    largest = shares.max(axis=1).sort_values(ascending=False, kind="stable").index
    shown = shares[shares.index.isin(list(dict.fromkeys([statement.group, *largest]))[:MOST_VALUES])]
    reading = f"Each group's share of the items in the catalogue, in the truth, and in the top {view.k}."
    reading += " An item with several values counts for each." * bool(shares["Catalogue"].sum() > 1.001)
    reading += f" Of {len(shares):,} groups, these are the heading's and the largest." * (len(shown) < len(shares))
    name = data.item_columns(view.evaluation.metadata).get(column, column)
    reading += f" As metrics: {' and '.join(write_spec(metric, view.k, column=name) for metric in ('rsp', 'reo'))}."
    shown = shown.rename(columns={"Likes": "Ratings"}) if view.lacks_threshold else shown
    return Card(statement, reading, side_by_side(shown, Axis("Share", percent=True)))


@card(
    "Exposure by attribute",
    column=column_choice("item-column"),
    divided=Switch(
        "Divide an item among its values",
        "divided",
        when=lambda view, chosen: pa.types.is_list(view.evaluation.metadata.item_columns[chosen["column"]].type),
    ),
)
def attribute_mix(view: View, column: str, *, divided: bool) -> Card:
    """The lists' shares by a column of the items table. `divided` splits an item among its several values."""
    listed, references = data.attribute_mix(view.evaluation, view.systems, column, divided)
    usual = references.iloc[0]
    statement = said.departure(listed, usual, view.focus)
    largest = pd.concat([references, listed]).max().sort_values(ascending=False, kind="stable").index
    wanted = list(dict.fromkeys([*(value for _, value, *_ in statement.furthest), *largest]))[:MOST_VALUES]
    rows = pd.concat([references, listed]).loc[:, usual.index.isin(wanted)]
    shades = (rows - usual[rows.columns]) / ((listed - usual).abs().max().max() or 1)
    matrix = Matrix(
        list(rows.index), list(rows.columns), Matrix.texts_of(rows, percent), shades, systems=True, values=rows
    )
    reading = f"Shares by {column}. Blue is more than in the catalogue, orange less."
    if divided:
        reading += " An item with several values is divided among them."
    elif usual.sum() > 1.001:
        reading += " An item with several values counts for each, so a row can pass 100%."
    if len(usual) > MOST_VALUES:
        reading += f" Of {len(usual):,} values, these are the heading's and those with the largest shares."
    return Card(statement, reading, [matrix])


@card(
    "Against a target",
    column=column_choice("policy-column"),
    value=Picker("Value", "policy-value-{column}", offer=values_of_column, look="menu"),
    target=Option(),
)
def against_target(view: View, column: str, value: str, target: float | None) -> Card:
    """The lists' share of one value in a column of the items table, beside a target share from 0 to 1."""
    if target is not None and not 0 <= target <= 1:
        raise InputError(f"target cannot be {target!r}. Give a share from 0 to 1.")
    listed, references = data.attribute_mix(view.evaluation, view.systems, column)
    shares = listed[value].sort_values(ascending=False, kind="stable").to_dict()
    marks = {"catalogue": float(references[value].iloc[0])}
    write: Write = percent
    statement = who_leads(f"share of {value}", shares, view.focus, 0, write)
    if target is not None:
        marks["target"], write = target, percent_beside(target, shares.values())
        statement = said.meets_target(value, shares, target, write)
    axis = Axis(f"Share of the top {view.k}", percent=True)
    spec = write_spec("attribute_share", view.k, column=column, value=value)
    reading = f"The share of each list with {value} under {column}. As a metric: {spec}."
    return Card(statement, reading, ranked_bars(shares, palette_of(view), axis, marks=marks, write=write))


@card("Exposure against popularity", system=RUN)
def exposure_by_popularity(view: View, system: str) -> Card:
    """How often a system lists each item, against the item's popularity."""
    items, share = data.exposure_by_popularity(view.evaluation, system)
    names = data.item_names(items)
    texts = [
        f"{name}: {users:,} users, {lists:,.0f} lists" + (f"; {count - 1:,} more items near it" if count > 1 else "")
        for name, users, lists, count in zip(names, items["popularity"], items["lists"], items["count"], strict=True)
    ]
    cells = items.assign(x=items["popularity"] + 1, y=items["lists"] + 1, text=texts)
    x, y = Axis("Users in the history + 1", log=True), Axis("Lists that hold the item + 1", log=True)
    reading = "Each dot is an item, or several that lie close together. Those at 1 are never recommended."
    return Card(said.TopTenth(system, share), reading, cloud(cells, palette_of(view, system).colour(system), x, y))
