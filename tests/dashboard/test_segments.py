"""The segment in the sidebar, kept segments, and the groups of items."""

import pandas as pd

from dashboard.cards import catalog, misses
from dashboard.state import edits
from metrics.analysis.catalog import provider_columns
from tests import studies
from tests.analysis.helpers import evaluation, view_of
from tests.support import pairs


def test_a_wrong_condition_stays_to_be_mended(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path)).type("new-condition", "History lenght == 2")
    assert "Did you mean History length?" in visitor.text and "Everyone is shown" in visitor.text
    assert "Only one segment" in visitor.type("condition-History lenght == 2", "History length == 2").text
    assert "Only one segment" not in visitor.press(":material/close:").text


def test_a_segment_is_kept_under_a_name_and_follows_a_renamed_system(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path))
    system = visitor.state.workspace.systems[0]
    visitor.type("new-condition", f"mrr of {system} >= 0").app.text_input("segment-name").set_value("Mine")
    visitor.press("Keep").press("Keep a copy with this change").press("Show everyone")
    again = visitor.reload()
    assert "Only one segment" not in again.text and "picked by their scores" in again.press("Mine").text
    token = next(file.token for file in again.state.workspace.files if file.system == system)
    renamed = edits.applied(again.state.workspace, lambda workspace: edits.renamed(workspace, token, "other"))
    assert list(renamed.job.segments["Mine"]) == renamed.view.all("segment") == ["mrr of other >= 0"]
    assert again.press("Forget").state.workspace.job.segments == {}


SHOP = {
    "truth": pairs(u="a c", v="c d"),
    "items": pd.DataFrame({"item": list("abcd"), "shelf": ["top", "top", "low", "low"], "year": [1, 1, 1, 2]}),
}


def test_each_group_of_items_has_its_four_shares():
    card = catalog.parity(view_of(evaluation({"s": pairs(u="a b", v="a c")}, **SHOP)), "shelf")
    assert card.heading == "“low” is 75% of the liked items, but 25% of the lists of s, and 50% of its hits"
    assert {bars.name: bars.y[0] for bars in card.body.data} == {
        "Catalogue": 0.5,
        "Likes": 0.75,
        "Lists": 0.25,
        "Hits": 0.5,
    }


def test_misses_are_grouped_by_any_column():
    view = view_of(evaluation({"s": pairs(u="a b", v="a c")}, **SHOP))
    assert misses.by_group(view, "shelf").heading.startswith("The shelf that s misses most: low (2 misses; 33%")
    assert misses.by_group(view, "year").heading.startswith("The year that s misses most: 1 and 2 (1 miss each)")


def test_only_some_columns_pass_for_providers():
    items = pd.DataFrame({"item": range(60), "categories": "x|y", "year": range(60), "seller_id": 1})
    items = items.assign(
        shop=[f"s{n % 25}" for n in range(60)], colour=["red", "blue"] * 30, note=[f"n{n}" for n in range(60)]
    )
    assert provider_columns(evaluation({"s": pairs(u="1")}, items=items).metadata) == ["seller_id", "shop"]
