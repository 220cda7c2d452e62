"""Seeded small studies with every awkwardness, as plain rows, and every spec to ask of them."""

import random
from dataclasses import replace
from functools import cache
from itertools import product

import pandas as pd

from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.measures.context import Context
from metrics.measures.options import Choice, Flag
from metrics.measures.registry import REGISTRY, trait
from metrics.measures.spec import parse_spec, write_spec
from metrics.run_key import RunKey
from tests.support import DAY, START

SYSTEMS = ("a", "b", "c")
NUMBERS = {
    "alpha": (0, 0.3, 1),
    "base": (10,),
    "beta": (0, 2.5),
    "clip": (3,),
    "cut": (0.7, 3),
    "epsilon": (0.05,),
    "floor": (0.3,),
    "half_life": (2,),
    "max_grade": (12,),
    "min_items": (3,),
    "neighbors": (1, 2),
    "neutral": (-1, 2),
    "p": (0, 0.5),
    "points": (2, 5),
    "recall": (0, 0.3, 0.7, 1),
    "smoothing": (0.4,),
    "ties": (0, 1),
}
TARGETS = (
    {"column": "categories", "value": "g1"},
    {"column": "studio", "value": "north"},
    {"column": "year", "value": "1999"},
    {"column": "blocked", "value": "true"},
)


def variants(metric):
    """Every combination of typed options: all words, and a few numbers beside the default."""
    if metric.name == "hit_value":
        return [{"column": "year"}]
    if metric.name in ("rsp", "reo"):
        return [{}, {"column": "categories"}, {"column": "studio"}]
    if "column" in metric.options and "value" not in metric.options:
        plain = variants(replace(metric, options={n: o for n, o in metric.options.items() if n != "column"}))
        return [*plain, {"column": "categories"}, {"column": "studio", "items": "listed", "correction": True}]
    if "column" in metric.options:
        return [*TARGETS, *([{"item": "i2"}] if "item" in metric.options else [])]
    values = {
        name: option.words if isinstance(option, Choice) else (True, False) if isinstance(option, Flag) else None
        for name, option in metric.options.items()
    }
    combinations = product(*(words or (None, *NUMBERS[name]) for name, words in values.items()))
    typed = [{name: v for name, v in zip(values, row, strict=True) if v is not None} for row in combinations]
    return [options for options in [{}, *filter(None, typed)] if not metric.conflict(metric.defaults | options)]


def cutoff(metric, options):
    return trait(metric.cutoff, metric.defaults | options)


def specs(k, each=variants):
    """Text -> metric, for the whole registry."""
    return {
        write_spec(name, None if cutoff(metric, options) == "none" else k, **options): metric
        for name, metric in REGISTRY.items()
        for options in each(metric)
    }


def random_study(seed, tidy=False):
    """Kind of table -> rows. A tidy study has no ties and no repeats, so the order of its rows says nothing."""
    rng = random.Random(seed)
    users, items = [f"u{n}" for n in range(12)], [f"i{n}" for n in range(16)]
    levels = rng.choice([(1, 2, 3, 4, 5), (-2, 0, 1, 3, 4, 5), (0, 1), (0.5, 2.5, 4, 4.5)])

    def some(pool, most, least=0):
        count = rng.randint(least, most)
        return rng.sample(pool, count) if tidy else rng.choices(pool, k=count)

    def blank_or(value, chance=0.1):
        return None if not tidy and rng.random() < chance else value

    def moment():
        return START + rng.randrange(8) * DAY // 2

    def run():
        ranked, rows = rng.random() < 0.5, []
        for user in rng.sample(users, 10):
            for day in rng.sample(range(4), rng.randint(1, 4)):
                for place, item in enumerate(some([*items, "stranger"], 9, 1)):
                    score = rng.uniform(-1, 3) if tidy else blank_or(rng.randint(-2, 6) / 2)
                    rank = {"rank": 2 * place + 1 if tidy else rng.randint(1, 12)} if ranked else {}
                    rows.append({"user": user, "item": item, "score": score, "snapshot": START + day * DAY} | rank)
        return rng.sample(rows, len(rows))

    def prediction():
        value = rng.random() if tidy else rng.randint(0, 8) / 8
        return blank_or(value if levels == (0, 1) else 5 * value)

    def item_row(item):
        row = {
            "item": item,
            "categories": "|".join(rng.sample(["g0", "g1", "g2", "g3", "g4"], rng.randint(0, 3))) or None,
            "blocked": rng.random() < 0.3,
            "studio": rng.choice(["north", "south", None]),
            "year": rng.choice([1999, 2004]),
        }
        return row | ({f"emb_{n}": rng.randint(-1, 2) for n in range(2)} if seed % 2 else {})

    def event(system):
        kind = rng.choice(["impression", "impression", "click", "view", "purchase", "survey"])
        survey = kind == "survey"
        row = {"user": rng.choice([*users[:6], "visitor"]), "item": None if survey else rng.choice(items[:6])}
        row |= {"time": moment(), "event": kind, "system": system, "value": rng.randint(1, 5) if survey else None}
        row["value"] = int(row["item"][1:]) + 0.5 if kind == "purchase" else row["value"]
        return row | ({"session": rng.choice("xyz")} if seed % 3 else {})

    def slot():
        row = {
            "user": rng.choice([*users[1:], "visitor"]),
            "item": rng.choice(items),
            "position": rng.randint(1, 4) - seed % 2,
        }
        return row | {"reward": rng.choice([0, 1, 2.5]), "propensity": rng.choice([0.1, 0.25, 1])}

    return {
        "run": {system: run() for system in SYSTEMS},
        "predictions": {
            system: [{"user": u, "item": i, "prediction": prediction()} for u in users[1:] for i in some(items, 16, 6)]
            for system in SYSTEMS
        },
        "truth": [
            {"user": user, "item": item, "rating": blank_or(rng.choice(levels)), "time": moment()}
            for user in users[:10]
            for item in some(items[:15], 10, 1)
        ],
        "history": [{"user": u, "item": i} for u in [*users, "past"] for i in some(items[: rng.choice([5, 13])], 5)],
        "known": [{"user": user, "item": item} for user in users for item in some(items, 2)],
        "items": [item_row(item) for item in [*items[1:14], "unsold"]],
        "users": [{"user": user, "changed_at": rng.choice([None, moment()])} for user in users[:8]],
        "events": [event(system) for system in SYSTEMS for _ in range(50)],
        "logged": [slot() for _ in range(150)],
    }


def frames(study):
    """The study as the keywords of `metrics.evaluate`."""
    return {
        kind: {name: pd.DataFrame(part) for name, part in rows.items()}
        if isinstance(rows, dict)
        else pd.DataFrame(rows)
        for kind, rows in study.items()
    }


def scene_of(study, **settings):
    return start(make_job(**frames(study), **settings)).configured


def scores(configured, texts, system="a"):
    """Text -> Score, for one system."""
    context = cache(lambda k, cut: Context(configured, RunKey(system), k, cut))
    parsed = {text: parse_spec(text, configured.settings) for text in texts}
    return {text: spec.compute(context(spec.k, spec.has_cutoff)).score(spec.undefined) for text, spec in parsed.items()}
