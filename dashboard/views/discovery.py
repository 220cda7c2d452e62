"""Do users find what they would not have found alone? Always beside accuracy."""

import streamlit as st

from dashboard.cards import scores
from dashboard.widgets.cards import card
from dashboard.widgets.choices import control, pick_metric
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import folded, pair, panel
from metrics.analysis.view import View

NOVELTY = ("self_information", "discovery", "novelty_precision", "novelty_recall", "nhlu", "epc", "efd", "epd")
SERENDIPITY = (
    "serendipity",
    "unexpectedness",
    "score_unexpectedness",
    "serendipity_hlu",
    "unserendipity",
    "entropy_diversity",
)
POPULAR = "The most popular items"


def choose_primitive(view: View) -> None:
    """The sidebar's setting, where it matters most."""
    options, current = view.evaluation.metadata.systems_with("run"), view.evaluation.settings.primitive
    look = {"placeholder": POPULAR, "help": "The primitive system: what users would have found anyway.", "width": 240}
    fixed = not view.evaluation.has_raw
    options = list(dict.fromkeys([*options, *filter(None, [current])]))
    control(
        st.selectbox,
        "The obvious lists",
        "primitive",
        current,
        options,
        None,
        widget_key="obvious",
        disabled=fixed,
        **look,
    )


def show(view: View) -> None:
    view.standing("catalog_coverage")
    main = "accuracy" if "truth" in view.metric.needs else "the main metric"
    left, right = pair("discovery", view)
    with left, panel(f"Novelty beside {main}", view) as novel:
        with novel.controls():
            spec = pick_metric(view, "Novelty metric", "novelty-metric", "self_information")
        novel.show(scores.trade(view, spec, view.metric, "the most novel" if spec.metric.name in NOVELTY else ""))
    with right, panel(f"Serendipity beside {main}", view) as lucky:
        with lucky.controls():
            choose_primitive(view)
        lucky.show(scores.trade(view, "serendipity", view.metric))
    card(scores.discovery, view)
    with folded("More novelty and serendipity metrics") as is_open:
        if is_open:
            card(scores.table, view, "Novelty", metrics=[view.metric, *NOVELTY[2:]])
            card(scores.table, view, "Serendipity", metrics=[view.metric, *SERENDIPITY[2:]])


results_page("Discovery", show)
