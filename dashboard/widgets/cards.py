"""A declared card on a page, with a control for each of its options."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.cards.card import Card, CardKind
from dashboard.cards.options import Control, MetricPicker, NumberInput, Option, Picker, Switch
from dashboard.widgets.choices import number, pick, pick_metric, pick_system, switch, toggle
from dashboard.widgets.panel import Panel, panel, progress
from dashboard.widgets.segment import add_conditions
from metrics.analysis.view import View


def ask(option: Option, view: View, **chosen: Any) -> Any:
    """Draw an option's control, and return its value. `chosen` holds the options that it depends on."""
    usual = option.read("", None, view, chosen)
    if not isinstance(option, Control):
        return usual
    label, key = option.label, option.key.format(**chosen)
    if isinstance(option, Switch):
        return option.when(view, chosen) and toggle(label, key, help=option.help)
    if isinstance(option, NumberInput):
        width = 220 if option.slider else 130
        return number(label, key, option.low, option.high, usual, option.slider, help=option.help, width=width)
    if isinstance(option, MetricPicker):
        return pick_metric(view, label, key, usual)
    assert isinstance(option, Picker)
    offered = option.offered(view, chosen)
    if option.look == "systems":
        return pick_system(view, key, list(offered), label, usual)
    if len(offered) == 1:
        return usual
    first = next(words for words, value in offered.items() if value == usual)
    if option.look == "menu":
        return offered[pick(label, list(offered), key, first, help=option.help)]
    return switch(label, offered, key, default=first, label_visibility="collapsed" if label == "Show" else "visible")


def ask_all(box: Panel, kind: CardKind, view: View, **chosen: Any) -> dict[str, Any]:
    """Draw the controls of a card's options in its panel, but for those that are `chosen`. Return all the values."""
    if asked := {name: one for name, one in kind.options.items() if name not in chosen and isinstance(one, Control)}:
        with box.controls():
            for name, option in asked.items():
                chosen[name] = ask(option, kind.prepare(view), **chosen)
    return chosen


def show_card(box: Panel, built: Card) -> None:
    """Show a card in a panel. If its chart picks users, a drag or a click there narrows the segment."""
    if not (picks := built.picks):
        box.show(built)
        return

    def pick() -> None:
        add_conditions(picks(st.session_state[box.key].selection))
        st.session_state["picks"] = st.session_state.get("picks", 0) + 1

    box.key += f"-{st.session_state.get('picks', 0)}"  # a new chart, since the old one would keep its selection
    box.show(replace(built, reading=f"{built.reading} {built.gesture}"), pick)


def card(kind: CardKind, view: View, topic: str = "", **chosen: Any) -> dict[str, Any]:
    """Show a card in a panel of its own, and return the values of its options."""
    with panel(topic or kind.topic, view) as box, progress() as report:
        chosen = ask_all(box, kind, view, **chosen)
        slow = {"progress": report} if "progress" in kind.parameters else {}
        show_card(box, kind(view, **chosen, **slow))
    return chosen
