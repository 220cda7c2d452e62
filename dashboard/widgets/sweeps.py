"""The panels of a sweep: the choice of a winner, the Pareto front, and the metric along each parameter."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import streamlit as st

from dashboard import escape
from dashboard.cards import experiments
from dashboard.tables.selection import selection_sheet
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask, card
from dashboard.widgets.choices import pick, pick_metric, text
from dashboard.widgets.panel import controls, notice, panel, show_finding
from metrics.analysis.experiments.selection import Selection, confirm, select
from metrics.analysis.experiments.sweeps import Sweep
from metrics.analysis.gates import Requirement
from metrics.analysis.view import View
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
        selection = chosen = select(view, where)
        if study != NOWHERE:
            chosen = confirm(selection, view, others[study](), study)
        with row:
            downloads.sheet_menu("chosen", view, lambda _: selection_sheet(chosen, 4), title)
        if chosen.best:
            box.show(experiments.choice(view, chosen))
        else:
            cure = "" if chosen.among else "Loosen the condition. The chart below shows the range."
            box.heading(experiments.choice(view, chosen).statement, cure)
        for finding in chosen.findings:
            if finding.level != "info" and chosen.best:
                show_finding(finding)
    card(experiments.front, view, across=across, selection=selection)


def show_parameters(view: View, sweeps: Mapping[str, Sweep]) -> None:
    with controls("model"):
        varied = sweeps[model := ask(experiments.MODEL, view)].varied
    for first in range(0, len(varied), 2):
        names = varied[first : first + 2]
        for place, name in zip(st.container(key=f"pair-parameter-{first}").columns(len(names)), names, strict=True):
            with place:
                # The number keeps apart names that differ only in case or punctuation.
                topic = f"Parameter {varied.index(name) + 1}: {name}"
                card(experiments.against_parameter, view, topic, model=model, name=name)
    if len(varied) > 1:
        card(experiments.heat_map, view, model=model)
