"""The folders that a server was started on, side by side."""

from __future__ import annotations

from dashboard.cards import experiments
from dashboard.session import visit
from dashboard.session.visit import Visit
from dashboard.state.resolving import Resolved, resolve
from dashboard.tables.paper import write_paper_table
from dashboard.widgets import downloads
from dashboard.widgets.choices import switch
from dashboard.widgets.panel import notice, panel, progress
from metrics.analysis.experiments.datasets import data_set
from metrics.analysis.wording import counted
from metrics.errors import InputError

OF_ONE_STUDY = ("segment", "system", "baseline", "best-settings")  # choices that may not fit another study


def resolve_beside(study: str | None) -> Resolved:
    """Resolve another study under its own settings, with the changes that the visitor made to this one's."""
    visitor, other = visit.current(), Visit()
    other.open(study)
    if other.messages or not other.workspace.has_systems:
        raise InputError(other.messages[0] if other.messages else f"{other.workspace.title} has no runs. Add some.")
    own, opening = visitor.view, visitor.workspace.view
    names = {*own.choices, *opening.choices} - set(OF_ONE_STUDY)
    changes = {name: own.all(name) for name in names if own.all(name) != opening.all(name)}
    with progress() as report:
        return resolve(other.workspace, other.view.changed(changes), report)


def show_datasets(resolved: Resolved, studies: dict[str, str | None]) -> None:
    """`studies` has the id of each data set by its name."""
    view, chosen = resolved.view, visit.current().view
    with panel("Data sets", view) as box:
        with (row := box.controls()):
            options = {"The main metric": [view.metric], "The leaderboard's": [view.metric, *view.metrics]}
            texts = list(dict.fromkeys(map(str, switch("Metrics", options, "paper", label_visibility="collapsed"))))
        datasets, by_model = [], chosen.get("best-settings") == "true"
        for name, study in studies.items():
            other = resolve_beside(study)
            evaluation, only = other.view.evaluation, chosen.all("system")
            own = other.view.among([name for name in evaluation.systems if name in only] or evaluation.systems)
            specs = {text: evaluation.spec(text) for text in texts}
            datasets.append(data_set(name, own.judged_by(texts[0]), specs, chosen.get("baseline"), by_model))
            for problem in other.problems.values():
                notice("warning", f"A choice is not followed on {name}.", problem)
            if serious := [one.headline for one in own.serious]:
                notice(
                    "serious",
                    f"{name} has {counted(len(serious), 'serious finding')}.",
                    f"The first: {serious[0]}" if serious[1:] else serious[0],
                )
        if resolved.segment:
            notice("info", "This table is of all users.", "A segment belongs to one data set.")
        with row:
            downloads.text_menu("data-sets", lambda format: write_paper_table(datasets, format), list(studies))
        box.show(experiments.across_datasets(datasets, texts[0]))
