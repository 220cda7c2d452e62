"""What would help?"""

import streamlit as st

from dashboard.cards import what_if
from dashboard.cards.options import RUN
from dashboard.charts.style import palette_of
from dashboard.widgets.cards import ask, ask_all
from dashboard.widgets.choices import number, switch, text
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import asked_for, controls, folded, panel, progress
from dashboard.widgets.recipes import BUILDERS, add_button, derived_systems, where_it_is_kept
from metrics.analysis.view import View
from metrics.derived.trade_off import STEP

NAMES = {"popularity": "niche"}  # for the systems that a method makes


def show_remedies(view: View, system: str) -> None:
    with panel("What might help", view) as box, progress() as report:
        built = what_if.remedies(view, system, report)
        box.heading(built.statement, built.reading)
        if offered := what_if.search(view, system).offered:
            box.body(built.body)
            with controls("remedies"):
                for candidate, _ in offered:
                    add_button(palette_of(view).shorten(f"Add {candidate.recipe}"), candidate.recipe, candidate.idea)
        with folded("All that was tried") as is_open:
            if is_open and built.details:
                box.body(built.details)


def show_curve(view: View, system: str) -> None:
    with panel("Re-rank", view) as box:
        chosen = ask_all(box, what_if.strength_curve, view, system=system)
        method, across = chosen["method"], chosen["across"]
        box.heading("Re-rank")
        if not asked_for(view, "Try every strength", system, method, across, view.metric):
            return
        with progress() as report:
            curve = what_if.curve_of(view, system, method, across, report)
        with controls("strength"):
            key, usual = f"strength-{method}", curve.usual_strength
            strength = curve.nearest(number("Strength", key, STEP, 1.0, usual, slider=True, step=STEP, width=420))
            recipe = curve.recipe(strength)
            add_button(
                "Add this point as a system", recipe, f"{system}-{NAMES.get(method, method)}-{strength:g}", key="point"
            )
        box.show(what_if.strength_curve(view, **chosen, strength=strength))


def show_builder(view: View) -> None:
    with panel("Make a system", view) as box:
        with box.controls():
            build = switch("Recipe", BUILDERS, "builder", label_visibility="collapsed")
        with controls("recipe"):
            recipe, idea = build(view)
        scored = asked_for(view, "Score it", str(recipe), view.metric)
        box.heading(str(recipe), what_if.preview(view, recipe) if scored else "")
        with controls("adding"):
            name = text("Name", "new-name", placeholder=idea, max_chars=200, width=240).strip()
            add_button("Add the system", recipe, idea, name, key="built")


def show(view: View) -> None:
    derived_systems(view)
    with controls("what-if"):
        system = ask(RUN, view)
    where_it_is_kept()
    show_remedies(view, system)
    curve = st.container()
    show_builder(view)
    with curve:  # last, as it scores a system for each strength
        show_curve(view, system)


results_page("What if", show, raw=True)
