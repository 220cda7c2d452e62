"""The controls of the segment: its conditions, a builder for one more, and the segments that the study keeps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import streamlit as st

from dashboard import escape
from dashboard.cures import LABELS
from dashboard.session import visit
from dashboard.state import edits
from dashboard.widgets.choices import choose
from metrics.analysis.conditions import FORMS, narrowed, on_score, spelt_out
from metrics.analysis.facts import fact_names, fact_of
from metrics.analysis.view import View

OF_NUMBERS = {"below": "<", "at most": "<=", "above": ">", "at least": ">=", "equal to": "==", "other than": "!="}
OF_LABELS = {"is": "==", "is not": "!="}
MOST_LABELS = 1_000  # in the menu; any other can be typed


def chosen_conditions() -> list[str]:
    """The conditions of this tab's segment, whether or not they can be followed."""
    visitor = visit.current()
    return list(dict.fromkeys(spelt_out(visitor.view.all("segment"), visitor.workspace.job.segments)))


def add_conditions(added: Sequence[str]) -> None:
    """Narrow the segment that is shown. If that cannot be done or leaves nobody, it stays as it is, with a message."""
    visitor = visit.current()
    with visitor.reporting():
        if added and visitor.resolved:
            evaluation = visitor.resolved.view.evaluation
            added = spelt_out(added, visitor.workspace.job.segments)
            choose("segment", list(narrowed(evaluation, added).conditions))


def _edit(old: str, key: str | None) -> None:
    """Put what was typed under `key` in the place of a condition; with no key, drop the condition."""
    new = st.session_state.pop(key, "").strip() if key else ""
    choose("segment", [new if text == old else text for text in chosen_conditions()])


def _add_typed() -> None:
    """Add the typed condition as it stands, so that a wrong one can be mended in its place."""
    choose("segment", [*chosen_conditions(), st.session_state["new-condition"].strip()])
    st.session_state["new-condition"] = ""


def segment_controls(view: View) -> None:
    """Draw a field for each condition and one for a new one, with the builder and the kept segments beneath."""
    conditions = chosen_conditions()
    with st.container(gap="xsmall", key="segment"):
        hint = f"Show every page for the users who meet all conditions. {FORMS}"
        look = {"placeholder": "Add a condition" if conditions else "Everyone", "help": escape.streamlit(hint)}
        st.text_input(LABELS["segment"], key="new-condition", on_change=_add_typed, **look)  # type: ignore[call-overload]
        for text in conditions:
            with st.container(horizontal=True, gap=None, vertical_alignment="center", wrap=False):
                key = f"condition-{text}"
                st.text_input(
                    "Condition", text, key=key, on_change=_edit, args=(text, key), label_visibility="collapsed"
                )
                st.button(":material/close:", f"drop-{text}", "Drop it", _edit, (text, None), type="tertiary")
        with st.container(horizontal=True, gap="xsmall"):
            with st.popover("Build", width="stretch"):
                _builder(view)
            with st.popover("Kept", width="stretch"):
                _kept(conditions)


def _builder(view: View) -> None:
    metadata = view.evaluation.everyone.metadata
    facts, scores = fact_names(metadata), [on_score(view.metric, system) for system in view.systems]
    name = st.selectbox("Fact or score", list(dict.fromkeys([*facts, *scores])), key="build-name", width=340)
    labels = fact.labels.names if name in facts and not (fact := fact_of(metadata, name)).numeric else None
    signs, value_key = OF_NUMBERS if labels is None else OF_LABELS, f"build-value-{name}"

    def add() -> None:
        if value := (st.session_state[value_key] or "").strip():
            sign = signs[st.session_state[f"build-sign-{name}"]]
            add_conditions([f"{name} {sign} {value}"])

    with st.form("build", border=False):
        st.selectbox("Comparison", list(signs), key=f"build-sign-{name}")
        if labels is None:
            st.text_input("Value", key=value_key, placeholder="A number" if name in facts else "A number or a score")
        else:
            st.selectbox("Value", labels[:MOST_LABELS], key=value_key, accept_new_options=True)
        st.form_submit_button("Add the condition", on_click=add, type="primary")


def _keep(name: str, conditions: Sequence[str]) -> None:
    visit.current().edit(partial(edits.with_segment, name=name, conditions=conditions))


def _kept(conditions: Sequence[str]) -> None:
    visitor = visit.current()
    for name, own in visitor.workspace.job.segments.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            hint = escape.streamlit(" and ".join(own))
            st.button(escape.streamlit(name), f"kept-{name}", hint, choose, ("segment", list(own)), width="stretch")
            if not visitor.read_only:
                st.button("Forget", f"forget-{name}", None, _keep, (name, ()), type="tertiary")
    if visitor.read_only or not conditions or (visitor.resolved and "segment" in visitor.resolved.problems):
        st.caption("Once users are picked, the study's owner can keep them here under a name.")
        return
    with st.form("keep-segment", clear_on_submit=True, border=False):
        st.text_input("Keep these users as", key="segment-name", max_chars=60)
        st.form_submit_button("Keep", on_click=lambda: _keep(st.session_state["segment-name"].strip(), conditions))
