"""Why does my number differ from theirs?"""

from typing import Any

from dashboard.cards import conventions
from dashboard.widgets.cards import ask_all
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import asked_for, panel
from metrics.analysis.view import View


def show(view: View) -> None:
    view.standing("ndcg")
    chosen: dict[str, Any] = {}
    for kind, label in (
        (conventions.each_tool, "Score under each tool"),
        (conventions.rules, "Add the rules one by one"),
    ):
        with panel(kind.topic, view) as box:
            chosen = ask_all(box, kind, view, **chosen)
            box.heading(kind.topic)
            if asked_for(view, label, view.k, *chosen.values()):
                box.show(kind(view, **chosen))


results_page("Conventions", show, raw=True)
