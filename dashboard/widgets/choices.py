"""Controls whose values are part of the view, and so of the link."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from dashboard.cards.card import View
from dashboard.cures import error_text
from dashboard.session import visit
from dashboard.state.resolving import menu, spec_named
from dashboard.tables.scores import explain
from dashboard.widgets.panel import note, notice
from metrics.analysis.replicates import replicate_names
from metrics.analysis.view_state import NAMES, PAGE, PAGE_SYSTEM
from metrics.analysis.wording import listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError, Unavailable
from metrics.lacks import lack_of
from metrics.measures.spec import Spec

T = TypeVar("T")
N = TypeVar("N", int, float)
TYPED = "Pick one, or type your own, such as ndcg(gain=exp)@20."


def _name(key: str) -> str:
    return key if key in NAMES or key.startswith(PAGE) else PAGE + key


def chosen(key: str) -> str | None:
    return visit.current().view.get(_name(key))


def choose(key: str, value: Any) -> None:
    visit.current().choose({_name(key): value})


def control(widget: Callable[..., Any], label: str, key: str, value: T, *more: Any, **named: Any) -> T:
    """Draw a widget that shows `value`, and puts what the user makes of it into the view under `key`."""
    own = named.pop("widget_key", f"control-{key}")
    if own not in st.session_state or st.session_state[own] != value:
        st.session_state[own] = value
    widget(label, *more, key=own, on_change=lambda: choose(key, st.session_state[own]), **named)
    return value


def _option(label: str, key: str, options: Sequence[str], default: str | None) -> str:
    usual, wanted = default if default in options else options[0], chosen(key)
    if wanted not in (None, *options):
        note(f"{label}: “{wanted}” is not on offer here.")
    return wanted if wanted is not None and wanted in options else usual or ""


def pick(label: str, options: Sequence[str], key: str, default: str | None = None, **more: Any) -> str:
    return control(st.selectbox, label, key, _option(label, key, options, default), options, **{"width": 240} | more)


def switch(label: str, options: Mapping[str, T], key: str, widget: Any = st.segmented_control, **more: Any) -> T:
    """A few fixed choices, side by side."""
    names = list(options)
    return options[control(widget, label, key, _option(label, key, names, None), names, required=True, **more)]


def toggle(label: str, key: str, **more: Any) -> bool:
    return control(st.toggle, label, key, chosen(key) == "true", **more)


def text(label: str, key: str, **more: Any) -> str:
    return control(st.text_input, label, key, chosen(key) or "", **more)


def number(label: str, key: str, low: N, high: N, default: N, slider: bool = False, **more: Any) -> N:
    """A whole number if the default is one."""
    value = default
    try:
        wanted = type(default)(chosen(key) or default)
        if not low <= wanted <= high:
            raise ValueError
        value = wanted
    except ValueError:
        note(f"{label}: “{chosen(key)}” is no number from {low:g} to {high:g}.")
    return control(st.slider if slider else st.number_input, label, key, value, low, high, **more)


def title_in(offered: Mapping[str, str], evaluation: Evaluation, name: str) -> str | None:
    return next((title for title, text in offered.items() if evaluation.spec(text).metric.name == name), None)


def pick_metric(view: View, label: str, key: str, default: str, **more: Any) -> Spec:
    """`default` is a metric's name. It is shown too when the typed metric is wrong."""
    offered, error = menu(view.evaluation), None
    first = title_in(offered, view.evaluation, default) or next(iter(offered))
    name = chosen(key) or first
    try:
        spec = spec_named(view.evaluation, name)
    except InputError as mistake:
        spec, error = spec_named(view.evaluation, first), mistake
    look = {"width": 240, "accept_new_options": True, "help": f"{explain(spec)} {TYPED}"} | more
    control(st.selectbox, label, key, name, list(dict.fromkeys([*offered, name])), **look)
    if error:
        notice("warning", f"{spec.label} is shown.", error_text(error))
    return spec


def _fitting(view: View, systems: Sequence[str]) -> dict[str, Any]:
    """A picker's short names, and a width in which the part that tells them apart shows."""
    longest = max(len(view.palette.label(name)) for name in systems)
    return {"format_func": view.palette.label, "width": min(max(240, 70 + 8 * longest), 640)}


def pick_system(view: View, key: str, among: Sequence[str] | None = None, label: str = "System") -> str:
    """The leader by default."""
    systems = view.systems if among is None else among
    return pick(label, systems, PAGE_SYSTEM + key, view.focus.leader(systems), **_fitting(view, systems))


def pick_rival(view: View, key: str, among: Sequence[str], system: str, label: str) -> str:
    """Another system than `system`: by default the baseline, or else the best of the rest."""
    others = [name for name in among if name != system]
    default = view.baseline if view.baseline in others else view.focus.leader(others)
    return pick(label, others, PAGE_SYSTEM + key, default, **_fitting(view, others))


def pick_challenger(view: View) -> str:
    """A system to set against the baseline."""
    return pick_system(view, "challenger", view.challengers())


def pick_run(view: View) -> str:
    if not (systems := view.systems_with("run")):
        raise view.needing("run")
    return pick_system(view, "run-system", systems)


def pick_column(view: View, key: str, default: str | None = None) -> str:
    """A column of the items table."""
    if not (columns := list(view.evaluation.metadata.item_columns)):
        raise Unavailable(lack_of("items"))
    return pick("Attribute", columns, key, default)


def pick_replicate(view: View, among: Sequence[str] | None = None) -> View:
    """For a page that shows lists: the view of one seed and fold of the systems. With none, there is no control."""
    if not (names := replicate_names(view.evaluation, among or view.systems)):
        return view
    label = listed([role for role in ("fold", "seed") if any(f"{role}=" in name for name in names)]).capitalize()
    hint = "Lists cannot be averaged, so one run is shown. A system that lacks this seed shows its first."
    return view.of_replicate(pick(label, names, "replicate", width=170, help=hint))
