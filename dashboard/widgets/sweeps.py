"""The panels of a sweep: the choice of a winner, the Pareto front, and the metric along each parameter."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import streamlit as st

from dashboard import escape
from dashboard.cards import experiments
from dashboard.cards.card import View
from dashboard.tables.selection import selection_sheet
from dashboard.widgets import downloads
from dashboard.widgets.choices import pick, pick_metric, text
from dashboard.widgets.panel import card, controls, notice, panel, show_finding
from metrics.analysis.experiments.datasets import protocol
from metrics.analysis.experiments.selection import Selection, confirm, select
from metrics.analysis.experiments.sweeps import Sweep
from metrics.analysis.gates import Requirement
from metrics.analysis.wording import inline
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.spec import Spec

NOWHERE = "(nothing)"
SIDES = {"at least": ">=", "at most": "<="}
OtherStudies = Mapping[str, Callable[[], Evaluation]]  # by name; each is read only if it is picked


def _condition(view: View) -> tuple[Spec, list[Requirement]]:
    """The controls read as a sentence: the best nDCG with coverage at least 20%."""
    label = escape.streamlit(f"The best {inline(view.metric.label)} with")
    spec = pick_metric(view, label, "where-metric", "catalog_coverage")
    side = pick("Bound", list(SIDES), "where-side", "at most" if spec.sign < 0 else None, width=130)
    bound = text("Value", "where-bound", placeholder="such as 20%", width=130).strip()
    try:
        return spec, [Requirement.of(f"{spec}{SIDES[side]}{bound}")] if bound else []
    except InputError:
        notice("warning", "No condition is applied.", f"“{bound}” is no number. Write it as 0.2 or 20%.")
        return spec, []


def show_choice(view: View, others: OtherStudies, title: str) -> None:
    selection: Selection | None = None
    with panel("The best setting", view) as box:
        with (row := box.controls()):
            across, where = _condition(view)
            hint = "Choose here, and score the chosen settings on other data."
            study = pick("Confirm on", [NOWHERE, *others], "confirm-on", help=hint, width=200) if others else NOWHERE
        selection = chosen = select(view.evaluation, view.metric, view.systems, where, view.test_config)
        if study != NOWHERE:
            chosen = confirm(selection, view.evaluation, others[study](), study, view.test_config)
        with row:
            downloads.sheet_menu("chosen", lambda _: selection_sheet(chosen, 4), [title, *protocol(view.evaluation)])
        if chosen.best:
            box.show(experiments.choice(chosen))
        else:
            box.heading(experiments.choice(chosen).statement, "Loosen the condition. The chart below shows the range.")
        for finding in chosen.findings:
            if finding.level != "info" and chosen.best:
                show_finding(finding)
    card("All settings", experiments.front, view, across, selection)


def show_parameters(view: View, sweeps: Mapping[str, Sweep]) -> None:
    ranked = [model for name in view.focus.order for model, sweep in sweeps.items() if name in sweep.settings]
    with controls("model"):
        sweep = sweeps[pick("Model", list(sweeps), "model", ranked[0]) if len(sweeps) > 1 else ranked[0]]
    varied = sweep.varied
    for first in range(0, len(varied), 2):
        names = varied[first : first + 2]
        for place, name in zip(st.container(key=f"pair-parameter-{first}").columns(len(names)), names, strict=True):
            with place:
                # The number keeps apart names that differ only in case or punctuation.
                card(f"Parameter {varied.index(name) + 1}: {name}", experiments.against_parameter, view, sweep, name)
    if len(varied) > 1:
        with panel("Two parameters", view) as box:
            down, across = varied[:2]
            if len(varied) > 2:
                with box.controls():
                    down = pick("Down", varied, "heat-down")
                    across = pick("Across", [name for name in varied if name != down], "heat-across")
            box.show(experiments.heat_map(view, sweep, down, across))
