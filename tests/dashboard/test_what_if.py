"""Adding derived systems on What if."""

from dashboard.cards import what_if
from dashboard.widgets import verdict
from tests import studies


def test_a_point_of_the_curve_becomes_a_system_that_is_marked_kept_and_removable(visit, tmp_path):
    visitor = visit(studies.from_demo(tmp_path, users=60)).go("what_if")
    visitor.set("strength-popularity", 0.5).press("Add this point as a system")
    ((name, recipe),) = visitor.state.workspace.recipes.items()
    assert str(recipe).endswith(",method=popularity,strength=0.5)")
    assert (tmp_path / "recscope.toml").read_text() == "threshold = 4"
    again = visitor.reload()
    assert name in again.state.resolved.view.systems and str(recipe) in again.text
    assert "What might help" in again.text
    assert not again.go("what_if").press("Remove").reload().state.workspace.recipes


def test_remedies_are_tried_only_once_the_verdict_is_complete(visit, tmp_path, monkeypatch):
    calls = []
    for module, name in ((what_if, "search"), (verdict, "whole_verdict")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, name=name, real=real, **k: calls.append(name) or real(*a, **k))
    visit(studies.by_hand(tmp_path))
    assert calls == ["whole_verdict", "search"]


def test_a_typed_recipe_that_is_wrong_says_why(visit, tmp_path):
    visitor = visit(studies.by_hand(tmp_path), **{"page.builder": "Type a recipe", "page.recipe": "fuse(good,por)"})
    assert "There is no system 'por'" in visitor.go("what_if").text
