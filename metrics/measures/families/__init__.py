"""One module per family of metrics. Importing a module declares its metrics; this is the order of the menus."""

from importlib import import_module

for _name in (
    "relevance",
    "ranking",
    "graded",
    "incomplete",
    "ratings",
    "correlation",
    "coverage",
    "trust",
    "novelty",
    "popularity",
    "serendipity",
    "aggregate_diversity",
    "parity",
    "list_diversity",
    "temporal",
    "policy",
    "value",
    "off_policy",
):
    import_module(f"{__name__}.{_name}")
