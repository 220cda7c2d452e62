"""From a view's choices to the view that the cards are drawn for. A choice that cannot be followed is reported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from dashboard.cards.card import View
from dashboard.cures import as_control, error_text
from dashboard.state.workspace import Workspace
from metrics.analysis.defaults import each_metric, main_metric, opening_metrics, usual_baseline, usual_headline
from metrics.analysis.experiments.datasets import protocol
from metrics.analysis.experiments.sweeps import best_settings
from metrics.analysis.leaderboard import leaderboard
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.segments import only_segment
from metrics.analysis.view_state import SETTINGS, STATISTICS, ViewState
from metrics.analysis.wording import inline, listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import Spec
from metrics.messages import Argument
from metrics.progress import Progress, silent
from metrics.saved import SavedEvaluation
from metrics.stats.significance import TestConfig
from metrics.study.settings import Settings

MOST_ASKED = 8  # a study that names more metrics, as --all does, has them under Every metric
FIXED = (*SETTINGS, "segment")  # what a saved evaluation cannot change


def menu(evaluation: Evaluation) -> dict[str, str]:
    """The metrics on offer: title -> spec."""
    if isinstance(evaluation, SavedEvaluation):
        return {evaluation.spec(text).label: text for text in evaluation.texts}
    return {REGISTRY[name].title: text for name, text in each_metric(evaluation.metadata).items()}


def spec_named(evaluation: Evaluation, name: str) -> Spec:
    """A metric by its title in a menu, or as it is typed."""
    titles = {REGISTRY[metric].title: text for metric, text in each_metric(evaluation.metadata).items()}
    return evaluation.spec((titles | menu(evaluation)).get(name, name))


@dataclass
class Problems:
    """By choice, why it is not followed and what is shown instead."""

    texts: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def checking(self, name: str, instead: str = "The default is used.") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.texts[name] = f"{error_text(error)} {instead}"


@dataclass(frozen=True)
class Resolved:
    view: View
    everyone: Evaluation  # without the segment
    leaderboard: list[Spec]
    problems: dict[str, str]
    all_settings: list[str]  # the chosen systems, before each model is cut down to its best setting

    @property
    def folded(self) -> bool:
        return len(self.view.systems) < len(self.all_settings)

    @property
    def segment(self) -> str | None:
        return self.view.evaluation.metadata.settings.get("segment")

    def protocol(self) -> list[str]:
        """What the numbers rest on, for the caption and the file name of an export."""
        best = f"each model at its best {inline(self.view.metric.label)}"
        return [*protocol(self.view.evaluation), *[best] * self.folded]

    def to_save(self, state: ViewState) -> ScoreTable:
        """All that is needed to show this view again without the runs."""
        view, texts = self.view, [str(spec) for spec in self.leaderboard]
        comparing = {"baseline": view.baseline, **vars(view.test_config)}
        shown = state.without([*self.problems, "present", "screen"])
        return ScoreTable(view.evaluation, texts, comparing, view=shown, chosen=[view.metric])


def _settings(state: ViewState, systems: list[str], problems: Problems) -> Settings:
    given: dict[str, Any] = {}
    for name in SETTINGS:
        with problems.checking(name):
            given[name.replace("-", "_")] = state.value(name)
    if given["primitive"] not in (None, *systems):
        problems.texts["primitive"] = f"There is no system '{given.pop('primitive')}' to be the primitive one."
    return Settings.of(**given)


def _systems(state: ViewState, loaded: list[str], problems: Problems) -> tuple[list[str], str]:
    """Those to show, and the baseline."""
    systems = [name for name in loaded if name in state.all("system")] or loaded
    if unknown := [f"'{name}'" for name in state.all("system") if name not in loaded]:
        problems.texts["system"] = f"This study has no system {listed(unknown)}."
    baseline = state.get("baseline")
    if baseline in systems:
        return systems, baseline
    if baseline:
        why = "is not among the systems shown" if baseline in loaded else "is no system of this study"
        problems.texts["baseline"] = f"The baseline '{baseline}' {why}, so it is {usual_baseline(systems)}."
    return systems, usual_baseline(systems)


def resolve(workspace: Workspace, state: ViewState, progress: Progress = silent) -> Resolved:
    """Raises InputError only if the files make no study."""
    problems, everyone = Problems(), workspace.evaluation(progress)
    if workspace.saved:
        for name in (name for name in FIXED if state.get(name) not in (None, workspace.saved.view.get(name))):
            problems.texts[name] = f"A saved evaluation cannot change {as_control(Argument(name.replace('-', '_')))}."
    else:
        settings = _settings(state, everyone.systems, problems)
        everyone = everyone.under(replace(settings, expected_split=None))
        with problems.checking("expected-split", "Equal shares are expected."):
            everyone = everyone.under(settings)
    evaluation = everyone
    if not workspace.saved and (segment := state.get("segment")):
        with problems.checking("segment", "Everyone is shown."):
            evaluation = only_segment(everyone, segment)
    systems, baseline = _systems(state, evaluation.systems, problems)
    statistics: dict[str, Any] = {}
    for name in STATISTICS:
        with problems.checking(name):
            statistics[name] = getattr(TestConfig.of(**{name: state.value(name)}), name)
    if not workspace.saved and evaluation.configured.is_large:  # one pass over the users serves all that comes first
        first = [*usual_headline(evaluation.metadata), "hit_rate", "catalog_coverage"]
        evaluation.ask(list(map(evaluation.spec, first)), systems, progress)
    metric = None
    with problems.checking("metric", "The usual metric is shown."):
        metric = spec_named(evaluation, chosen) if (chosen := state.get("metric")) else None
    metric = metric or evaluation.spec(main_metric(evaluation))
    asked = list(workspace.saved.specs) if workspace.saved else list(workspace.metrics)
    shown = [evaluation.spec(text) for text in opening_metrics(evaluation)]
    for text in [*(asked if len(asked) <= MOST_ASKED else []), *state.all("add")]:
        with problems.checking("add", "It was left out."):
            shown.append(spec_named(evaluation, text))
    all_settings = systems
    if state.get("best-settings") == "true":
        best = best_settings(leaderboard(evaluation, [metric], systems, progress=progress)[0])
        systems = [name for name in systems if name in (*best, state.get("baseline"))]
        baseline = baseline if baseline in systems else usual_baseline(systems)
    view = View(evaluation, systems, metric, baseline, TestConfig(**statistics))
    return Resolved(view, everyone, list(dict.fromkeys([*shown, metric])), problems.texts, all_settings)
