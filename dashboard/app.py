"""The dashboard and its pages. Each file's name is its route, and routes are public."""

import streamlit as st
from starlette.middleware import Middleware

from dashboard.middleware import Doorman
from dashboard.resources import STATIC
from dashboard.widgets import frame

# section -> file, title, icon
PAGES = {
    "": [("overview", "Overview", ""), ("data", "Data", ""), ("glossary", "Glossary", "")],
    "Is it better?": [
        ("compare", "Compare", "compare_arrows"),
        ("ranking", "Ranking", "format_list_numbered"),
        ("ratings", "Ratings", "star"),
        ("conventions", "Conventions", "rule"),
        ("experiments", "Experiments", "science"),
    ],
    "For whom?": [
        ("users", "Users", "group"),
        ("user", "One user", "person"),
        ("segments", "Segments", "workspaces"),
        ("items", "Items", "category"),
    ],
    "Why?": [("misses", "Misses", "search_off"), ("what_if", "What if", "lightbulb")],
    "At what cost?": [
        ("tradeoffs", "Trade-offs", "balance"),
        ("coverage", "Coverage and long tail", "area_chart"),
        ("discovery", "Discovery", "explore"),
        ("diversity", "Diversity", "palette"),
    ],
    "In service": [
        ("time", "Over time", "timeline"),
        ("policy", "Policy", "policy"),
        ("online", "Online tests", "storefront"),
        ("interleaving", "Interleaving", "shuffle"),
    ],
}

if __name__ == "__main__":  # Streamlit runs this file so for each view of a page
    st.set_page_config("Recscope", str(STATIC / "icon.svg"), layout="wide", initial_sidebar_state=260)
    sections = {
        section: [
            st.Page(f"views/{file}.py", title=title, icon=f":material/{icon}:" if icon else None)
            for file, title, icon in pages
        ]
        for section, pages in PAGES.items()
    }
    frame.run(st.navigation(sections, position="top"))
else:
    app = st.App(__file__, middleware=[Middleware(Doorman)])
