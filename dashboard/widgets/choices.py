"""Controls whose values are part of the view, and so of the link."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from dashboard.charts.style import palette_of
from dashboard.cures import error_text
from dashboard.session import visit
from dashboard.tables.scores import explain
from dashboard.widgets.panel import note, notice
from metrics.analysis.replicates import replicate_names
from metrics.analysis.resolving import menu, spec_named
from metrics.analysis.view import View
from metrics.analysis.view_state import NAMES, PAGE, PAGE_SYSTEM
from metrics.analysis.wording import listed
from metrics.errors import InputError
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


def switch(
    label: str,
    options: Mapping[str, T],
    key: str,
    widget: Any = st.segmented_control,
    default: str | None = None,
    **more: Any,
) -> T:
    """A few fixed choices, side by side."""
    names = list(options)
    return options[control(widget, label, key, _option(label, key, names, default), names, required=True, **more)]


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


def title_of(view: View, spec: Spec) -> str:
    """A metric as a menu shows it: by its title if it is on offer, and otherwise as it is typed."""
    return next((title for title, text in menu(view.evaluation).items() if view.spec(text) == spec), str(spec))


def pick_metric(view: View, label: str, key: str, default: str | Spec, **more: Any) -> Spec:
    """A menu of the metrics, into which any other can be typed. A wrong one gets the `default`."""
    offered, first, error = menu(view.evaluation), title_of(view, view.spec(default)), None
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


def pick_system(view: View, key: str, among: Sequence[str], label: str = "System", default: str | None = None) -> str:
    """A menu of some systems under their short names, wide enough to tell them apart. The default is the leader."""
    short = palette_of(view).label
    width = min(max(240, 70 + 8 * max(len(short(name)) for name in among)), 640)
    key = key if key.startswith(PAGE_SYSTEM) else PAGE_SYSTEM + key
    return pick(label, among, key, default or view.focus.leader(among), format_func=short, width=width)


def pick_rival(view: View, key: str, among: Sequence[str], system: str, label: str) -> str:
    """A menu of the other systems than `system`. The default is the baseline, or else the best of the rest."""
    others = [name for name in among if name != system]
    return pick_system(view, key, others, label, view.baseline if view.baseline in others else None)


def pick_replicate(view: View, among: Sequence[str] | None = None) -> View:
    """For a page that shows lists: the view of one seed and fold of the systems. With none, there is no control."""
    if not (names := replicate_names(view.evaluation, among or view.systems)):
        return view
    label = listed([role for role in ("fold", "seed") if any(f"{role}=" in name for name in names)]).capitalize()
    hint = "Lists cannot be averaged, so one run is shown. A system that lacks this seed shows its first."
    return view.of_replicate(pick(label, names, "replicate", width=170, help=hint))
