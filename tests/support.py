"""Small studies written inline, for any test."""

from pathlib import Path

import pandas as pd

import metrics

DEMO = Path(__file__).parents[1] / "demo_data"
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"  # outside data; tests that need it skip without it
DAY = 86_400
# Late enough that the readers take it for epoch seconds; a UTC midnight.
START = 20_000 * DAY


def _cell(word):
    if word == "_":
        return None
    try:
        return float(word) if "." in word else int(word)
    except ValueError:
        return word


def table(header, rows):
    """`table("user item rating", "u a 5, u b _")`: commas end rows, and _ is a blank."""
    return pd.DataFrame([[_cell(word) for word in row.split()] for row in rows.split(",")], columns=header.split())


def pairs(**items):
    """`pairs(u="a b c", v="a")`: a run in the order written, a history, or a truth without ratings."""
    return pd.DataFrame([(user, item) for user, row in items.items() for item in row.split()], columns=["user", "item"])


def rated(column="rating", /, **items):
    """`rated(u="a:5 b:_")`: a truth; `rated("score", ...)` a run; `rated("prediction", ...)` predictions."""
    rows = [f"{user} {cell.replace(':', ' ')}" for user, row in items.items() for cell in row.split()]
    return table(f"user item {column}", ",".join(rows))


def evaluate(specs, **inputs):
    """`metrics.evaluate`, in which a lone frame for a run or predictions is the system "s"."""
    lone = [kind for kind in ("run", "predictions") if isinstance(inputs.get(kind), pd.DataFrame)]
    return metrics.evaluate(metrics=specs, **inputs | {kind: {"s": inputs[kind]} for kind in lone})


def score(spec, **inputs):
    """The first system's value; None if it has none."""
    result = evaluate(spec, **inputs)
    return None if result.unavailable.iloc[0, 0] else result.scores.iloc[0, 0]
