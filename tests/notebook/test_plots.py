"""`result.plot` has every chart of the dashboard."""

import pandas as pd
import plotly.graph_objects as go
import pytest

import recscope
from recscope.plots import Plots
from tests.support import DEMO, pairs

PLOTS = [name for name in vars(Plots) if not name.startswith("_")]
# The demo serves each plot with no arguments, but for these: plot -> a function that draws it.
SPECIAL = {
    "segment_profile": lambda **options: recscope.evaluate(DEMO).plot.segment_profile(segment="plan: free", **options),
    "parameter": lambda **options: recscope.evaluate(DEMO / "_sweep/test", metrics="ndcg").plot.parameter(**options),
    "heat_map": lambda **options: recscope.evaluate(DEMO / "_sweep/test", metrics="ndcg").plot.heat_map(**options),
}


def test_every_plot_has_its_data_and_caption(demo):
    for at, name in enumerate(PLOTS):
        chart = SPECIAL.get(name, getattr(demo.plot, name))(style=("screen", "paper")[at % 2])
        assert isinstance(chart, go.Figure) and chart.data and len(chart.to_frame()) and chart.caption, name


def test_every_plot_that_needs_no_raw_lists_is_the_same_from_a_saved_evaluation(demo, tmp_path):
    demo.save(tmp_path / "demo.recscope")
    saved, refused = recscope.load(tmp_path / "demo.recscope"), set()
    for name in set(PLOTS) - set(SPECIAL):
        try:
            chart = getattr(saved.plot, name)()
        except recscope.InputError:
            refused.add(name)
            continue
        pd.testing.assert_frame_equal(
            chart.to_frame(), getattr(demo.plot, name)().to_frame(), check_dtype=False, obj=name
        )
    assert refused == {"strength_curve", "persistence", "running_preference", "power", "confidence"}


@pytest.fixture(scope="module")
def small():
    """x is the head, y and z are mid, and w is the tail."""
    return recscope.evaluate(
        {"a": pairs(u="x y", v="x z"), "b": pairs(u="z w", v="w y")},
        truth=pairs(u="x", v="z"),
        history=pairs(p="x y z", q="x y z", r="x y w", s="x"),
        metrics="mrr@2",
        k=2,
    )


def test_the_data_are_the_numbers_worked_by_hand(small):
    assert small.plot.bars().to_frame().iloc[:, :2].to_numpy().tolist() == [["a", 0.75], ["b", 0]]
    assert small.plot.bars(k=1, systems="a").to_frame().iloc[:, :2].to_numpy().tolist() == [["a", 0.5]]
    assert small.plot.versus_baseline(baseline="b").to_frame()["difference"].tolist() == [0.75]
    moves = small.plot.transitions().to_frame().set_index(["system", "row", "column"])["value"]
    assert moves["a", "HEAD"].to_dict() == {"HEAD": 0, "MID": 1, "TAIL": 0}
    curve = small.plot.lorenz(from_top=False, systems="a").to_frame()  # the four items fill 0, 1, 1 and 2 slots
    shares = dict(
        zip(curve["Share of the catalogue, least recommended first"], curve["Share of the slots"], strict=True)
    )
    assert [shares[x] for x in (0.25, 0.75, 1)] == [0, 0.5, 1]


def test_the_paper_style_needs_no_colour(demo):
    chart = demo.plot.precision_recall(style="paper")
    assert (chart.layout.width, chart.layout.paper_bgcolor, chart.layout.title.text) == (336, "white", None)
    lines = [trace for trace in chart.data if not trace.fill]  # not the bands of seeds
    assert len({(line.line.dash, line.marker.symbol) for line in lines}) == len(lines) > 2
    assert len({line.line.dash for line in lines[:6]}) == len(lines[:6])


def test_names_stay_text():
    name = "<a href='x'>$%{y}$</a>"
    result = recscope.evaluate({name: pairs(u="x y"), "b": pairs(u="y x")}, truth=pairs(u="x"), history=pairs(v="x y"))
    for chart in (result.plot.bars(), result.plot.transitions(), result.plot.overlap(style="paper")):
        assert "<a " not in str(chart.to_dict()) and "&lt;a " in str(chart.to_dict())
        assert name in chart.to_frame().to_numpy()


@pytest.mark.parametrize(
    ("plot", "options", "words"),
    [
        ("prediction_roc", {}, "needs predictions. Use predictions="),
        ("attribute_mix", {}, "Use items="),
        ("persistence", {}, "Use events="),
        ("lorenz", {"systems": ["c"]}, "names 'c', which is not a loaded system"),
        ("lorenz", {"stile": "paper"}, "no option 'stile'.*style"),
        ("lorenz", {"style": "print"}, "style= cannot be 'print'"),
        ("transitions", {"pairs": "next"}, "pairs cannot be 'next'"),
        ("precision_recall", {"points": 1}, "from 2 to 101"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(small, plot, options, words):
    with pytest.raises(recscope.InputError, match=words):
        getattr(small.plot, plot)(**options)


@pytest.mark.parametrize(
    "inputs", [{"run": {"a": pairs(u="x y")}}, {"run": {"a": pairs(u="x")}, "truth": pairs(u="x")}]
)
def test_with_few_inputs_each_plot_draws_or_refuses(inputs, tmp_path):
    result = recscope.evaluate(**inputs)
    result.save(tmp_path / "saved.recscope")
    for source in (result, recscope.load(tmp_path / "saved.recscope")):
        for name in PLOTS:
            try:
                assert getattr(source.plot, name)().data
            except recscope.InputError as error:
                assert str(error).startswith("This chart cannot be drawn: "), name
