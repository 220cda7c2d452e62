"""Is it better than the baseline, and than each other system?"""

from dashboard.cards import comparing
from dashboard.tables.scores import comparison_sheet
from dashboard.tables.sheet import Sheet
from dashboard.widgets import downloads
from dashboard.widgets.cards import card
from dashboard.widgets.choices import toggle
from dashboard.widgets.frame import results_page
from dashboard.widgets.panel import panel
from metrics.analysis.defaults import opening_metrics
from metrics.analysis.view import View


def of_main_metric(sheet: Sheet) -> Sheet:
    """The sheet without the metric's column and the notes on its test, which the first card gives."""
    return Sheet(sheet.heads[1:], [row[1:] for row in sheet.rows])


def show(view: View) -> None:
    others = view.challengers()
    card(comparing.versus_baseline, view)
    if len(others) > 1:
        card(comparing.each_against_each, view)
    with panel("The figures", view) as figures:
        with figures.controls():
            everything = toggle("All the headline metrics", "compare-all")
            more = map(view.spec, opening_metrics(view.evaluation) if everything else [])
            specs = list(dict.fromkeys([view.metric, *more]))

            def sheet(format: str) -> Sheet:
                return comparison_sheet(comparing.compared(view, specs), view.test_config, format == "csv")

            downloads.sheet_menu("comparison", view, sheet)
        reading = "Wins, ties and losses count users. Beside “unclear” is the smallest difference that would show."
        figures.heading(f"Each system minus {view.baseline}", reading)
        figures.body(sheet("page") if everything else of_main_metric(sheet("page")))


results_page("Compare", show)
