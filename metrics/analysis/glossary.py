"""The registry in words: for the Glossary page, `recscope metrics` and `docs/metrics.md`."""

from __future__ import annotations

import re
from collections.abc import Iterable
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
    """The metrics that hold every word of the search, with the best match of a name first.

    A cut-off, options in brackets and an arrow are ignored, so a name can be pasted from any table.
    """
    wanted = _bare(search)

    def holds(texts: Iterable[object]) -> bool:
        text = " ".join(map(str, texts)).lower()
        return all(word in text for word in wanted.split())

    matches = []
    for metric in REGISTRY.values():
        found, names = entry(metric), [metric.name, metric.title, *metric.aliases, *metric.titles.values()]
        if holds([*names, *(found[key] for key in ("family", "summary", "use", "caveat", "needs"))]):
            matches.append((wanted not in map(_bare, names), not holds(names), found))
    return [found for *_, found in sorted(matches, key=lambda match: match[:2])]


def _bare(name: str) -> str:
    return " ".join(re.sub(r"@\s*\w*|\(.*|[↑↓]", " ", name.lower()).split())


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
