"""Each kind of chart plots the values that were worked out by hand. Charts are found by their shape, not their words.

There are four types of user, with five users of each, and k is 2:

    type  plan  likes  alpha lists  precision  beta lists  precision
    0     paid  a b    a b          1          a c         1/2
    1     free  a c    a c          1          b a         1/2
    2     paid  d      b d          1/2        a b         0
    3     free  b e    c a          0          a b         1/2

In the history, a to e have 8, 5, 4, 2 and 1 users. So a is the head, b and c are mid, and d and e are the tail.
"""

import json
import re
from math import log2, sqrt

import pytest
from pytest import approx

LIKES = ["ab", "ac", "d", "be"]
LISTS = {"alpha": ["ab", "ac", "bd", "ca"], "beta": ["ac", "ba", "ab", "ab"]}
POPULARITY = {"a": 8, "b": 5, "c": 4, "d": 2, "e": 1}
CLICKED = ["beta", "beta", "alpha", "both", "beta", "beta", "alpha", "beta", "beta", "beta", "alpha"]  # by impression
T_9, T_19, Z = 2.2621572, 2.0930241, 1.9599640  # the 97.5th percentiles of Student's t and of the normal


@pytest.fixture
def page(visit, tmp_path):
    def write(name, header, rows):
        (tmp_path / name).write_text("\n".join([header, *rows]) + "\n")

    (tmp_path / "runs").mkdir()
    users = range(20)
    for system, lists in LISTS.items():
        rows = [f"u{user},{item},{rank}" for user in users for rank, item in enumerate(lists[user % 4], 1)]
        write(f"runs/{system}.csv", "user,item,rank", rows)
    write("truth.csv", "user,item", [f"u{user},{item}" for user in users for item in LIKES[user % 4]])
    write("history.csv", "user,item", [f"h{user},{item}" for item, n in POPULARITY.items() for user in range(n)])
    write("users.csv", "user,plan", [f"u{user},{'free' if user % 2 else 'paid'}" for user in users])
    rows = [
        f"u{user},{user},{item},{team},{int(clicked in (team, 'both'))}"
        for user, clicked in enumerate(CLICKED)
        for item, team in zip("ab", LISTS, strict=True)
    ]
    write("interleaving.csv", "user,impression,item,team,clicked", rows)
    write("recscope.toml", "k = 2", ['baseline = "beta"', 'metric = ["precision"]'])
    return visit(tmp_path, metric="Precision").go


def charts(visitor, **wanted):
    """The Plotly figures on the page that have a trace with these properties."""
    figures = [json.loads(element.proto.spec) for element in visitor.app.get("plotly_chart")]
    return [figure for figure in figures if traces(figure, **wanted)]


def traces(figure, **wanted):
    return [trace for trace in figure["data"] if wanted.items() <= trace.items()]


def named(figure, name):
    (trace,) = [trace for trace in figure["data"] if trace.get("name", "").lower().startswith(name)]
    return trace


def by_row(figure, trace, values):
    """The values under the labels that the y axis gives their rows."""
    axis = figure["layout"]["yaxis"]
    labels = dict(zip(axis["tickvals"], axis["ticktext"], strict=True))
    return {labels[row].strip(): value for row, value in zip(trace["y"], values, strict=True)}


def points(trace):
    return dict(zip(trace["x"], trace["y"], strict=True))


def matrices(visitor):
    """Each shaded table as rows of (number or None, opacity)."""

    def cell(style, text):
        number = re.search(r"-?\d+", text.replace("−", "-"))
        opacity = re.search(r"([\d.]+)\)", style)
        return number and int(number[0]), float(opacity[1]) if opacity else 0

    bodies = re.findall(r'<table class="rs-matrix.*?<tbody>(.*?)</tbody>', visitor.markup, re.DOTALL)
    return [
        [[cell(*found) for found in re.findall(r"<td([^>]*)>(.*?)</td>", row)] for row in body.split("</tr>")[:-1]]
        for body in bodies
    ]


def test_bars_and_their_whiskers(page):
    (figure,) = charts(page("overview"), type="bar")
    (bars,) = traces(figure, type="bar")
    assert by_row(figure, bars, bars["x"]) == approx({"alpha": 5 / 8, "beta": 3 / 8})
    # The squared deviations from the mean add up to 55/16 and 15/16.
    margins = {"alpha": T_19 * sqrt(55 / 16 / 19 / 20), "beta": T_19 * sqrt(15 / 16 / 19 / 20)}
    for side in ("array", "arrayminus"):
        assert by_row(figure, bars, bars["error_x"][side]) == approx(margins)


def test_forest(page):
    (figure,) = charts(page("compare"), mode="markers")
    (point,) = figure["data"]
    # Fifteen users gain 1/2 and five lose 1/2, so the squared deviations add up to 15/4.
    assert by_row(figure, point, point["x"]) == approx({"alpha": 1 / 4})
    assert point["error_x"]["array"] + point["error_x"]["arrayminus"] == approx([T_19 * sqrt(15 / 4 / 19 / 20)] * 2)


def test_stacked_shares(page):
    (figure,) = [one for one in charts(page("coverage"), type="bar") if one["layout"].get("barmode") == "stack"]
    for tier, (alpha, beta) in {"head": (3, 4), "mid": (4, 4), "tail": (1, 0)}.items():
        bars = named(figure, tier)
        assert by_row(figure, bars, bars["x"]) == approx({"alpha": alpha / 8, "beta": beta / 8})


def test_histogram_of_differences(page):
    _, figure = charts(page("users").set("pairs-as", "Differences"), type="bar")
    assert points(figure["data"][0]) == {-0.5: 5, 0.5: 15}


def test_grouped_points_and_their_whiskers(page):
    (figure,) = charts(page("segments").set("grouping", "plan"), mode="lines+markers")
    axis = figure["layout"]["xaxis"]
    groups = {at: text.split("<br>")[0] for at, text in zip(axis["tickvals"], axis["ticktext"], strict=True)}
    # Each group is five users at each of two values, so its standard error is a sixth of their distance.
    expected = {
        "alpha": {"paid": (3 / 4, T_9 / 12), "free": (1 / 2, T_9 / 6)},
        "beta": {"paid": (1 / 4, T_9 / 12), "free": (1 / 2, 0)},
    }
    for system, by_group in expected.items():
        trace = named(figure, system)
        values, margins = zip(*(by_group[groups[round(x)]] for x in trace["x"]), strict=True)
        assert len(values) == 2 and trace["y"] == approx(values)
        assert trace["error_y"]["array"] == approx(margins) and trace["error_y"]["arrayminus"] == approx(margins)


def test_lorenz_curves(page):
    (figure,) = charts(page("coverage").set("lorenz", "Least first"), mode="lines+markers")
    # From the least listed item up, alpha's eight slots go 0, 1, 2, 2, 3 and beta's 0, 0, 1, 3, 4.
    for system, slots in {"alpha": [0, 0, 1, 3, 5, 8], "beta": [0, 0, 0, 1, 4, 8]}.items():
        assert named(figure, system)["x"] == approx([0, 0.2, 0.4, 0.6, 0.8, 1])
        assert named(figure, system)["y"] == approx([count / 8 for count in slots])


def test_curves_of_ndcg_against_k(page):
    figures = charts(page("ranking").set("depth-metric", "nDCG"), mode="lines+markers")
    (figure,) = [one for one in figures if named(one, "alpha")["x"][0] == 1]
    second = 1 / log2(3)  # the discount at rank 2
    assert points(named(figure, "alpha")) == approx({1: 1 / 2, 2: (2 + second) / 4})
    assert points(named(figure, "beta")) == approx({1: 1 / 4, 2: (1 + 2 * second) / (1 + second) / 4})


def test_long_tail(page):
    (figure,) = charts(page("coverage"), fill="tozeroy")
    # Each tier's area starts where the one before it ends.
    assert points(named(figure, "head")) == {1: 8}
    assert points(named(figure, "mid")) == {1: 8, 2: 5, 3: 4}
    assert points(named(figure, "tail")) == {3: 4, 4: 2, 5: 1}


def test_running_estimate_and_its_band(page):
    (figure,) = charts(page("interleaving"), fill="toself")
    lead = [1, 2, 1, 1, 2, 3, 2, 3, 4, 5, 4]  # beta's wins minus its losses
    assert points(named(figure, "beta")) == approx({n: net / (2 * n) for n, net in enumerate(lead, 1)})
    # The band starts at ten users. The squared deviations are the decided impressions minus lead² / n.
    at_10, at_11 = Z * sqrt(9 - 25 / 10) / 20, Z * sqrt(10 - 16 / 11) / 22
    (band,) = traces(figure, fill="toself")
    assert band["x"] == [10, 11, 11, 10]
    assert band["y"] == approx([5 / 20 + at_10, 4 / 22 + at_11, 4 / 22 - at_11, 5 / 20 - at_10], abs=1e-6)


def test_trade_off_of_precision_against_coverage(page):
    (figure,) = charts(page("tradeoffs").set("trade-across", "Catalogue coverage"))
    for system, expected in {"alpha": [4 / 5, 5 / 8], "beta": [3 / 5, 3 / 8]}.items():
        assert named(figure, system)["x"] + named(figure, system)["y"] == approx(expected)


def test_cloud_of_users(page):
    (figure,) = charts(page("users"), mode="markers")
    (cloud,) = traces(figure, mode="markers")
    sizes = dict(zip(zip(cloud["x"], cloud["y"], strict=True), cloud["marker"]["size"], strict=True))
    assert set(sizes) == {(0.5, 1), (0, 0.5), (0.5, 0)}  # (beta, alpha)
    assert sizes[0.5, 1] > sizes[0, 0.5] == sizes[0.5, 0]  # ten users, five and five


def test_cloud_of_items(page):
    (figure,) = charts(page("items"), mode="markers")
    # Both axes are logarithmic, so they show the history's users and alpha's lists plus 1.
    assert points(figure["data"][0]) == {9: 16, 6: 11, 5: 11, 3: 6, 2: 1}


def test_shaded_matrices_of_moves_between_tiers(page):
    alpha, beta, difference = matrices(page("coverage"))
    unknown = [None] * 3  # no list has a tail item first

    def numbers(matrix):
        return [[number for number, _ in row] for row in matrix]

    assert numbers(alpha) == [[0, 100, 0], [50, 0, 50], unknown]
    assert numbers(beta) == [[0, 100, 0], [100, 0, 0], unknown]
    assert numbers(difference) == [[0, 0, 0], [-50, 0, 50], unknown]
    full = alpha[0][1][1]
    shades = [opacity / full for row in alpha for _, opacity in row]
    assert shades == approx([0, 1, 0, 0.5, 0, 0.5, 0, 0, 0], abs=0.02)
