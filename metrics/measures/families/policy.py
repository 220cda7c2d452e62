"""Whether the lists follow the business's rules, and what users did with them."""

from __future__ import annotations

import numpy as np

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, changes, sort_order
from metrics.kernels.ragged import Ragged
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.families.aggregate_diversity import gini_index
from metrics.measures.options import Text
from metrics.measures.outcomes import Ratio, Tally
from metrics.measures.registry import Options, family

metric = family("Policy and online", "Are the rules kept, and do users respond?", over=Over.POOL)
BLOCKED = {"needs": "run, blocked", "direction": "lower", "undefined": "no user has a list"}
LOGGED = {"needs": "events", "over": Over.EVENTS, "cutoff": "none"}
CLICKED = LOGGED | {"needs": "events, clicks"}
TARGET = {"column": Text("A column of the items table."), "value": Text("The value that it has or includes.")}


def _attribute_conflict(options: Options) -> str | None:
    given = {name for name, value in options.items() if value is not None}
    if given in (set(), {"column", "value"}, {"item"}):
        return None
    return f"give both column= and value={', or else item= alone' if 'item' in options else ''}."


def _having(c: Context, column: str | None, value: str | None) -> Array:
    if column is None or value is None:
        raise Unavailable("needs a column and a value of the items table, as in (column=categories,value=Drama)")
    return c.catalog.having(column, value)


@metric(
    "Attribute share",
    needs="run, items",
    over=Over.LIST,
    direction="neither",
    summary="The share of the list taken by items of a chosen kind, such as own productions or one genre.",
    formula=r"\frac{|\{i \in L : i \text{ has the value}\}|}{|L|}",
    use="To check a quota or a promise of exposure.",
    caveat="A mean on target can hide lists with none and lists with nothing else.",
    options=TARGET,
    conflict=_attribute_conflict,
)
def attribute_share(c: Context, column: str | None, value: str | None) -> Array:
    return c.lists.mean(_having(c, column, value)[c.lists.item])


def _blocked(c: Context) -> Array:
    assert c.catalog.blocked is not None
    return c.lists.sum(c.catalog.blocked[c.lists.item])


@metric(
    "Blocked slots",
    range="0 or more",
    summary="How many times an item that must not be shown was recommended.",
    formula=r"\sum_u |L_u \cap \text{blocked}|",
    use="As a gate before release. The goal is 0.",
    caveat="It looks only as deep as k.",
    **BLOCKED,
)
def blocked_count(c: Context) -> Ratio:
    return Ratio(_blocked(c), c.lengths, c.lengths, link="total")


@metric(
    "Blocked share",
    summary="The share of all recommendations that are of items that must not be shown.",
    formula=r"\frac{\sum_u |L_u \cap \text{blocked}|}{\sum_u |L_u|}",
    use="To compare audiences of different sizes. The goal is 0.",
    caveat="A tiny share can still be thousands of users.",
    **BLOCKED,
)
def blocked_rate(c: Context) -> Ratio:
    return Ratio(_blocked(c), c.lengths, c.lengths)


@metric(
    "Users shown a blocked item",
    over=Over.LIST,
    summary="The share of users whose list holds an item that must not be shown.",
    formula=r"[L \cap \text{blocked} \ne \emptyset]",
    use="To size the harm in people. The goal is 0.",
    caveat="It does not tell one blocked item from ten.",
    **BLOCKED,
)
def blocked_user_rate(c: Context) -> Array:
    return (_blocked(c) > 0).astype(float)


@metric(
    "Click-through rate",
    range="0 to 1, unless one impression can be clicked twice",
    summary="The share of the recommendations shown that were clicked.",
    formula=r"\frac{\text{clicks}}{\text{impressions}}",
    use="As the first sign of how a live system is received.",
    caveat="Clicks follow position and curiosity as well as satisfaction.",
    undefined="needs impression events",
    **CLICKED,
)
def ctr(c: Context) -> Ratio:
    clicks, shown = (c.events.sum(c.events.counted(kind)) for kind in ("click", "impression"))
    return Ratio(clicks, shown, shown)


@metric(
    "Clicks per user",
    range="0 or more",
    summary="How often a system's users clicked, on average, with those who never did.",
    formula=r"\frac{\text{clicks}}{|\{u : \text{any event}\}|}",
    use="Beside the click-through rate, which an arm can raise by showing fewer items.",
    caveat="A few very active users make it noisy.",
    undefined="no user has an event under the system",
    **CLICKED,
)
def clicks_per_user(c: Context) -> Array:
    return c.events.reduce(np.add, c.events.counted("click"), np.nan)


@metric(
    "Target rate",
    summary="The share of visits in which the user went on from the recommendations to a chosen item or kind of item.",
    formula=r"\frac{\text{sessions that reach a target after an impression}}{\text{sessions with an impression}}",
    use="To see whether a system leads users where the business wants them. Also called the transition rate.",
    caveat="The user may have reached the target without the recommendation.",
    options={**TARGET, "item": Text("The id of a single target item, in place of a column and a value.")},
    conflict=_attribute_conflict,
    undefined="needs impression events with a time",
    **LOGGED,
)
def target_rate(c: Context, column: str | None, value: str | None, item: str | None) -> Ratio:
    if item is None:
        target = _having(c, column, value)
    elif (code := c.study.items.code(item)) >= 0:
        target = np.arange(len(c.study.items)) == code
    else:
        raise Unavailable(f"no file has the item '{item}'")
    events = c.events.where(~np.isnan(c.events.time))
    events = events.gather(events.offsets, sort_order(events.owner, events.session))
    sessions = Ragged(np.append(np.flatnonzero(changes(events.owner, events.session)), events.size))
    reaches = events.of_kind("click", "view", "purchase") & np.append(target, False)[events.item]
    first_shown = sessions.reduce(np.minimum, np.where(events.of_kind("impression"), events.time, np.inf), np.inf)
    last_reached = sessions.reduce(np.maximum, np.where(reaches, events.time, -np.inf), -np.inf)
    users = Ragged.by_owner(events.owner[sessions.starts], c.configured.user_count)
    shown = users.sum(np.isfinite(first_shown))
    return Ratio(users.sum(last_reached >= first_shown), shown, shown)


def view_counts(c: Context) -> Array:
    """The number of view events of each item."""
    return np.bincount(c.events.item + 1, c.events.counted("view"), len(c.study.items) + 1)[1:].astype(np.int64)


@metric(
    "Gini of views",
    direction="lower",
    summary="How unequally the catalogue is viewed under the system: near 1 if a few items get all the views.",
    formula=r"\text{Gini}(\text{views per item})",
    use="To see whether more varied lists lead to more varied use.",
    caveat="A short log leaves most items unviewed under any system.",
    undefined="needs view events of catalogue items",
    **LOGGED,
)
def view_gini(c: Context) -> Tally:
    views = view_counts(c)[c.catalog.member]
    return Tally(views, int(views.sum()), lambda tally: gini_index(tally.counts))
