"""Why does my number differ from theirs?"""

from dashboard.cards import conventions
from dashboard.cards.card import View
from dashboard.widgets.choices import pick, pick_run, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import notice, panel
from metrics.analysis.conventions import METRICS, under_each_tool
from metrics.analysis.wording import listed
from metrics.measures.registry import REGISTRY
from metrics.study.presets import PRESETS


def show(view: View) -> None:
    view.column("ndcg")
    view.evaluation.under(view.evaluation.settings)  # unavailable for a saved evaluation
    with panel("The same lists under each tool", view) as tools:
        with tools.controls():
            metric = switch("Metric", {REGISTRY[name].title: name for name in METRICS}, "tool-metric")
        tools.show(conventions.each_tool(view, metric))
        swaps: dict[str, list[str]] = {}
        for tool in under_each_tool(view.evaluation, metric, view.systems):
            if tool.swaps:
                swaps.setdefault(listed([f"{a} above {b}" for a, b in tool.swaps], 3), []).append(tool.title)
        if swaps:
            text = " ".join(f"Under {listed(titles, 8)}: {order}." for order, titles in swaps.items())
            notice("warning", "The order of the systems depends on the tool.", view.palette.shorten(text))
        elif len(view.systems) > 1:
            notice("good", "Every tool puts the systems in the same order.")
    with panel("The rule behind each gap", view) as gaps:
        with gaps.controls():
            presets = {preset.title: name for name, preset in PRESETS.items()}
            preset, system = presets[pick("Tool", list(presets), "tool", "RecTools")], pick_run(view)
        gaps.show(conventions.rules(view, metric, system, preset))


results_page("Conventions", show)
