"""Controls that keep their values across pages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from dashboard.cards.card import View
from dashboard.tables.scores import explain
from metrics.analysis.defaults import each_metric
from metrics.engine.evaluation import Evaluation
from metrics.errors import Unavailable
from metrics.lacks import lack_of
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import Spec
from metrics.saved import SavedEvaluation

T = TypeVar("T")
PERSISTENT: dict[str, Any] = {"persist_state": "session"}
TYPED = "Pick one, or type your own, such as ndcg(gain=exp)@20."


def pick(label: str, options: Sequence[str], key: str, default: str | None = None, **more: Any) -> str:
    index = options.index(default) if default in options else 0
    look: dict[str, Any] = {"width": 240, **PERSISTENT, **more}
    return st.selectbox(label, options, index, key=key, **look)


def switch(label: str, options: Mapping[str, T], key: str, **more: Any) -> T:
    """A few fixed choices, side by side."""
    names = list(options)
    chosen = st.segmented_control(label, names, default=names[0], required=True, key=key, **PERSISTENT, **more)
    return options[chosen or names[0]]


def menu(evaluation: Evaluation) -> dict[str, str]:
    """The metrics on offer: title -> spec."""
    if isinstance(evaluation, SavedEvaluation):
        return {evaluation.spec(text).label: text for text in evaluation.texts}
    return {REGISTRY[name].title: text for name, text in each_metric(evaluation.metadata).items()}


def title_in(offered: Mapping[str, str], evaluation: Evaluation, name: str) -> str | None:
    return next((title for title, text in offered.items() if evaluation.spec(text).metric.name == name), None)


def pick_metric(view: View, label: str, key: str, default: str, **more: Any) -> Spec:
    """`default` is a metric's name."""
    offered = menu(view.evaluation)
    first = title_in(offered, view.evaluation, default)
    current = offered.get(st.session_state.get(key) or first or "")
    hint = f"{explain(view.spec(current))} {TYPED}" if current else TYPED
    chosen = pick(label, list(offered), key, first, accept_new_options=True, help=hint, **more)
    return view.spec(offered.get(chosen, chosen))


def _fitting(view: View, systems: Sequence[str]) -> dict[str, Any]:
    """A picker's short names, and a width in which the part that tells them apart shows."""
    longest = max(len(view.palette.label(name)) for name in systems)
    return {"format_func": view.palette.label, "width": min(max(240, 70 + 8 * longest), 640)}


def pick_system(view: View, key: str, among: Sequence[str] | None = None, label: str = "System") -> str:
    """The leader by default."""
    systems = view.systems if among is None else among
    return pick(label, systems, key, view.focus.leader(systems), **_fitting(view, systems))


def pick_rival(view: View, key: str, among: Sequence[str], system: str, label: str) -> str:
    """Another system than `system`: by default the baseline, or else the best of the rest."""
    others = [name for name in among if name != system]
    default = view.baseline if view.baseline in others else view.focus.leader(others)
    return pick(label, others, key, default, **_fitting(view, others))


def pick_challenger(view: View) -> str:
    """A system to set against the baseline."""
    return pick_system(view, "challenger", view.challengers())


def pick_run(view: View) -> str:
    if not (systems := view.systems_with("run")):
        raise view.needing("run")
    return pick_system(view, "run-system", systems)


def pick_column(view: View, key: str) -> str:
    """A column of the items table."""
    if not (columns := list(view.evaluation.metadata.item_columns)):
        raise Unavailable(lack_of("items"))
    return pick("Attribute", columns, key)
