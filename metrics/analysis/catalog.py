"""How the catalogue is shown: item by item, along the long tail, and by attribute."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metrics.analysis.aggregations import list_counts, time_counts
from metrics.analysis.chart_data import overlap_query
from metrics.analysis.facts import Fact
from metrics.analysis.replicates import each_replicate
from metrics.analysis.user_scores import grid_points
from metrics.analysis.view import View
from metrics.engine.evaluation import Evaluation
from metrics.engine.metadata import StudyMetadata
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, divide
from metrics.kernels.ragged import Sets
from metrics.lacks import lack_of
from metrics.measures.families.aggregate_diversity import gini_index
from metrics.measures.pooled import weights
from metrics.run_key import RunKey
from metrics.study.attributes import Labels
from metrics.study.catalog import TIERS

CURVE_POINTS = 250
BULK = 0.8
FEWEST_PROVIDERS = 20  # in a column that is not named for them
PROVIDERS = ("provider", "seller", "vendor", "supplier", "merchant", "publisher", "studio", "brand", "artist", "author")


def describe_items(metadata: StudyMetadata, codes: Array) -> pd.DataFrame:
    """Indexed by code: item; where they are known, title, categories, tier, popularity and blocked."""
    items = metadata.items.take(pa.array(codes, pa.int64()))
    columns = {name: items[name] for name in ("item", "title") if name in items.column_names}
    if (categories := metadata.item_columns.get("categories")) is not None and pa.types.is_list(categories.type):
        columns["categories"] = pc.binary_join(categories.take(pa.array(codes, pa.int64())), ", ")
    if "tier" in items.column_names:
        columns |= {"tier": pa.array(TIERS).take(items["tier"]), "popularity": items["popularity"]}
    if "blocked" in items.column_names:
        columns["blocked"] = items["blocked"]
    return pa.table(columns).to_pandas().set_axis(codes)


def item_names(items: pd.DataFrame) -> pd.Series:
    """Name each row of `describe_items` by its title, or else by its id."""
    return items["title"].fillna(items["item"]) if "title" in items else items["item"]


def item_groups(metadata: StudyMetadata, column: str) -> Labels:
    """Group the items by "tier" or by a column of the items table. Numbers make about five ranges."""
    if column == "tier":
        _popularity(metadata)  # which raises without a history
        tiers = metadata.items["tier"].to_numpy()
        split = {name: tiers == at for at, name in enumerate(TIERS)}
    else:
        fact = Fact(column, metadata.item_columns[item_columns(metadata)[column]])
        if not fact.numeric:
            return fact.labels
        split = fact.groups(_members(metadata))
    item, group = np.nonzero(np.array(list(split.values())).T)
    return Labels(list(split), Sets.of(item, group, metadata.items.num_rows))


def item_columns(metadata: StudyMetadata) -> dict[str, str]:
    """List the columns of the items table, each under a name that no built-in grouping has."""
    return {name + " (column)" * (name in ("age", "tier", "category")): name for name in metadata.item_columns}


def group_shares(metadata: StudyMetadata, column: str, counts: dict[str, pd.Series]) -> pd.DataFrame:
    """Give each of the `item_groups` its share of the catalogue, and of each of these counts by item code."""
    labels, members = item_groups(metadata, column), _members(metadata)
    if not labels.names:
        raise Unavailable(f"the column '{column}' is empty")
    weights = {name: np.bincount(own.index, own, len(members)) * members for name, own in counts.items()}
    weights = {name: own / own.sum() for name, own in ({"Catalogue": members} | weights).items() if own.any()}
    return pd.DataFrame({name: own @ labels.matrix for name, own in weights.items()}, labels.names)


def _per_item(evaluation: Evaluation, table: pd.DataFrame, column: str) -> dict[str, Array]:
    size = evaluation.metadata.items.num_rows
    by_system = table.groupby("system", sort=False)
    return {str(system): np.bincount(own["item"], own[column], size) for system, own in by_system}


def exposure(evaluation: Evaluation, systems: Sequence[str], column: str = "lists") -> dict[str, Array]:
    """Per system, how many lists hold each item; or another `column` of `list_counts.exposure`."""
    return _per_item(evaluation, evaluation.table(list_counts.exposure(evaluation.settings.k), systems), column)


def lists_holding(evaluation: Evaluation, system: str) -> pd.Series:
    """Count the lists of one system that hold each item, by its code. It is empty if the users have no list."""
    (answer,) = evaluation.ask([list_counts.exposure(evaluation.settings.k)], [system])[system]
    if not isinstance(answer, pd.DataFrame):
        raise Unavailable(answer.lack)
    return answer.set_index("item")["lists"]


def views(evaluation: Evaluation, systems: Sequence[str]) -> dict[str, Array]:
    """Per system, how often each item was viewed."""
    answers = [row[0] for row in evaluation.ask([time_counts.views()], systems).values()]
    logged = [answer for answer in answers if isinstance(answer, pd.DataFrame)]
    if logged and all(frame.empty for frame in logged):
        raise Unavailable("the events hold no view of a known item. Log views with the event “view”")
    return _per_item(evaluation, evaluation.table(time_counts.views(), systems), "views")


def _members(metadata: StudyMetadata) -> Array:
    return metadata.items["member"].to_numpy()


def _popularity(metadata: StudyMetadata) -> Array:
    if "popularity" not in metadata.items.column_names:
        raise Unavailable(lack_of("history"))
    return metadata.items["popularity"].to_numpy()


def lorenz(metadata: StudyMetadata, counts: dict[str, Array], column: str | None = None) -> pd.DataFrame:
    """Lorenz curves: `items` is the least-shown share of the catalogue, and `share` their share of the counts.

    Each row also has its system, its `gini`, and `few`: the smallest share of the catalogue that gets BULK of them.
    With a `column` of the items table, its values take the place of the items.
    """
    frames, labels = [], None if column is None else Labels.of(metadata.item_columns[column])
    for system, per_item in counts.items():
        ordered = np.sort(per_item @ labels.matrix if labels else per_item[_members(metadata)])
        if ordered.any():
            size, running = len(ordered), np.append(0, np.cumsum(ordered)) / ordered.sum()
            rest = np.searchsorted(running, 1 - BULK + 1e-12, side="right") - 1
            # The curve bends most at its upper end.
            even, upper = np.linspace(0, size, CURVE_POINTS // 2), size - np.geomspace(1, size, CURVE_POINTS // 2)
            marks = np.unique(np.concatenate([even, upper, [rest]]).round().astype(int))
            points = {"items": marks / size, "share": running[marks], "few": (size - rest) / size}
            frames.append(pd.DataFrame({"system": system, "gini": gini_index(ordered), **points}))
    if not frames:
        raise Unavailable("no item of the catalogue is counted")
    return pd.concat(frames, ignore_index=True)


def mean_lorenz(evaluation: Evaluation, systems: Sequence[str], by: str | None = None) -> pd.DataFrame:
    """`lorenz` of the lists. With several runs it is the mean of their curves, and `low` and `high` are their range.

    The curve of their summed counts would look more even than any of them is.
    """
    summed = lorenz(evaluation.metadata, exposure(evaluation, systems), by)
    runs: dict[str, dict[RunKey, pd.DataFrame]] = {}
    for one, own in each_replicate(evaluation, [name for name in systems if len(evaluation.runs_of(name)) > 1]):
        with suppress(Unavailable):
            for system, curve in lorenz(one.metadata, exposure(one, own), by).groupby("system"):
                runs.setdefault(str(system), {})[one.runs_of(str(system))[0]] = curve
    for system, curves in runs.items():
        rows, shares = summed["system"] == system, weights(list(curves))
        heights = np.array(
            [np.interp(summed.loc[rows, "items"], own["items"], own["share"]) for own in curves.values()]
        )
        summed.loc[rows, "share"] = shares @ heights
        summed.loc[rows, "low"], summed.loc[rows, "high"] = heights.min(axis=0), heights.max(axis=0)
        for column in ("gini", "few"):
            summed.loc[rows, column] = np.dot(shares, [own[column].iloc[0] for own in curves.values()])
    return summed


def popularity_curve(metadata: StudyMetadata) -> tuple[pd.DataFrame, pd.DataFrame]:
    """rank and popularity along the catalogue; and per tier, its items and its share of the history."""
    popularity, tier = _popularity(metadata)[_members(metadata)], metadata.items["tier"].to_numpy()[_members(metadata)]
    size = len(popularity)
    marks = np.unique(np.append(np.geomspace(1, size, CURVE_POINTS), np.linspace(1, size, 100)).round().astype(int))
    curve = pd.DataFrame({"rank": marks, "popularity": np.sort(popularity)[::-1][marks - 1]})
    shares = divide(np.bincount(tier, popularity, len(TIERS)), popularity.sum())
    return curve, pd.DataFrame({"items": np.bincount(tier, minlength=len(TIERS)), "share": shares}, list(TIERS))


def transition_matrices(evaluation: Evaluation, systems: Sequence[str], pairs: str) -> dict[str, tuple[Array, Array]]:
    """Per system, the 3×3 shares, NaN in an empty row, and the pairs behind each row."""
    table = evaluation.table(list_counts.transitions(evaluation.settings.k, pairs), systems)
    matrices = {}
    for system, own in table.groupby("system", sort=False):
        counts = own.pivot(index="source", columns="target", values="pairs").to_numpy()
        matrices[str(system)] = divide(counts, counts.sum(axis=1, keepdims=True), np.nan), counts.sum(axis=1)
    return {system: matrices[system] for system in systems if system in matrices}


def overlap(view: View) -> pd.DataFrame:
    """The share of the row system's slots whose item the column system lists for the same user."""
    table = view.evaluation.table(overlap_query(view), view.systems)
    names = list(dict.fromkeys(table["system"]))
    if len(names) < 2:
        raise Unavailable(list_counts.NOT_AMONG if len(view.systems_with("run")) > 1 else lack_of("two runs"))
    shared = table.pivot(index="system", columns="other", values="shared").loc[names, names].to_numpy()
    return pd.DataFrame(divide(np.fmax(shared, shared.T), shared.diagonal()[:, None], np.nan), names, names)


def item_table(evaluation: Evaluation, system: str) -> pd.DataFrame:
    """The catalogue and the listed items, most listed first: `describe_items`, lists; with a truth, hits, hit_rate."""
    counts = evaluation.table(list_counts.exposure(evaluation.settings.k), [system]).set_index("item")
    frame = describe_items(evaluation.metadata, np.union1d(np.flatnonzero(_members(evaluation.metadata)), counts.index))
    for column in counts.columns.intersection(["lists", "hits"]):
        frame[column] = counts[column].reindex(frame.index, fill_value=0)
    if "hits" in frame:
        frame["hit_rate"] = divide(frame["hits"], frame["lists"], np.nan)
    order = [column for column in ("lists", "popularity") if column in frame]
    return frame.sort_values(order, ascending=False, kind="stable")


def exposure_by_popularity(evaluation: Evaluation, system: str) -> tuple[pd.DataFrame, float]:
    """A sample of items for a scatter chart, one per grid cell; and the most popular tenth's share of the slots."""
    members = np.flatnonzero(_members(evaluation.metadata))
    popularity, lists = _popularity(evaluation.metadata)[members], exposure(evaluation, [system])[system][members]
    points = grid_points(np.log1p(popularity), np.log1p(lists))
    rows = points["row"].to_numpy()
    frame = describe_items(evaluation.metadata, members[rows]).assign(
        lists=lists[rows], count=points["count"].to_numpy()
    )
    top = np.argsort(-popularity, kind="stable")[: max(1, len(members) // 10)]
    return frame, float(divide(lists[top].sum(), lists.sum()))


def attribute_mix(
    evaluation: Evaluation, systems: Sequence[str], column: str, spread: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A column per value, commonest first; a row per system, and in the second frame for the catalogue and histories.

    A cell is the share of items that have the value, as `attribute_share` gives it. With `spread`, an item
    with several values divides its weight among them, so that a row sums to 1.
    """
    metadata = evaluation.metadata
    labels = Labels.of(metadata.item_columns[column])
    if not labels.names:
        raise Unavailable(f"the column '{column}' is empty")
    references = {"Catalogue": _members(metadata).astype(float)}
    try:
        histories = evaluation.table(
            list_counts.history_weights(evaluation.settings.k), metadata.systems_with("run")[:1]
        )
        references["Users' histories"] = next(iter(_per_item(evaluation, histories, "weight").values()))
    except Unavailable:
        pass

    def shares(weights: dict[str, Array]) -> pd.DataFrame:
        stacked = np.array(list(weights.values()))
        held = stacked @ (labels.mix if spread else labels.matrix)
        return pd.DataFrame(
            divide(held, (held if spread else stacked).sum(axis=1, keepdims=True)), list(weights), labels.names
        )

    listed, reference = shares(exposure(evaluation, systems, "weight")), shares(references)
    order = reference.iloc[0].sort_values(ascending=False, kind="stable").index
    return listed[order], reference[order]


def provider_columns(metadata: StudyMetadata) -> list[str]:
    """List the columns of the items table that may say who made or sells each item.

    Those that are named so come first. Any other must give each item one of many labels, which most items share.
    """

    def is_like_one(column: pa.Array) -> bool:
        return (
            pa.types.is_string(column.type) and FEWEST_PROVIDERS <= pc.count_distinct(column).as_py() <= len(column) / 2
        )

    named = [name for word in PROVIDERS for name in metadata.item_columns if word in name.lower()]
    return list(dict.fromkeys([*named, *(name for name, own in metadata.item_columns.items() if is_like_one(own))]))


def attribute_values(metadata: StudyMetadata, column: str) -> list[str]:
    """Commonest first."""
    labels = Labels.of(metadata.item_columns[column])
    sizes = np.bincount(labels.sets.item, minlength=len(labels.names))
    return [labels.names[code] for code in np.argsort(-sizes, kind="stable")]


def blocked_rows(evaluation: Evaluation, systems: Sequence[str]) -> pa.Table:
    """system, user, rank, item and title of each slot that holds a blocked item; with several runs, replicate too."""
    if not evaluation.metadata.replicated:
        return _blocked_rows(evaluation, systems)
    tables = []
    for one, own in each_replicate(evaluation, systems):
        with suppress(Unavailable):
            rows = _blocked_rows(one, own)
            tables.append(rows.add_column(1, "replicate", pa.repeat(one.runs_of(own[0])[0].replicate, len(rows))))
    return pa.concat_tables(tables) if tables else _blocked_rows(evaluation, systems)


def blocked_earlier(evaluation: Evaluation, systems: Sequence[str]) -> dict[str, float]:
    """Count each system's blocked slots in the lists before its users' latest, for the systems that have any."""
    answers = evaluation.ask([list_counts.blocked_slots(evaluation.settings.k)], systems)
    slots = {name: rows["slots"][rows["lists_ago"] > 0].sum() for name, (rows,) in answers.items()}
    return {name: float(count) for name, count in slots.items() if count}


def _blocked_rows(evaluation: Evaluation, systems: Sequence[str]) -> pa.Table:
    rows, metadata = evaluation.table(list_counts.blocked_slots(evaluation.settings.k), systems), evaluation.metadata
    items = metadata.items.take(rows["item"].to_numpy())
    described = {name: items[name] for name in ("item", "title") if name in items.column_names}
    described |= {"lists_ago": rows["lists_ago"].to_numpy()} if metadata.systems_with("snapshots") else {}
    users = metadata.users["user"].take(rows["user"].to_numpy())
    return pa.table({"system": rows["system"].tolist(), "user": users, "rank": rows["rank"].to_numpy(), **described})
