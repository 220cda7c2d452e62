"""Is it better than the baseline, and than each other system?"""

from dashboard.cards import comparing
from dashboard.cards.card import View
from dashboard.tables.scores import comparison_sheet
from dashboard.tables.sheet import Sheet
from dashboard.widgets import downloads
from dashboard.widgets.choices import toggle
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import card, panel
from dashboard.widgets.verdict import with_scored_baseline
from metrics.analysis.defaults import opening_metrics


def show(view: View) -> None:
    view = with_scored_baseline(view)
    others = view.challengers()
    card("Against the baseline", comparing.versus_baseline, view)
    if len(others) > 1:
        card("Each against each", comparing.each_against_each, view)
    with panel("The figures", view) as figures:
        with figures.controls():
            everything = toggle("All the headline metrics", "compare-all")
            more = map(view.spec, opening_metrics(view.evaluation) if everything else [])
            specs = list(dict.fromkeys([view.metric, *more]))

            def sheet(format: str) -> Sheet:
                return comparison_sheet(comparing.compared(view, specs), view.test_config, format == "csv")

            downloads.sheet_menu("comparison", sheet)
        figures.show(comparing.differences(view, specs))


results_page("Compare", show)
