"""Every metric, option and setting against the plain reference, on awkward random studies."""

import random
from functools import cache
from importlib import import_module

import pytest

from metrics.measures.registry import REGISTRY
from metrics.measures.spec import write_spec
from tests.families.reference.averages import DEFINITIONS
from tests.families.reference.plain import Missing, Plain, User
from tests.families.studies import cutoff, random_study, scene_of, scores, variants

for name in ("accuracy", "predictions", "discovery", "diversity", "online"):
    import_module(f"tests.families.reference.{name}")

# The metrics that see a list less its items outside the catalogue.
DESCRIBING = """
    catalog_coverage confidence familiarity discovery item_novelty self_information epc efd epd unexpectedness
    unserendipity average_popularity head_share mid_share tail_share transition aggregate_diversity inter_user_diversity
    gini gini_diversity entropy ild ils inverse_similarity category_coverage subtopic_recall miscalibration
    temporal_novelty temporal_diversity attribute_share
""".split()  # noqa: SIM905
SETTINGS = [
    {},
    {"threshold": 4},
    {"threshold": 0, "ties": "id", "order": "score"},
    {"threshold": 1, "ties": "best", "missing": "skip", "primitive": "b"},
    {"threshold": 3, "ties": "worst", "no_relevant": "zero", "gain_map": {4: 6, 5: 3, 2: 0}},
    {"order": "file", "audience": "all", "tiers": (0.3, 0.6)},
    {"threshold": 4, "audience": "all", "no_relevant": "zero", "missing": "skip", "primitive": "c"},
    {"order": "score", "ties": "best", "gain_map": {1: 7, 4: 0.5}, "primitive": "a"},
    {"item_to_item": True, "primitive": "b", "no_relevant": "zero"},
    {"threshold": 5, "tiers": (0.5, 1)},
]


def seeded_by_items(study):
    """The same study with items for users, as in an item-to-item run."""

    def rename(rows):
        if isinstance(rows, dict):
            return {name: rename(part) for name, part in rows.items()}
        return [row | {"user": row["user"].replace("u", "i")} if "user" in row else row for row in rows]

    return rename(study)


def questions(rng):
    """Text -> (metric, typed options, cut-off)."""
    asked = {}
    for name, metric in REGISTRY.items():
        for options in variants(metric):
            cuts = {"none": [None], "list": [1, 2, 3, 5, 20, "all"], "optional": [None, 2, "all"]}
            kind = cutoff(metric, options)
            for k in cuts[kind] if kind == "optional" or not options else [rng.choice(cuts[kind])]:
                extra = {"per_user": True} if kind == "optional" and k else {}
                asked[write_spec(name, k, **options)] = name, options | extra, None if k == "all" else k
    return asked


def test_every_metric_has_a_reference():
    assert set(DEFINITIONS) == set(REGISTRY)


@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_values_and_counts_equal_the_reference(seed):
    study, settings = random_study(seed), SETTINGS[seed % len(SETTINGS)]
    if settings.get("item_to_item"):
        study = seeded_by_items(study)
    asked, plain = questions(random.Random(seed)), Plain(study, **settings)
    result = scores(scene_of(study, **settings), asked)
    users = cache(lambda k, in_catalog: [User(plain, "a", name, k, in_catalog) for name in sorted(plain.U)])
    wrong = {}
    for text, (name, options, k) in asked.items():
        in_catalog = name in DESCRIBING and not options.get("relevance") and not options.get("relevant")
        try:
            value, count = DEFINITIONS[name](users(k, in_catalog), **options)
        except Missing:
            value = None
        got = result[text].value, result[text].count
        wanted = (None, 0) if value is None else (pytest.approx(value, rel=1e-9, abs=1e-11), count)
        if got != wanted:
            wrong[text] = got, wanted
    assert not wrong, "\n".join(f"{text}: {got} for {wanted}" for text, (got, wanted) in wrong.items())
