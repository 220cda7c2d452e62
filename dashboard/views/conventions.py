"""Why does my number differ from theirs?"""

from dashboard.cards import conventions
from dashboard.cards.card import View
from dashboard.widgets.choices import pick, pick_run, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import asked_for, panel
from metrics.analysis.conventions import METRICS
from metrics.measures.registry import REGISTRY
from metrics.study.presets import PRESETS


def show(view: View) -> None:
    view.column("ndcg")
    view.evaluation.under(view.evaluation.settings)  # unavailable for a saved evaluation
    with panel("The same lists under each tool", view) as tools:
        with tools.controls():
            metric = switch("Metric", {REGISTRY[name].title: name for name in METRICS}, "tool-metric")
        tools.heading("The same lists under each tool")
        if asked_for(view, "Score under each tool", metric, view.k):
            tools.show(conventions.each_tool(view, metric))
    with panel("The rule behind each gap", view) as gaps:
        with gaps.controls():
            presets = {preset.title: name for name, preset in PRESETS.items()}
            preset, system = presets[pick("Tool", list(presets), "tool", "RecTools")], pick_run(view)
        gaps.heading("The rule behind each gap")
        if asked_for(view, "Add the rules one by one", metric, view.k, system, preset):
            gaps.show(conventions.rules(view, metric, system, preset))


results_page("Conventions", show)
