"""Which setting is best, and does it hold on other data?"""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from dashboard import server
from dashboard.session import identity, visit
from dashboard.widgets.datasets import resolve_beside, show_datasets
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import controls, note, notice
from dashboard.widgets.sweeps import OtherStudies, show_choice, show_parameters
from metrics.analysis.experiments.sweeps import sweeps_of
from metrics.analysis.view import View
from metrics.engine.evaluation import Evaluation

NO_SWEEP = (
    "Nothing to show: no model has several settings. Put the parameters into the systems' names, "
    "as in als_factors=16_reg=0.1 and als_factors=32_reg=0.1. You can rename systems on the Data page."
)


def evaluation_of(study: str | None) -> Evaluation:
    return resolve_beside(study).view.evaluation


def other_studies(study: str | None) -> OtherStudies:
    """Where a choice can be confirmed: the server's other folders, and the visitor's kept studies."""
    group: Mapping[str, str | None] = (
        server.DEMO_SWEEP if study in server.DEMO_SWEEP.values() else visit.current().datasets
    )
    others = {name: other for name, other in group.items() if other != study}
    for kept in identity.my_studies():
        if kept.id != study:
            others[f"{kept.title} ({kept.id[:4]})" if kept.title in others else kept.title] = kept.id
    return {name: partial(evaluation_of, other) for name, other in others.items()}


def show(view: View) -> None:
    visitor, running = visit.current(), server.current()
    resolved, study, title = visitor.resolved, visitor.study, visitor.workspace.title
    assert resolved is not None
    if study in visitor.datasets.values() and len(visitor.datasets) > 1:
        show_datasets(resolved, visitor.datasets)
    if visitor.workspace.demo and study not in server.DEMO_SWEEP.values():
        study = server.DEMO_SWEEP["validation"]
        resolved, title = resolve_beside(study), running.open(study).title
        note("The demo's sweep is a small study of its own: 600 viewers, scored here on validation data.")
        with controls("demo-sweep"):
            st.button("Open the sweep on every page", icon=":material/science:", on_click=visitor.open, args=(study,))
    view = resolved.view.among(resolved.all_settings)
    show_choice(view, other_studies(study), title)
    if sweeps := sweeps_of(view.systems):
        show_parameters(view, sweeps)
    else:
        notice("info", "Parameters.", NO_SWEEP)


results_page("Experiments", show, folded=False)
