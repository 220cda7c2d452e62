"""The kinds of table that a study is made of, each declared once.

The readers, the flags, the keys of `recscope.toml`, the names in a study folder, the needs of metrics and the advice on
what to add are all made from `TABLES`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "run",
    "predictions",
    "truth",
    "impressions",
    "history",
    "known",
    "items",
    "users",
    "events",
    "logged",
    "blocked",
    "interleaving",
]
Shape = Literal["lists", "pairs", "catalog", "log"]


@dataclass(frozen=True)
class TableKind:
    """One kind of table. Its name is also its flag, its keyword, its need and its file in a study folder.

    Attributes:
        columns: Its roles, in the order of a file with no header. A question mark makes one optional.
        shape: "pairs" has a user and an item in every row. So has "lists", which may also come as a list for each user.
            A "catalog" has one row for each id, and a "log" any rows.
        help: What it holds, for its flag and the Data page.
        need: What a metric that lacks it is said to need.
        cure: The file to add, where its name and required columns do not say enough.
        value: The role of the number that scores depend on, which is looked for under unusual names too.
        positional: How many roles go by position in a file with no header. The default is all.
        folder: Set if each system has its own table: the folder of a study that holds them.
        scored: False if metrics never read it, so that `evaluate` has no flag or keyword for it.
    """

    columns: str
    shape: Shape
    help: str
    need: str
    cure: str = ""
    value: str = ""
    positional: int | None = None
    folder: str = ""
    scored: bool = True


TABLES: dict[Kind, TableKind] = {
    "run": TableKind(
        "user item score? rank? snapshot? system? seed? fold? request? step?",
        "lists",
        help="A system's lists.",
        need="a run",
        cure="a run for each system: user, item, and a score or rank",
        value="score",
        positional=3,
        folder="runs",
    ),
    "predictions": TableKind(
        "user item prediction rating? system? seed? fold? request?",
        "lists",
        help="A system's predicted ratings.",
        need="predictions",
        value="prediction",
        positional=3,
        folder="predictions",
    ),
    "truth": TableKind(
        "user item rating? time? fold? request?",
        "lists",
        help="What users really liked: the test set.",
        need="truth",
        cure="truth.csv: user, item, rating, time",
        value="rating",
        positional=4,
    ),
    "impressions": TableKind(
        "user item rating request? time? score? system? seed? fold?",
        "lists",
        help="The truth and the runs in one log: each request's candidates, with a label and each system's score.",
        need="a log of impressions",
        cure="impressions.csv: request, user, item, clicked, and a score column for each system",
    ),
    "history": TableKind(
        "user item rating? time? fold?",
        "lists",
        help="What the systems were trained on.",
        need="history",
        positional=4,
    ),
    "known": TableKind(
        "user item rating? time?",
        "lists",
        help="Items that users know, beyond their history.",
        need="history or known items",
    ),
    "items": TableKind(
        "item title? categories? blocked? embedding? image?",
        "catalog",
        help="Titles, categories, embeddings and attributes.",
        need="an items table with attributes",
        cure="items.csv: item, title, categories and any attributes",
        positional=3,
    ),
    "users": TableKind(
        "user changed_at?",
        "catalog",
        help="Attributes of the users.",
        need="a users table",
        cure="users.csv: user and any attributes",
        positional=1,
    ),
    "events": TableKind(
        "user item? time? event? system session? position? value? impressions? clicked? purchased? count? event_id?",
        "log",
        help="An A/B test: impressions, clicks and purchases in each arm.",
        need="events",
        cure="events.csv: user, variant, and an event or columns such as clicked and revenue",
        positional=8,
    ),
    "logged": TableKind(
        "user item position reward propensity",
        "pairs",
        help="Slots that were shown, with rewards and propensities.",
        need="a log with propensities",
    ),
    "blocked": TableKind(
        "item blocked?",
        "catalog",
        help="Items that must not be shown.",
        need="blocked items",
        cure="a blocked column in items.csv, or blocked.csv with the items' ids",
        positional=1,
    ),
    "interleaving": TableKind(
        "user impression item team clicked",
        "log",
        help="The slots of an interleaving test, with each one's team and click.",
        need="an interleaving log",
        scored=False,
    ),
}


def _shaped(*shapes: Shape) -> tuple[Kind, ...]:
    return tuple(name for name, kind in TABLES.items() if kind.shape in shapes)


KINDS = tuple(TABLES)
ROLES = {name: tuple(kind.columns.replace("?", "").split()) for name, kind in TABLES.items()}
REQUIRED = {name: tuple(role for role in kind.columns.split() if "?" not in role) for name, kind in TABLES.items()}
VALUE_ROLE = {name: kind.value for name, kind in TABLES.items() if kind.value}
SYSTEM_KINDS = tuple(name for name, kind in TABLES.items() if kind.folder)
SCORING_KINDS = (*SYSTEM_KINDS, "impressions")  # the files that bring systems
LISTED, PAIRS, CATALOGS = _shaped("lists"), _shaped("lists", "pairs"), _shaped("catalog")


def file_to_add(name: Kind) -> str:
    """The file that supplies a kind of table, as in "history.csv: user, item"."""
    kind = TABLES[name]
    return kind.cure or f"{f'{kind.folder}/NAME' if kind.folder else name}.csv: {', '.join(REQUIRED[name])}"
