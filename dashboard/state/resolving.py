"""From a study and a tab's choices to what its pages show. A choice that cannot be followed is reported."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dashboard.cures import as_control, error_text
from dashboard.state.files import Place
from dashboard.state.workspace import Workspace
from metrics.analysis.comparing import choose_system
from metrics.analysis.conditions import narrowed, spelt_out
from metrics.analysis.defaults import opening_metrics, usual_headline
from metrics.analysis.resolving import Problems, checking, resolve_view, spec_named
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.view import View
from metrics.analysis.view_state import SETTINGS, ViewState
from metrics.analysis.wording import inline
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.messages import argument
from metrics.progress import Progress, silent
from metrics.study.settings import Settings

MOST_ASKED = 8  # a study that names more metrics, as --all does, has them under Every metric
MOST_ADDED = 50
# What is shown in place of a choice that cannot be followed, where that is not its default.
INSTEAD = {"segment": "Everyone is shown.", "system": "It is left out.", "add": "It is left out."}


@dataclass(frozen=True)
class Resolved:
    """The view, with what the sidebar and the notices need to know of how it came about."""

    view: View
    problems: dict[str, str]  # by choice, why it is not followed
    all_settings: list[str]  # the chosen systems, before each model is cut down to its best setting
    refusals: Mapping[str, str]  # by token, why these settings refuse a file

    @property
    def folded(self) -> bool:
        return len(self.view.systems) < len(self.all_settings)

    @property
    def segment(self) -> str | None:
        return self.view.evaluation.metadata.settings.get("segment")

    def protocol(self) -> list[str]:
        """What the numbers rest on, for the caption and the file name of an export."""
        return [*self.view.protocol(), *[f"each model at its best {inline(self.view.metric.label)}"] * self.folded]

    def to_save(self, state: ViewState) -> ScoreTable:
        """All that is needed to show this view again without the runs."""
        view, texts = self.view, [str(spec) for spec in self.view.metrics]
        comparing = {"baseline": view.baseline, **vars(view.test_config)}
        shown = state.without([*self.problems, "present", "screen", "segment"])
        return ScoreTable(view.evaluation, texts, comparing, view=shown, chosen=[view.metric])


def _configured(loaded: Evaluation, state: ViewState, problems: Problems) -> Evaluation:
    """Apply the chosen settings. A saved evaluation can only accept findings."""
    given = {}
    for name in SETTINGS:
        with checking(name, problems):
            if (value := state.value(name)) is not None and name == "primitive" and loaded.has_raw:
                choose_system(name, value, loaded.systems)
            given[name.replace("-", "_")] = value
    if not loaded.has_raw:
        fixed = vars(loaded.settings) | {"allow": given.get("allow")}
        for name, value in given.items():
            if value not in (None, fixed[name]):
                problems[name.replace("_", "-")] = InputError(
                    "A saved evaluation cannot change " + argument(name) + "."
                )
        return loaded if given.get("allow") is None else loaded.allowing(given["allow"] or ())
    settings = Settings.of(**given)
    everyone = loaded.raw.under(replace(settings, expected_split=None))
    with checking("expected-split", problems):
        return everyone.under(settings)
    return everyone


def _refusals(workspace: Workspace, evaluation: Evaluation) -> dict[str, str]:
    """By token, why files of lists cannot be scored under these settings. Empty if no other list would be left."""
    refused = evaluation.raw.refused_runs() if evaluation.has_raw else {}
    files = [file for file in workspace.usable if file.entry.kind == "run"] if refused else []
    reasons = {
        file.token: f"{file.name}: {finding.summary}. {finding.worded(as_control).action}"
        for run, finding in refused.items()
        for file in files
        if any(map(Place("run", run.system, run.seed, run.fold).overlaps, file.places))
    }
    return reasons if len(reasons) < len(files) else {}


def resolve(workspace: Workspace, state: ViewState, progress: Progress = silent) -> Resolved:
    """Work out what the pages show. Raises InputError only if the files make no study."""
    problems: Problems = {}
    evaluation = _configured(workspace.evaluation(progress), state, problems)
    with checking("segment", problems):
        # A saved evaluation may have been saved for the segment that its view names.
        texts = [text for text in state.all("segment") if text != evaluation.metadata.settings.get("segment")]
        evaluation = narrowed(evaluation, spelt_out(texts, workspace.job.segments))
    all_settings = [name for name in evaluation.systems if name in state.all("system")] or evaluation.systems
    if evaluation.has_raw and evaluation.raw.configured.is_large:  # one pass over the users serves all that comes first
        first = [*usual_headline(evaluation.metadata), "hit_rate", "catalog_coverage"]
        evaluation.ask(list(map(evaluation.spec, first)), all_settings, progress)
    if refusals := _refusals(workspace, evaluation):
        return resolve(workspace.setting_aside({**workspace.refusals, **refusals}), state, progress)
    asked, added = [], []
    for text in workspace.saved.specs if workspace.saved else workspace.metrics:
        with checking("add", problems):
            asked.append(evaluation.spec(text))
    if len(state.all("add")) > MOST_ADDED:
        problems["add"] = InputError(f"At most {MOST_ADDED} metrics can be added. The list of them is too long.")
    for text in state.all("add") if len(state.all("add")) <= MOST_ADDED else ():
        with checking("add", problems):
            added.append(spec_named(evaluation, text))
    evaluation.findings()  # which refuses a run that gives away the truth, before any page shows a number
    view = resolve_view(evaluation, state, asked, problems)
    shown = [*map(view.spec, opening_metrics(evaluation)), *(asked if len(asked) <= MOST_ASKED else []), *added]
    notices = {
        name: f"{error_text(error)} {INSTEAD.get(name, 'The default is used.')}" for name, error in problems.items()
    }
    view = replace(view, metrics=list(dict.fromkeys([*shown, view.metric])))
    return Resolved(view, notices, all_settings, workspace.refusals)
