"""The one sidebar: the study, and the choices that hold for every page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from dashboard.cures import LABELS
from dashboard.session.visit import Visit
from dashboard.state.resolving import Resolved, menu
from dashboard.tables.scores import explain
from dashboard.widgets.choices import TYPED, choose, control, title_in, toggle
from dashboard.widgets.panel import note, notice
from metrics.analysis.defaults import suggested_threshold
from metrics.analysis.experiments.sweeps import sweeps_of
from metrics.analysis.segments import all_segments
from metrics.analysis.view_state import as_text
from metrics.stats.significance import CORRECTIONS, TESTS
from metrics.study.settings import CHOICES, MAX_K

RULES = {
    "order": "auto: by rank if the file has one, else by score, else as written.",
    "ties": "Keep the file's order, go by item id, or put relevant items last or first.",
    "missing": "Score them as zero, or skip them.",
    "no_relevant": "Skip them, or score them as zero.",
    "audience": "The users in the truth, or all users with a list too.",
}
TEXTS = {
    "tiers": "The shares of the history where head and mid end.",
    "gain_map": "Such as 4:1,5:3.",
    "seed": "For all that is random.",
}


class Sidebar:
    """Each control shows what was chosen, and beneath it why that is not followed, if it is not."""

    def __init__(self, visit: Visit, resolved: Resolved) -> None:
        self.visit, self.resolved, self.view = visit, resolved, resolved.view
        self.settings = self.view.evaluation.settings

    def _control(self, widget: Callable[..., Any], name: str, value: Any, *more: Any, **named: Any) -> None:
        label = LABELS["metrics" if name == "metric" else name]
        control(widget, label, key := name.replace("_", "-"), value, *more, **named)
        if problem := self.resolved.problems.get(key):
            notice("warning", "", problem)

    def _select(self, name: str, options: Sequence[str], shown: str | None = None, **named: Any) -> None:
        """With nothing `shown` in place of no choice, the control can be cleared."""
        value = self.visit.view.get(name.replace("_", "-")) or shown
        options = list(dict.fromkeys([*options, *filter(None, [value])]))
        self._control(st.selectbox, name, value, options, None if shown is None else 0, **named)

    def show(self) -> None:
        self._systems_and_metric()
        if self.visit.workspace.saved:
            note(f"A saved evaluation, so its settings are fixed: {', '.join(self.resolved.protocol())}.")
        else:
            self._cutoffs()
            segments = [str(segment) for segment in all_segments(self.resolved.everyone)]
            self._select("segment", segments, placeholder="Everyone", help="Show every page for one segment only.")
            with st.expander("Conventions"):
                self._conventions()
        with st.expander("Statistics"):
            config = self.view.test_config
            self._select("test", list(TESTS), config.test, help="Two-sided and paired by user.")
            self._select("correction", list(CORRECTIONS), config.correction, help="Holm, Benjamini–Hochberg or none.")
            hint = "How often chance may pass for a difference."
            self._select("alpha", ["0.001", "0.01", "0.05", "0.1"], as_text(config.alpha), help=hint)

    def _systems_and_metric(self) -> None:
        view, chosen = self.view, self.visit.view.all("system")
        loaded, offered, short = view.evaluation.systems, menu(view.evaluation), view.palette.label
        options = list(dict.fromkeys([*loaded, *chosen]))
        self._control(st.multiselect, "system", chosen, options, placeholder=f"All {len(loaded)}", format_func=short)
        if sweeps_of(self.resolved.all_settings):
            toggle("One row per model", "best-settings", help="Show only each model's best setting, and the baseline.")
        # With nothing chosen the default follows the inputs, as when the truth is loaded after the runs.
        first, hint = title_in(offered, view.evaluation, view.metric.metric.name), f"{explain(view.metric)} {TYPED}"
        self._select("metric", list(offered), placeholder=first, accept_new_options=True, help=hint)
        self._select("baseline", view.systems, view.baseline, format_func=short, help="The system to beat.")

    def _cutoffs(self) -> None:
        left, right = st.columns([2, 3], gap="small")
        with left:
            self._control(st.number_input, "k", self.settings.k, 1, MAX_K, help="How many items of a list count.")
        with right:
            hint = "Ratings from here up count as liked. Blank: any above 0."
            look = {"step": 1.0, "format": "%g", "placeholder": "above 0", "help": hint}
            self._control(st.number_input, "threshold", self.settings.threshold, None, None, None, **look)
        scale = self.view.evaluation.configured.study.scale
        if self.settings.threshold is None and (suggested := suggested_threshold(scale)):
            st.button(
                f"Count {suggested:g} and up as liked",
                icon=":material/star:",
                help="The ratings look like stars. With no threshold, even the lowest counts as liked.",
                on_click=choose,
                args=("threshold", suggested),
                width="stretch",
            )

    def _conventions(self) -> None:
        self._select("preset", CHOICES["preset"], self.settings.preset, help="Compute as this tool does.")
        for name, hint in RULES.items():
            self._select(name, CHOICES[name], placeholder="as the preset", help=hint)
        look: dict[str, Any] = {
            "placeholder": "the most popular items",
            "help": "The obvious lists, for serendipity to go beyond.",
        }
        self._select("primitive", self.view.evaluation.systems, format_func=self.view.palette.label, **look)
        for name, hint in TEXTS.items():
            typed, usual = self.visit.view.get(name.replace("_", "-")), as_text(getattr(self.settings, name))
            self._control(st.text_input, name, typed or "", placeholder=usual, help=hint)
        self._control(st.toggle, "item_to_item", self.settings.item_to_item, help="A run's user is a seed item.")
