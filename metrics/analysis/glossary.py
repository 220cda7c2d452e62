"""The registry in words: for the Glossary page, `recscope metrics` and `docs/metrics.md`."""

from __future__ import annotations

from typing import Any

from metrics.lacks import NEEDS
from metrics.measures import families as families  # declares the metrics
from metrics.measures.options import write_value
from metrics.measures.registry import FAMILIES, REGISTRY, Metric, trait

GOALS = {
    "Find one good item": ("hit_rate", "mrr"),
    "Find all good items": ("recall", "map"),
    "Put the best first": ("ndcg", "rbp"),
    "Predict ratings": ("rmse", "mae", "prediction_coverage"),
    "Widen the catalogue": ("catalog_coverage", "gini", "tail_share"),
    "Surprise, and be right": ("serendipity", "self_information"),
    "Vary each list": ("ild", "miscalibration"),
    "Keep the rules": ("blocked_count", "attribute_share"),
}
SYMBOLS = (
    "L is a user's list cut at k, r a rank, R their relevant items, h the hits, g a gain and H their history. "
    "U is the audience and I the catalogue. n_i of the n history users have item i, and c_i of the m lists hold it. "
    "P is the primitive system's list, and d is 1 − sim."
)
CUTOFFS = {"list": "cut at k", "none": "no cut-off", "optional": "@k is optional"}
DIRECTIONS = {"higher": "Higher is better", "lower": "Lower is better", "neither": "Neither direction is better"}


def entry(metric: Metric) -> dict[str, Any]:
    """A metric with its default options, in JSON's types."""
    defaults = metric.defaults
    return {
        "name": metric.name,
        "title": metric.title,
        "aliases": list(metric.aliases),
        "family": metric.family,
        "summary": metric.summary,
        "formula": metric.formula,
        "range": metric.range,
        "direction": metric.direction,
        "needs": [NEEDS[need.strip()].words for need in trait(metric.needs, defaults).split(",")],
        "over": trait(metric.over, defaults).value,
        "cutoff": CUTOFFS[trait(metric.cutoff, defaults)],
        "options": {
            name: {"default": option.default, "allowed": option.allowed, "help": option.help}
            for name, option in metric.options.items()
        },
        "use": metric.use,
        "caveat": metric.caveat,
        "source": metric.source,
    }


def entries(search: str = "") -> list[dict[str, Any]]:
    """Those that hold every word of the search; first those that hold it in a name."""
    words = search.lower().split()

    def holds(found: dict[str, Any], *keys: str) -> bool:
        text = " ".join(str(found[key]) for key in keys).lower()
        return all(word in text for word in words)

    names = "name", "title", "aliases"
    found = [
        e for e in map(entry, REGISTRY.values()) if holds(e, *names, "family", "summary", "use", "caveat", "needs")
    ]
    return sorted(found, key=lambda e: not holds(e, *names))


def facts(found: dict[str, Any]) -> str:
    return (
        f"{DIRECTIONS[found['direction']]}. Range: {found['range']}. Needs {' and '.join(found['needs'])}. "
        f"Taken over {found['over']}; {found['cutoff']}."
    )


def option_lines(found: dict[str, Any]) -> list[str]:
    """In Markdown."""
    lines = []
    for name, option in found["options"].items():
        default = "" if option["default"] is None else f"={write_value(option['default'])}"
        lines.append(f"- `{name}{default}` ({option['allowed'].replace(' | ', ', ')}): {option['help']}")
    return lines


def reference_page() -> str:
    lines = [
        "# Metrics",
        "<!-- Made from the registry by `recscope metrics --format markdown`. Edit the metric, not this page. -->",
        "Type a metric as `name`, `name@k`, `name@all` or `name(option=value,...)@k`. "
        "[Conventions](conventions.md) has the rules that all share.",
        SYMBOLS.replace("_", r"\_"),
        "\n".join(
            ["| To | Look at |", "|---|---|"]
            + [f"| {goal} | {', '.join(f'`{name}`' for name in names)} |" for goal, names in GOALS.items()]
        ),
    ]
    for family, question in FAMILIES.items():
        members = [found for found in entries() if found["family"] == family]
        lines += [f"## {family}", question] if members else []
        for found in members:
            names = ", ".join(f"`{name}`" for name in (found["name"], *found["aliases"]))
            source = f" ({found['source']})" if found["source"] else ""
            lines += [f"### {found['title']}: {names}", found["summary"] + source]
            lines += [f"```math\n{found['formula']}\n```"] if found["formula"] else []
            advice = [f"- {label}: {found[key]}" for key, label in (("use", "Use"), ("caveat", "Beware")) if found[key]]
            lines += [facts(found), "\n".join(advice + option_lines(found))]
    return "\n\n".join(lines) + "\n"
