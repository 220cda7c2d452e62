"""Every chart downloads as SVG and as the CSV of its data, here from a dashboard that `result.show()` opened."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest

import recscope
from scripts.driver import settle
from tests.support import pairs


@pytest.fixture(scope="module")
def address():
    runs = {"=a<b>": pairs(u="x y", v="x z"), "b": pairs(u="z w", v="w y")}
    history = pairs(p="x y z", q="x y z", r="x y w", u="w", s="x", t="x")
    with recscope.evaluate(runs, truth=pairs(u="x", v="z"), history=history, k=2).show("none") as dashboard:
        yield dashboard.url


def downloads(page, key):
    """The texts of the SVG, its width, and the CSV."""
    page.locator(f".st-key-controls-export-{key} button").click()
    page.locator(".st-key-export-preview .main-svg").first.wait_for()
    files = []
    for name in ("SVG", "CSV"):
        with page.expect_download() as download:
            page.get_by_role("dialog").get_by_role("button", name=re.compile(f"{name}$")).click()
        assert download.value.suggested_filename.endswith(f"2-users.{name.lower()}")
        files.append(download.value.path())
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    page.get_by_role("dialog").wait_for(state="detached")
    settle(page)
    svg = ElementTree.parse(files[0]).getroot()
    return [text.strip() for text in svg.itertext()], svg.get("width"), pd.read_csv(files[1])


def test_a_chart_and_a_matrix_download(page, address):
    page.goto(address.replace("?", "coverage?"))
    settle(page)
    texts, width, data = downloads(page, "coverage")
    assert width == "336" and {"=a<b>", "75%"} <= set(texts)
    assert data.to_numpy().tolist() == [["'=a<b>", 0.75], ["b", 0.75]]  # each lists three of the four items
    page.get_by_text("History to list").click()  # the download follows the chart's controls
    settle(page)
    texts, _, data = downloads(page, "moves-between-tiers")
    # Only u has a history: w, of the middle tier. The first system lists x, the head, and y for them.
    assert {"=a<b>", "50%"} <= set(texts)
    assert data.set_index(["system", "row", "column"])["value"]["'=a<b>", "MID", "HEAD"] == 0.5
