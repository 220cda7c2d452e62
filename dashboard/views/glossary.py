"""What each metric means."""

from typing import Any

import streamlit as st

from dashboard import escape
from dashboard.charts.style import Palette
from dashboard.markup import part
from dashboard.tables.sheet import Cell, Head, Sheet
from dashboard.widgets import choices
from dashboard.widgets.frame import title
from dashboard.widgets.panel import note, notice
from metrics.analysis.glossary import GOALS, SYMBOLS, entries, facts, option_lines, terms
from metrics.measures.registry import FAMILIES, REGISTRY

MOST_FOUND = 20


def show_entry(found: dict[str, Any]) -> None:
    with st.container(border=True):
        st.html(part("heading", found["title"], found["summary"], found["family"]))
        if found["formula"]:
            st.latex(found["formula"])
        advice = {"Use it": found["use"], "Beware": found["caveat"], "Source": found["source"]}
        lines = [f"**{label}:** {escape.streamlit(text)}" for label, text in advice.items() if text]
        names = " or ".join(f"`{name}`" for name in (found["name"], *found["aliases"]))
        st.markdown("  \n".join([*lines, f"**Type it as** {names}"]) + "\n\n" + "\n".join(option_lines(found)))
        note(" ".join(facts(found)))


def show_terms(found: dict[str, str]) -> None:
    rows = [[Cell(term), Cell(meaning)] for term, meaning in found.items()]
    st.html(part("sheet", Sheet([Head("Term", False), Head("Meaning", False)], rows), Palette([])))


title("Glossary")
search = choices.text(
    "Search",
    "q",
    placeholder="Search: ndcg, long tail, history …",
    label_visibility="collapsed",
    icon=":material/search:",
)
if search.strip():
    shown = entries(search)
    if words := terms(search):
        show_terms(words)
    if not shown and not words:
        notice("info", "Nothing matches.", "Try fewer or shorter words.")
    elif len(shown) > MOST_FOUND:
        note(f"The first {MOST_FOUND} of {len(shown)} matches.")
else:
    rows = [
        [Cell(goal), Cell(", ".join(REGISTRY[name].title for name in names), note=REGISTRY[names[0]].summary)]
        for goal, names in GOALS.items()
    ]
    st.html(part("sheet", Sheet([Head("If the goal is to", False), Head("Look at", False)], rows), Palette([])))
    with st.expander("Terms"):
        show_terms(terms())
    family = choices.switch("Family", {name: name for name in FAMILIES}, "family", widget=st.pills)
    note(FAMILIES[family])
    shown = [found for found in entries() if found["family"] == family]
for found in shown[:MOST_FOUND]:
    show_entry(found)
note(SYMBOLS)
