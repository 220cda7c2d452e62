"""The one sidebar. Its choices are in the URL, under the names of the command line's flags."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.cards.card import View
from dashboard.state.workspace import Workspace
from dashboard.tables.scores import explain
from dashboard.widgets.choices import TYPED, menu, title_in
from dashboard.widgets.panel import note
from metrics.analysis.defaults import main_metric, suggested_threshold, usual_baseline
from metrics.analysis.segments import all_segments
from metrics.engine.evaluation import Evaluation
from metrics.progress import Progress
from metrics.stats.significance import CORRECTIONS, TESTS, TestConfig
from metrics.study.settings import CHOICES, MAX_K, Settings
from metrics.study.study import Study

AS_PRESET = "as the preset"
RULES = {
    "order": ("Order lists by", "auto: by rank if the file has one, else by score, else as written."),
    "ties": ("Equal scores", "Keep the file's order, go by item id, or put relevant items last or first."),
    "missing": ("Users with no list", "Score them as zero, or skip them."),
    "no_relevant": ("Users with nothing relevant", "Skip them, or score them as zero."),
    "audience": ("Audience", "The users in the truth, or all users with a list too."),
}


class Sidebar:
    """`reset` puts every widget back to the study's own value."""

    def __init__(self, workspace: Workspace, reset: bool) -> None:
        self.workspace, self.reset = workspace, reset
        with st.sidebar:
            note(workspace.name)
            self.top, self.cutoffs, self.groups, self.rest = (st.container() for _ in range(4))

    def _bound(self, widget: Callable[..., Any], label: str, key: str, start: Any, *more: Any, **named: Any) -> Any:
        if self.reset:
            st.session_state[key] = start
        return widget(label, *more, key=key, bind="query-params", **named)

    def _choose(self, label: str, key: str, options: Sequence[Any], start: Any, **named: Any) -> Any:
        index = options.index(start) if start in options else None
        return self._bound(st.selectbox, label, key, None if index is None else start, options, index, **named)

    def view(self, progress: Progress) -> View:
        workspace = self.workspace
        if workspace.saved:
            evaluation, comparing = workspace.saved.evaluation, workspace.saved.comparing
            threshold = evaluation.settings.threshold
            with self.cutoffs:
                relevant = "above 0" if threshold is None else f"from {threshold:g} up"
                note(
                    f"A saved evaluation, so its settings are fixed: k = {evaluation.settings.k}, relevant {relevant}."
                )
        else:
            evaluation, comparing = self._evaluation(workspace.study(progress)), dict(workspace.job.comparing)
        with self.top:
            systems = self._systems(evaluation)
            metric = self._metric(evaluation)
            first = comparing["baseline"] if comparing.get("baseline") in systems else usual_baseline(systems)
            baseline = self._choose("Baseline", "baseline", systems, first, help="The system to beat.")
        with self.rest, st.expander("Statistics"):
            test_config = self._test_config(
                TestConfig.of(*(comparing.get(name) for name in ("test", "correction", "alpha")))
            )
        return View(
            evaluation, systems, evaluation.spec(metric), baseline if baseline in systems else first, test_config
        )

    def _systems(self, evaluation: Evaluation) -> list[str]:
        loaded = evaluation.systems
        chosen = self._bound(st.multiselect, "Systems", "system", [], loaded, placeholder=f"All {len(loaded)}")
        return [name for name in loaded if name in chosen] or loaded

    def _metric(self, evaluation: Evaluation) -> str:
        offered = menu(evaluation)
        first = title_in(offered, evaluation, main_metric(evaluation))
        current = offered.get((not self.reset and st.session_state.get("metric")) or first or "")
        hint = f"{explain(evaluation.spec(current))} {TYPED}" if current else TYPED
        # With nothing chosen the default follows the inputs, as when the truth is loaded after the runs.
        chosen = self._choose(
            "Judge by", "metric", list(offered), None, placeholder=first, accept_new_options=True, help=hint
        )
        return offered.get(chosen or first or next(iter(offered)), chosen)

    def _test_config(self, start: TestConfig) -> TestConfig:
        test = self._choose("Test", "test", list(TESTS), start.test, help="Two-sided and paired by user.")
        correction = self._choose(
            "Correction", "correction", list(CORRECTIONS), start.correction, help="Holm, Benjamini–Hochberg or none."
        )
        alphas = sorted({0.001, 0.01, 0.05, 0.1, start.alpha})
        alpha = self._choose("Alpha", "alpha", alphas, start.alpha, help="How often chance may pass for a difference.")
        return TestConfig(test, correction, alpha)

    def _evaluation(self, study: Study) -> Evaluation:
        given = self.workspace.job.given
        with self.cutoffs:
            k, threshold = self._cutoffs(study, given)
        with self.rest, st.expander("Conventions"):
            chosen = self._conventions(study, given)
        settings = replace(Settings.of(**chosen), k=k, threshold=threshold)
        segments = {str(segment): segment for segment in all_segments(self.workspace.evaluation(settings))}
        with self.groups:
            hint = "Show every page for one segment only."
            name = self._choose("Users", "segment", list(segments), None, placeholder="Everyone", help=hint)
        return self.workspace.evaluation(settings, segments.get(name))

    def _cutoffs(self, study: Study, given: Mapping[str, Any]) -> tuple[int, float | None]:
        left, right = st.columns([2, 3], gap="small")
        with left:
            start = given.get("k", Settings.k)
            k = self._bound(st.number_input, "k", "k", start, 1, MAX_K, start, help="How many items of a list count.")
        with right:
            start, hint = given.get("threshold"), "Ratings from here up count as liked. Blank: any above 0."
            look = {"value": start, "step": 1.0, "format": "%g", "placeholder": "above 0", "help": hint}
            threshold = self._bound(st.number_input, "Relevant from", "threshold", start, **look)
        if threshold is None and (suggested := suggested_threshold(study.scale)):
            st.button(
                f"Count {suggested:g} and up as liked",
                icon=":material/star:",
                help="The ratings look like stars. With no threshold, even the lowest counts as liked.",
                on_click=st.session_state.__setitem__,
                args=("threshold", suggested),
                width="stretch",
            )
        return int(k), threshold

    def _conventions(self, study: Study, given: Mapping[str, Any]) -> dict[str, Any]:
        start = Settings.of(**given)
        hint = "Compute as this tool does."
        chosen = {"preset": self._choose("Preset", "preset", CHOICES["preset"], start.preset, help=hint)}
        for name, (label, hint) in RULES.items():
            key, look = name.replace("_", "-"), {"placeholder": AS_PRESET, "help": hint}
            chosen[name] = self._choose(label, key, CHOICES[name], given.get(name), **look)
        look = {"placeholder": "the most popular items", "help": "The obvious lists, for serendipity to go beyond."}
        chosen["primitive"] = self._choose(
            "Primitive system", "primitive", list(study.systems), start.primitive, **look
        )
        texts = {
            "tiers": ("Tiers", ",".join(map(str, start.tiers)), "The shares of the history where head and mid end."),
            "gain_map": ("Gain map", ",".join(f"{a:.15g}:{b:.15g}" for a, b in start.gain_map), "Such as 4:1,5:3."),
            "seed": ("Seed", str(start.seed), "For all that is random."),
        }
        for name, (label, text, hint) in texts.items():
            chosen[name] = self._bound(st.text_input, label, name.replace("_", "-"), text, text, help=hint) or None
        seeds, hint = start.item_to_item, "A run's user is a seed item."
        return chosen | {
            "item_to_item": self._bound(st.toggle, "Item to item", "item-to-item", seeds, seeds, help=hint)
        }
