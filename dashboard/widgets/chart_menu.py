"""The downloads of a chart: SVG for a slide or a paper, and its data as CSV."""

from __future__ import annotations

import codecs
import json

import pyarrow as pa
import streamlit as st

from dashboard import escape
from dashboard.cards.card import Card
from dashboard.charts.standalone import Chart, Style, standalone
from dashboard.charts.style import Palette
from dashboard.markup import part
from dashboard.tables import bulk
from dashboard.tables.sheet import Sheet
from dashboard.widgets import downloads

STYLES: dict[str, Style] = {"For a paper": "paper", "With its heading": "screen"}
WIDTH = 700
# The browser draws the file from the preview, as the server would need a browser of its own to do it.
SAVE_SVG = """<button id="save-svg">Download SVG</button><script>
document.getElementById("save-svg").onclick = () =>
    Plotly.downloadImage(document.querySelector(".st-key-export-preview .js-plotly-plot"), {options});
</script>"""


@st.fragment
def chart_menu(topic: str, key: str, card: Card, palette: Palette) -> None:
    """Nothing is drawn until the button is pressed, and pressing it does not run the page again."""
    with st.container(key=f"controls-export-{key}", horizontal_alignment="right"):
        if st.button("SVG, CSV", icon=downloads.ICON, type="tertiary", key=f"export-{key}"):
            _offer(topic, card, palette)


@st.dialog("Download the chart", width="medium")
def _offer(topic: str, card: Card, palette: Palette) -> None:
    assert not isinstance(card.body, Sheet)
    provenance, names = downloads.provenance_of_view(), list(STYLES)
    with st.container(horizontal=True, vertical_alignment="center"):
        style = st.segmented_control("Style", names, default=names[0], required=True, label_visibility="collapsed")
        chart = standalone(card.body, palette, card.heading, card.reading, STYLES[style or names[0]])
        width, height = chart.layout.width or WIDTH, chart.layout.height
        name = downloads.file_name([topic, *provenance], "svg").removesuffix(".svg")
        options = json.dumps({"format": "svg", "filename": name, "width": width, "height": height})
        st.space("stretch")
        st.html(SAVE_SVG.format(options=options), width="content", unsafe_allow_javascript=True)
        downloads.button("Its data as CSV", lambda: _as_csv(chart), f"{name}.csv")
    with st.container(key="export-preview", horizontal_alignment="center"):
        alt = escape.line(card.heading)
        st.plotly_chart(chart, width=width, height=height, theme=None, config={"staticPlot": True}, alt=alt)
    st.html(part("note", f"{chart.caption} {'; '.join(provenance)}."))


def _as_csv(chart: Chart) -> bytes:
    # Excel takes a CSV file for UTF-8 only if it begins with a byte-order mark.
    return codecs.BOM_UTF8 + bulk.to_bytes(pa.Table.from_pandas(chart.to_frame(), preserve_index=False), "csv")
