"""Metrics of the user's own."""

from __future__ import annotations

import re
import runpy
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pyarrow as pa

from metrics.errors import InputError, Unavailable
from metrics.kernels.arrays import Array
from metrics.measures import families as families  # the built-in metrics come first
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.registry import FAMILIES, OWN_FAMILY, REGISTRY, Metric, lookup
from metrics.study.catalog import TIERS

if TYPE_CHECKING:
    import pandas as pd

F = TypeVar("F", bound=Callable[..., Any])
OVER = {"list": Over.LIST, "relevant": Over.REL}
NEEDS = ("truth", "history", "items", "categories", "scores")


def register(
    name: str,
    *,
    title: str | None = None,
    summary: str | None = None,
    direction: Literal["higher", "lower", "neither"] = "higher",
    over: Literal["list", "relevant"] = "list",
    needs: str | Iterable[str] = (),
    formula: str = "",
) -> Callable[[F], F]:
    """A decorator that adds a per-user metric, for `evaluate`, the command line and the dashboard alike.

    The function gets a DataFrame with a row per listed item, cut at k, and returns a Series indexed by user.
    The columns are user, item and rank; and, where the inputs allow, score, rating, hit, relevant (the user's
    count), popularity, tier, and the columns of the items table. A user's rows always come in the same call.

    Args:
        name: What the metric is typed as: lower-case letters, digits and _.
        title: Its name in tables and charts. The default is made from `name`.
        summary: A sentence for the glossary. The default is the function's docstring.
        direction: Whether "higher" values are better, "lower" ones, or "neither".
        over: Who is averaged: users with a "list", or users with a "relevant" item, who score 0 if they have no list.
        needs: The inputs without which there is no value, of truth, history, items, categories and scores.
        formula: LaTeX for the glossary.
    """
    wanted = [needs] if isinstance(needs, str) else list(needs)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError("A metric's name is lower-case letters, digits and _, as in @recscope.register('my_metric').")
    if (taken := lookup(name)) and taken.family != OWN_FAMILY:
        raise InputError(f"There is already a metric named '{name}'. Choose another name.")
    checks = [("direction", direction, ("higher", "lower", "neither")), ("over", over, tuple(OVER))]
    for what, value, allowed in checks + [("needs", need, NEEDS) for need in wanted]:
        if value not in allowed:
            raise InputError(f"{name}: {what} cannot be '{value}'. Choose from: {', '.join(allowed)}.")

    def declare(function: F) -> F:
        FAMILIES[OWN_FAMILY] = "What matters to you?"
        REGISTRY[name] = Metric(
            name=name,
            title=title or name.replace("_", " ").capitalize(),
            family=OWN_FAMILY,
            compute=lambda context: _per_user(context, function),
            summary=summary or " ".join((function.__doc__ or "A metric of your own.").split()),
            formula=formula,
            use="",
            caveat="",
            needs=", ".join(dict.fromkeys(["run", *wanted, *(["truth"] if over == "relevant" else [])])),
            over=OVER[over],
            range="not stated",
            direction=direction,
            own_function=function,
        )
        return function

    return declare


def _slots(c: Context) -> pd.DataFrame:
    """The frame that the user's function gets. A slot is one position in one user's list."""
    lists, study = c.lists, c.study
    columns = {
        "user": study.users.text.take(lists.owner),
        "item": study.items.text.take(lists.item),
        "rank": lists.rank,
    }
    if lists.score is not None:
        columns["score"] = lists.score
    if study.truth is not None:
        rating = np.full(lists.size, np.nan)
        rating[c.slots(c.rated)] = study.truth.rating[c.rated.row]
        columns |= {"rating": rating, "hit": c.is_hit, "relevant": c.configured.relevant_count[lists.owner]}
    if study.history is not None:
        columns |= {"popularity": c.catalog.popularity[lists.item], "tier": pa.array(TIERS).take(c.tiers[lists.item])}
    described = {name: column.take(lists.item) for name, column in c.catalog.columns.items() if name not in columns}
    return pa.table(columns | described).to_pandas()


def _per_user(c: Context, function: Callable[[pd.DataFrame], Any]) -> Array:
    values = np.full(c.configured.user_count, np.nan)
    if not c.lists.size:
        return values
    slots = _slots(c)
    try:
        result = function(slots)
    except Exception as error:
        raise Unavailable(f"its function raised {_describe(error)}") from error
    try:
        users = c.study.users.codes(pa.array(result.index, pa.string()))
        if (users < 0).any() or not result.index.is_unique or result.ndim != 1:
            raise ValueError
        values[users] = result.to_numpy(float, na_value=np.nan)
    except (AttributeError, TypeError, ValueError):
        raise Unavailable("its function must return a Series of numbers, indexed by user") from None
    return values


def _describe(error: Exception, path: str | None = None) -> str:
    """The error, and the line of the user's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = next((frame for frame in frames if path in (None, frame.filename)), None)
    return f"{type(error).__name__}: {error}" + (f" ({Path(own.filename).name}, line {own.lineno})" if own else "")


def load_plugins(paths: Iterable[Path]) -> None:
    """Run Python files that the user named on the command line."""
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: no such file. A plugin is a Python file that calls recscope.register.")
        try:
            runpy.run_path(str(path))
        except Exception as error:
            raise InputError(f"{path}: the plugin raised {_describe(error, str(path))}. Mend it.") from None
