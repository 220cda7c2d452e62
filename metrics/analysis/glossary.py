"""The registry in words: for the Glossary page, `recscope metrics` and `docs/metrics.md`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from statistics import mode
from typing import Any

from metrics.analysis.defaults import PROFILE
from metrics.analysis.wording import opening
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
# The words on the pages that are no metric.
TERMS = {
    "Run": "One system's ranked lists, one for each user or for each of their requests.",
    "Request": "One occasion on which a list was made, such as a page view or a step in a session.",
    "Truth": "The held-out ratings or interactions that the lists are scored against.",
    "History": "The interactions that the systems were trained on.",
    "Catalogue": "All the items that could be recommended.",
    "Cut-off, k": "How many items at the top of each list are scored.",
    "Relevant, liked": "Rated at or above the threshold in the truth; with no threshold, above 0.",
    "Hit, miss": "A relevant item that is in the user's list, or that is not.",
    "Slot": "One place in one user's list. 100 users with ten items each make 1,000 slots.",
    "Audience": "The users who are scored: by default, those of the truth.",
    "Segment": "The users who meet some conditions.",
    "Baseline": "The system to beat.",
    "Lift": "The difference from the baseline, as a share of its score.",
    "Interval": "The range in which the true value is likely to lie, given so few users.",
    "Clear, p-value, alpha": "p is how often chance alone would give such a gap. A gap is clear if p is below alpha.",
    "Adjusted p, Holm's correction": "p made larger, since among many tests some would be clear by chance.",
    "Fragile": "A lead that is not clear under half or more of the other reasonable choices, such as another k.",
    "Chance level": "No more accurate than random lists.",
    "Pareto front": "The systems that no other beats on both of two metrics.",
    "Tiers: HEAD, MID, TAIL": "The most popular, middling and rare items, by their share of the history.",
    "Lorenz curve": "The share of all slots that goes to each share of the catalogue.",
    "Bits": "The unit of novelty. One more bit means that half as many users know the item.",
    "Primitive system": "What makes the obvious lists, by default popularity. Serendipity counts only what it misses.",
    "Seed, fold": "One training of a system, and one split of the data.",
    "Snapshot": "The time at which a list was made.",
    "Recipe, derived system": "A system that is made from others, as by fusing or re-ranking their lists.",
    "Arm": "The users of an A/B test who met one system.",
    "Propensity": "The chance that the logging system showed this item in this place.",
    "Finding": "Something noticed in the data. A serious one withholds the winner.",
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
        exact = wanted in map(_bare, names)
        names += [word for word, name in PROFILE.items() if name == metric.name]
        if holds([*names, *(found[key] for key in ("family", "summary", "use", "caveat", "needs"))]):
            matches.append((not exact, wanted not in map(_bare, names), not holds(names), found))
    return [found for *_, found in sorted(matches, key=lambda match: match[:3])]


def terms(search: str = "") -> dict[str, str]:
    """The terms whose names hold every word of the search, with their meanings."""
    words = [word.removesuffix("s") for word in _bare(search).split()]
    return {term: meaning for term, meaning in TERMS.items() if all(word in term.lower() for word in words)}


def _bare(name: str) -> str:
    return " ".join(re.sub(r"@\s*\w*|\(.*|[↑↓]", " ", name.lower()).split())


def facts(found: dict[str, Any]) -> list[str]:
    """Word a metric's direction, range, needs, users and cut-off, as a sentence each."""
    return [
        f"{DIRECTIONS[found['direction']]}.",
        f"Range: {found['range']}.",
        f"Needs {' and '.join(found['needs'])}.",
        f"Taken over {found['over']}.",
        f"{opening(found['cutoff'])}.",
    ]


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
        "[Conventions](conventions.md) has the rules that all share. The *Glossary* page says when to use each.",
        SYMBOLS.replace("_", r"\_"),
        "\n".join(
            ["| To | Look at |", "|---|---|"]
            + [f"| {goal} | {', '.join(f'`{name}`' for name in names)} |" for goal, names in GOALS.items()]
        ),
        "## Terms",
        "\n".join(["| Term | Meaning |", "|---|---|", *(f"| {term} | {text} |" for term, text in TERMS.items())]),
    ]
    uses = Counter(line for found in entries() for line in option_lines(found))
    shared = [line for line, count in uses.items() if count > 1]
    lines += ["## Options of several metrics", "\n".join(shared)]
    for family, question in FAMILIES.items():
        if members := [found for found in entries() if found["family"] == family]:
            usual = [mode(column) for column in zip(*map(facts, members), strict=True)]
            lines += [f"## {family}", question, f"Unless an entry says otherwise: {' '.join(usual)}"]
            lines += [block for found in members for block in _reference_entry(found, usual, shared) if block]
    return "\n\n".join(lines) + "\n"


def _reference_entry(found: dict[str, Any], usual: Collection[str], shared: Collection[str]) -> list[str]:
    """The blocks of one metric's entry, without the `usual` facts of its family or the text of `shared` options."""
    names = ", ".join(f"`{name}`" for name in (found["name"], *found["aliases"]))
    source = f" ({found['source']})" if found["source"] else ""
    advice = [f"- Beware: {found['caveat']}"] * bool(found["caveat"])
    common = [line.split()[1] for line in option_lines(found) if line in shared]
    own = [line for line in option_lines(found) if line not in shared]
    return [
        f"### {found['title']}: {names}",
        found["summary"] + source,
        found["formula"] and f"```math\n{found['formula']}\n```",
        " ".join(fact for fact in facts(found) if fact not in usual),
        "\n".join([*advice, *own, *[f"- Takes {', '.join(common)}."] * bool(common)]),
    ]
