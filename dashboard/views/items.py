"""Which items are shown, and which never are?"""

import pyarrow as pa

from dashboard.cards import catalog
from dashboard.cards.options import RUN
from dashboard.widgets import downloads
from dashboard.widgets.cards import ask, card
from dashboard.widgets.choices import pick_replicate, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import item_table
from dashboard.widgets.panel import controls, panel
from metrics.analysis import catalog as data
from metrics.analysis.statements.catalog import NeverListed, most_listed
from metrics.analysis.view import View


def show(view: View) -> None:
    with controls("items"):
        system = ask(RUN, view)
        view = pick_replicate(view, [system])
    with panel("Item by item", view) as table:
        frame = data.item_table(view.evaluation, system)
        with table.controls():
            shows = {"Most recommended": True, "Never recommended": False}
            most = switch("Show", shows, "item-rows", label_visibility="collapsed")
            rows = frame[(frame["lists"] > 0) == most]
            rows = rows if most else rows.drop(columns=["lists", "hits", "hit_rate"], errors="ignore")
            stem = f"{'most' if most else 'never'}-recommended by {system}"
            downloads.table_menu(stem, lambda: pa.Table.from_pandas(rows, preserve_index=False), len(rows))
        if most:
            reading = f"Lists counts the users who have the item in their top {view.k}; hits, those who liked it."
            table.heading(most_listed(system, rows, view.evaluation.metadata.audience_size), view.worded(reading))
        else:
            reading = "The most popular come first: these are chances that the system misses."
            table.heading(NeverListed(system, len(rows), view.k), reading if "popularity" in rows else "")
        item_table(rows)
    card(catalog.parity, view, system=system)
    card(catalog.exposure_by_popularity, view, system=system)
    card(catalog.attribute_mix, view)


results_page("Items", show)
