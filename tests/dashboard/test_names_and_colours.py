"""Telling many systems apart."""

from dashboard.charts.names import short_names
from dashboard.charts.style import Palette


def test_short_names_keep_what_differs_within_each_model():
    names = [f"als_factors=16_iterations=15_reg={reg}_seed=1" for reg in ("0.1", "1e-3")]
    names += [f"itemknn_similarity=cosine_neighbours_{count}" for count in (20, 200)]
    assert list(short_names(names).values()) == [
        "als…reg=0.1…",
        "als…reg=1e-3…",
        "itemknn…neighbours_20",
        "itemknn…neighbours_200",
    ]


def test_past_ten_systems_the_highlighted_differ_and_the_rest_are_muted():
    names = [f"s{number}" for number in range(15)]
    palette = Palette(names, highlighted=["s1", "s11", "s1"])
    assert len({palette.colour(name) for name in ("s0", "s1", "s11")}) == 3
    assert [name for name in names if not palette.is_muted(name)] == ["s1", "s11"]
