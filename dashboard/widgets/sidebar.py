"""The one sidebar: the study, and the choices that hold for every page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from dashboard import escape
from dashboard.charts.style import palette_of
from dashboard.cures import LABELS
from dashboard.session.visit import Visit
from dashboard.state.resolving import Resolved
from dashboard.tables.scores import explain
from dashboard.widgets.choices import TYPED, choose, control, title_of, toggle
from dashboard.widgets.panel import folded, note, notice
from dashboard.widgets.segment import segment_controls
from metrics.analysis.experiments.sweeps import sweeps_of
from metrics.analysis.resolving import menu
from metrics.analysis.view_state import STATISTICS, as_text
from metrics.study.settings import MAX_K, SETTINGS, Setting, Settings

MOST_NAMES = 30  # of a sweep, only the best get a field


class Controls:
    """Each control shows what was chosen, and beneath it why that is not followed, if it is not."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.problems = visit, visit.resolved.problems if visit.resolved else {}

    def _control(self, widget: Callable[..., Any], name: str, value: Any, *more: Any, **named: Any) -> None:
        label = LABELS["metrics" if name == "metric" else name]
        control(widget, label, key := name.replace("_", "-"), value, *more, **named)
        if problem := self.problems.get(key):
            notice("warning", "", problem)

    def _select(self, name: str, options: Sequence[str], shown: str | None = None, **named: Any) -> None:
        """With nothing `shown` in place of no choice, the control can be cleared."""
        value = self.visit.view.get(name.replace("_", "-")) or shown
        options = list(dict.fromkeys([*options, *filter(None, [value])]))
        self._control(st.selectbox, name, value, options, None if shown is None else 0, **named)

    def _declared(self, name: str, setting: Setting, in_force: Any) -> None:
        """Draw the control that a setting declares. While it is blank, it shows the value in force."""
        look: dict[str, Any] = {"help": setting.help, "placeholder": "" if in_force is None else as_text(in_force)}
        if setting.control == "menu":
            self._select(name, setting.choices, **look)
        elif setting.control == "system" and (resolved := self.visit.resolved):
            self._select(name, resolved.view.evaluation.systems, format_func=palette_of(resolved.view).label, **look)
        elif setting.control == "text":
            self._control(st.text_input, name, self.visit.view.get(name.replace("_", "-")) or "", **look)
        elif setting.control == "switch":
            self._control(st.toggle, name, in_force, help=setting.help)

    def conventions(self, settings: Settings, expanded: bool = False) -> None:
        """Draw the settings' controls. They are there without results too, as one of them may be the cure."""
        with st.expander("Conventions", expanded):
            for name, setting in SETTINGS.items():
                self._declared(name, setting, getattr(settings, name))


class Sidebar(Controls):
    """All the controls, for a study that has results."""

    def __init__(self, visit: Visit, resolved: Resolved) -> None:
        super().__init__(visit)
        self.resolved, self.view, self.settings = resolved, resolved.view, resolved.view.evaluation.settings

    def show(self) -> None:
        self._systems_and_metric()
        if has_raw := self.view.evaluation.has_raw:
            self._cutoffs()
        else:
            note(f"A saved evaluation, so its settings are fixed: {', '.join(self.resolved.protocol())}.")
        segment_controls(self.view)
        if problem := self.problems.get("segment"):
            notice("warning", "", problem)
        if has_raw:
            self.conventions(self.settings)
        with st.expander("Statistics"):
            for name, setting in STATISTICS.items():
                self._declared(name, setting, getattr(self.view.test_config, name))

        with folded("Display names") as is_open:
            if is_open:
                self._display_names()

    def _display_names(self) -> None:
        def rename(system: str, key: str) -> None:
            others = [text for text in self.visit.view.all("display-name") if not text.startswith(f"{system}=")]
            choose("display-name", [*others, *[f"{system}={st.session_state[key]}"] * bool(st.session_state[key])])

        note("What Present, the report's story, LaTeX tables and paper charts call each system.")
        for system in self.view.order[:MOST_NAMES]:
            st.session_state[key := f"display-{system}"] = self.view.display_names.get(system, "")
            st.text_input(escape.streamlit(system), key=key, on_change=rename, args=(system, key))
        if problem := self.problems.get("display-name"):
            notice("warning", "", problem)

    def _systems_and_metric(self) -> None:
        view, chosen = self.view, self.visit.view.all("system")
        loaded, offered, short = view.evaluation.systems, menu(view.evaluation), palette_of(view).label
        options = list(dict.fromkeys([*loaded, *chosen]))
        self._control(st.multiselect, "system", chosen, options, placeholder=f"All {len(loaded)}", format_func=short)
        if sweeps_of(self.resolved.all_settings):
            toggle("One row per model", "best-settings", help="Show only each model's best setting, and the baseline.")
        # With nothing chosen the default follows the inputs, as when the truth is loaded after the runs.
        first, hint = title_of(view, view.metric), f"{explain(view.metric)} {TYPED}"
        self._select("metric", list(offered), placeholder=first, accept_new_options=True, help=hint)
        self._select("baseline", view.systems, view.baseline, format_func=short, help="The system to beat.")

    def _cutoffs(self) -> None:
        left, right = st.columns([2, 3], gap="small")
        with left:
            self._control(st.number_input, "k", self.settings.k, 1, MAX_K, help=SETTINGS["k"].help)
        with right:
            look = {"step": 1.0, "format": "%g", "placeholder": "above 0", "help": SETTINGS["threshold"].help}
            self._control(st.number_input, "threshold", self.settings.threshold, None, None, None, **look)
        scale = self.view.evaluation.raw.configured.study.scale
        if self.settings.threshold is None and scale and (suggested := scale.suggested_threshold):
            st.button(
                f"Count {suggested:g} and up as liked",
                icon=":material/star:",
                help="The ratings look like stars. With no threshold, even the lowest counts as relevant.",
                on_click=choose,
                args=("threshold", suggested),
                width="stretch",
            )
