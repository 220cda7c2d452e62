"""Writing a recipe with controls, adding its system to the study, and listing those that were added."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import escape
from dashboard.library.base import size_text, total_size
from dashboard.session import visit
from dashboard.state.edits import with_recipe, without_recipe
from dashboard.widgets import downloads
from dashboard.widgets.choices import number, pick, pick_rival, pick_system, switch, text
from dashboard.widgets.files import edit_button
from dashboard.widgets.panel import note, panel
from dashboard.widgets.versions import removed_things
from metrics.analysis.view import View
from metrics.analysis.view_state import PAGE_SYSTEM
from metrics.analysis.wording import counted
from metrics.derived.recipes import FORMS, Recipe, free_name, parse_recipe
from metrics.derived.systems import routable_segments, run_table
from metrics.errors import InputError

FUSIONS = {"Reciprocal rank": "rrf", "Sum of scores": "sum", "CombMNZ": "mnz", "Borda count": "borda"}
FEW_ITEMS = "Users with a short history"


def _add(name: str, recipe: Recipe) -> None:
    visitor = visit.current()
    # The page's pickers show the leader by default, and must not turn to the new system.
    pickers = [str(key) for key in st.session_state if str(key).startswith(f"control-{PAGE_SYSTEM}")]
    visitor.choose({key.removeprefix("control-"): st.session_state[key] for key in pickers})
    visitor.edit(partial(with_recipe, name=name, recipe=recipe))
    if visitor.offered:
        visitor.keep_copy()
        visitor.offered = visitor.offered[:-1]  # if the copy failed, the recipe does not wait for another
    if visitor.workspace.recipes.get(name) == recipe:
        visitor.choose({"page.new-name": None})
        visitor.news.append(f"{name} is added, and is on every page now.")


def add_button(label: str, recipe: Recipe, idea: str, name: str = "", key: str = "") -> None:
    """Draw a button that adds the recipe's system under `name`, or else under a free name made from `idea`."""
    visitor = visit.current()
    workspace = visitor.workspace
    # With a parent's "factors=16" in its name, it would pass for one more setting of that model.
    name = name or free_name(idea.replace("=", ""), [*workspace.evaluation().systems, *workspace.recipes])
    held = next((other for other, own in workspace.recipes.items() if own == recipe), None)
    hint = f"The study has it, as {held}." if held else f"It will be named {name}."
    # A callback's arguments would be those of the last drawing, and miss what was typed since without Enter.
    pressed = st.button(
        escape.streamlit(label),
        key=f"add-{key or recipe}",
        icon=":material/check:" if held else ":material/add:",
        help=escape.streamlit(hint),
        disabled=visitor.read_only or bool(held and not key),  # one with a key may be about to get another recipe
    )
    if pressed and held:
        note(hint)
    elif pressed:
        _add(name, recipe)
        st.rerun()


def where_it_is_kept() -> None:
    visitor = visit.current()
    if visitor.read_only:
        note("This study is someone else's. You can try recipes, but not add them.")
    elif not visitor.kept:
        what = "The demo" if visitor.workspace.demo else "The folder that the server was started on"
        size = size_text(total_size(visitor.workspace.job.files))
        note(f"{what} is never written to, so adding a system goes on in a kept copy ({size}).")


def _one(view: View) -> str:
    if not (systems := view.systems_with("run")):
        raise view.needing("run")
    return pick_system(view, "parent", systems)


def _two(view: View, label: str) -> tuple[str, str | Recipe]:
    """With one system alone, the second is the most popular items."""
    first, systems = _one(view), view.systems_with("run")
    return first, pick_rival(view, "second-parent", systems, first, label) if len(systems) > 1 else Recipe("popular")


def _fuse(view: View) -> tuple[Recipe, str]:
    first, second = _two(view, "With")
    method, weight = FUSIONS[pick("By", list(FUSIONS), "fusion", width=170)], _weight()
    options = ({} if method == "rrf" else {"method": method}) | ({} if weight == 1 else {"weights": f"{weight:g}:1"})
    return Recipe.of("fuse", first, second, **options), f"{first}-fused"


def _weight() -> float:
    return number("Weight of the first", "weight", 0.1, 100.0, 1.0, step=0.5, width=150)


def _fallback(view: View) -> tuple[Recipe, str]:
    first, second = _two(view, "Filled up from")
    return Recipe.of("fallback", first, second), f"{first}-filled"


def _route(view: View) -> tuple[Recipe, str]:
    first, second = _two(view, "But this one")
    segments = view.evaluation.memo.get("routable", lambda: routable_segments(view.evaluation.raw.study))
    who = pick("For", [FEW_ITEMS, *segments], "routed", width=280)
    if who != FEW_ITEMS:
        return Recipe.of("route", first, second, segment=who), f"{first}-routed"
    below = number("Fewer items than", "history-below", 1, 100_000, 5, width=150)
    return Recipe.of("route", first, second, history_below=below), f"{first}-routed"


def _without(view: View) -> tuple[Recipe, str]:
    system, choices = _one(view), {"Known items": ["seen"], "Blocked items": ["blocked"], "Both": ["seen", "blocked"]}
    dropped = dict.fromkeys(switch("Drop", choices, "dropped"), "true")
    return Recipe.of("without", system, **dropped), f"{system}-filtered"


def _recent(_: View) -> tuple[Recipe, str]:
    return Recipe.of("popular", days=number("Last days of the history", "days", 1, 36_500, 14, width=200)), "recent"


def _typed(view: View) -> tuple[Recipe, str]:
    examples = ", ".join(form.example for form in FORMS.values())
    if not (typed := text("Recipe", "recipe", placeholder="fuse(a,popular(days=7),weights=2:1)", width=520)):
        raise InputError(f"Type a recipe, and press Enter. For example: {examples}.")
    return (recipe := parse_recipe(typed)), recipe.kind


# Each draws its controls, and returns the recipe with a name for its system.
BUILDERS: dict[str, Callable[[View], tuple[Recipe, str]]] = {
    "Fuse": _fuse,
    "Fall back": _fallback,
    "Route": _route,
    "Filter": _without,
    "Recent popularity": _recent,
    "Type a recipe": _typed,
}


def derived_systems(view: View) -> None:
    """List the derived systems of the study, to download or remove."""
    visitor = visit.current()
    if recipes := visitor.workspace.recipes:
        with panel("Derived systems", view) as listing:
            listing.heading(f"This study has {counted(len(recipes), 'derived system')}")
            for name, recipe in recipes.items():
                with st.container(horizontal=True, vertical_alignment="center"):
                    note(f"{name} = {recipe}")
                    if name not in visitor.workspace.refused and not visitor.read_only:
                        downloads.run_menu(name, partial(run_table, view.evaluation, name), f"run-{name}")
                    edit_button("Remove", f"remove-recipe-{name}", without_recipe, name, icon=":material/delete:")
    removed_things(visitor, files=False)
