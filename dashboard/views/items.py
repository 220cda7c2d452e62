"""Which items are shown, and which never are?"""

import pyarrow as pa

from dashboard.cards import catalog
from dashboard.cards.card import View
from dashboard.widgets import downloads
from dashboard.widgets.choices import pick_column, pick_run, switch
from dashboard.widgets.frame import results_page
from dashboard.widgets.items import item_table
from dashboard.widgets.panel import card, controls, panel
from metrics.analysis import catalog as data
from metrics.analysis.wording import counted, percent


def show(view: View) -> None:
    with controls("items"):
        system = pick_run(view)
    with panel("Item by item", view) as table:
        frame = data.item_table(view.evaluation, system)
        listed, never = frame[frame["lists"] > 0], frame[frame["lists"] == 0]
        with table.controls():
            shows = {"Most recommended": True, "Never recommended": False}
            most = switch("Show", shows, "item-rows", label_visibility="collapsed")
            downloads.table_menu("items", lambda: pa.Table.from_pandas(frame, preserve_index=False), len(frame))
        if most:
            top = listed.iloc[0]
            name = top["title"] if isinstance(top.get("title"), str) else f"item {top['item']}"
            share = percent(top["lists"] / view.evaluation.metadata.audience_size)
            reading = f"Lists counts the users who have the item in their top {view.k}; hits, those who liked it."
            table.heading(f"{system} shows {name} to {share} of users", reading)
        else:
            reading = "The most popular come first: these are chances that the system misses."
            table.heading(f"{system} never shows {counted(len(never), 'item')}", reading)
        item_table(listed if most else never.drop(columns=["lists", "hits", "hit_rate"], errors="ignore"))
    card("Exposure against popularity", catalog.exposure_by_popularity, view, system)
    with panel("Exposure by attribute", view) as mix:
        with mix.controls():
            column = pick_column(view, "item-column")
        mix.show(catalog.attribute_mix(view, column))


results_page("Items", show)
