"""`metrics`."""

from __future__ import annotations

from dashboard.tables.sheet import Cell, Head, Sheet
from metrics.analysis.glossary import entries, reference_page
from metrics.custom import load_plugins
from recscope.cli.console import Format, print_json, print_sheet
from recscope.cli.inputs import Plugins


def metrics(format: Format = "table", plugin: Plugins = None) -> None:
    """List the metrics. As Markdown, this is the full reference."""
    load_plugins(plugin or ())
    if format == "json":
        print_json({"metrics": entries()})
    elif format == "markdown":
        print(reference_page(), end="")
    else:
        keys = {"name": "Name", "family": "Family", "direction": "Better", "needs": "Needs", "summary": "Meaning"}
        rows = [[Cell(", ".join(v) if isinstance(v := entry[key], list) else v) for key in keys] for entry in entries()]
        print_sheet(Sheet([Head(text, False, key) for key, text in keys.items()], rows), format)
