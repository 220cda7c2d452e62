"""What must hold for every metric in the registry."""

import math
import random
import re

import numpy as np
import pytest

from metrics.lacks import NEEDS
from metrics.measures.context import Context
from metrics.measures.outcomes import TOO_LARGE, merge_outcomes
from metrics.measures.registry import FAMILIES, REGISTRY
from metrics.measures.spec import parse_spec
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings
from tests.families.studies import random_study, scene_of, scores, specs, variants
from tests.support import DEMO, START, evaluate


def one_option_each(metric):
    """The defaults, and the variants that stray from them in one option at most."""

    def strays(options):
        return sum(value != metric.defaults[name] for name, value in options.items())

    return [options for options in variants(metric) if strays(options) <= 1 or "column" in options]


def defaults(metric):
    return variants(metric)[:1]


def changed(study, change):
    """`change(kind, rows)` applied to every table."""
    return {
        kind: {name: change(kind, part) for name, part in rows.items()}
        if isinstance(rows, dict)
        else change(kind, rows)
        for kind, rows in study.items()
    }


def values(configured, texts):
    return {text: score.value for text, score in scores(configured, texts).items()}


def bounds(metric):
    """From the range that the glossary states, up to its first qualification."""
    words = re.split("[;,]", metric.range.replace("−", "-"))[0]
    low, high = re.fullmatch(r"(-?\d)?.*?(?: to (\d))?", words).groups()
    return float(low or -math.inf), float(high or math.inf)


@pytest.mark.parametrize("seed", [0, 2, 4, 6])
def test_values_lie_in_the_stated_range(seed):
    asked = specs(4, defaults)
    for text, value in values(scene_of(random_study(seed)), asked).items():
        low, high = bounds(asked[text])
        assert value is None or low <= value <= high, text


@pytest.mark.parametrize("seed", [1, 2])
def test_the_order_of_rows_does_not_matter(seed):
    study, asked = random_study(seed, tidy=True), specs(4, one_option_each)
    shuffled = changed(study, lambda _, rows: random.Random(seed).sample(rows, len(rows)))
    assert values(scene_of(shuffled), asked) == pytest.approx(values(scene_of(study), asked))


def test_renamed_ids_do_not_matter():
    # Ties in popularity and in the greedy ideal go by item id as text, so the new names keep that order.
    study = random_study(3, tidy=True)
    items = sorted({"stranger", "unsold", *(f"i{n}" for n in range(16))})
    names = {item: f"{chr(97 + n)}{'é' * (n * 7 % 5)}" for n, item in enumerate(items)}
    names |= {user: 900 - 7 * n for n, user in enumerate(["past", "visitor", *(f"u{n}" for n in range(12))])}
    renamed = changed(study, lambda _, rows: [{key: names.get(v, v) for key, v in row.items()} for row in rows])
    asked = [text for text in specs(4, one_option_each) if "item=" not in text]
    assert values(scene_of(renamed), asked) == pytest.approx(values(scene_of(study), asked))


def test_one_cut_off_does_not_affect_another():
    study = random_study(5)
    asked, configured = specs(3, one_option_each), scene_of(study)
    scores(configured, [*specs(1, one_option_each), *specs("all", one_option_each)])
    assert scores(configured, asked) == scores(scene_of(study), asked)


def test_partitions_of_the_users_add_up_to_the_whole():
    configured = scene_of(random_study(7), primitive="b")
    parts = [
        ConfiguredStudy(configured.study.between(*span), configured.settings)
        for span in [(0, 1), (1, 6), (6, configured.user_count)]
    ]
    for text, whole in scores(configured, specs(4, defaults)).items():
        spec = parse_spec(text, configured.settings)
        merged = merge_outcomes([spec.compute(Context(part, RunKey("a"), spec.k, spec.has_cutoff)) for part in parts])
        score = merged.score(spec.undefined)
        assert (score.value, score.count, score.lack) == (pytest.approx(whole.value), whole.count, whole.lack), text


ACCURACY = ("Relevance", "Ranking", "Graded ranking", "Incomplete truth", "Rating prediction", "Rank correlation")


@pytest.mark.parametrize("k", [3, 20])
def test_a_perfect_system_is_best(k):
    study = random_study(8, tidy=True)
    study["run"]["perfect"] = [
        {"user": row["user"], "item": row["item"], "score": row["rating"]} for row in study["truth"]
    ]
    study["predictions"]["perfect"] = [row | {"prediction": row["rating"]} for row in study["truth"]]
    asked = {text: metric for text, metric in specs(k, defaults).items() if metric.family in ACCURACY}
    configured = scene_of(study, threshold=4)
    best = scores(configured, asked, "perfect")
    assert [asked[text].name for text in asked if best[text].value is None] == ["log_loss", "brier"]
    for system in "abc":
        for text, score in scores(configured, asked, system).items():
            if None not in (score.value, best[text].value):
                assert (best[text].value - score.value) * (1 if asked[text].direction == "higher" else -1) >= 0, text
    for name in ("ndcg", "mrr", "hit_rate", "hlu_normalized", "q_measure", *["map", "gap", "auc", "bpref"] * (k == 20)):
        assert best[f"{name}@{k}"].value == pytest.approx(1), name


def with_column(column, value, *kinds):
    return lambda kind, rows: [row | {column: value(row)} for row in rows] if kind in kinds else rows


def only(**cells):
    def keep(kind, rows):
        return [rows[0] | {key: cell for key, cell in cells.items() if key in rows[0]}]

    return keep


EXTREMES = {
    "play counts": with_column("rating", lambda row: row["rating"] and 10.0 ** (int(row["item"][1:]) % 7), "truth"),
    "huge ratings": with_column("rating", lambda row: row["rating"] and row["rating"] * 3e307, "truth"),
    "huge embeddings": with_column("emb_0", lambda row: row["emb_0"] * 1e300, "items"),
    "endless scores": with_column("score", lambda row: row["score"] and row["score"] * math.inf, "run"),
    "one user": lambda kind, rows: rows if kind == "items" else [row | {"user": "u"} for row in rows],
    "one item": lambda kind, rows: rows if kind == "users" else [row | {"item": "i2"} for row in rows],
    "one row": only(user="u", item="i2", rating=1, score=1, prediction=1, categories="g1", snapshot=START),
    "no hit": with_column("item", lambda row: f"x{row['item']}", "run", "predictions"),
    "no user in common": with_column("user", lambda row: f"x{row['user']}", "run", "predictions", "history"),
    "nothing relevant": with_column("rating", lambda _: 0, "truth"),
    "one judged row": lambda kind, rows: [row | {"rating": None if n else 2} for n, row in enumerate(rows)],
}


@pytest.mark.parametrize("extreme", EXTREMES)
def test_extreme_data_gives_a_number_or_a_reason(extreme):
    study = changed(random_study(1), EXTREMES[extreme])
    for k, settings in [(3, {}), ("all", {"no_relevant": "zero", "primitive": "b"})]:
        result = scores(scene_of(study, **settings), specs(k, one_option_each))
        for text, score in result.items():
            assert score.reason if score.value is None else math.isfinite(score.value), text


def test_play_counts_null_only_what_overflows_and_lose_no_user():
    result = scores(scene_of(changed(random_study(1), EXTREMES["play counts"])), specs(20, one_option_each))
    too_large = {re.match(r"\w+", text)[0] for text, score in result.items() if score.lack == TOO_LARGE}
    assert too_large == {"cg", "dcg"}
    for text in ("err@20", "ndcg(gain=exp,discount=log2,ideal=min,gains=relevant)@20", "gap@20", "q_measure@20"):
        assert result[text].count == result["mrr@20"].count > 0


def test_an_empty_segment_covers_nothing_and_has_no_means():
    whole = scene_of(random_study(1))
    configured = ConfiguredStudy(whole.study, whole.settings, np.zeros(whole.user_count, bool))
    asked = specs(3, one_option_each)
    valued = {asked[text].name: value for text, value in values(configured, asked).items() if value is not None}
    assert valued.pop("training_item_coverage") > 0
    counts = ("catalog_coverage", "weighted_catalog_coverage", "aggregate_diversity", "category_coverage")
    assert valued == dict.fromkeys(counts, 0)


@pytest.mark.parametrize("kind", ["run", "predictions", "truth", "history", "items", "events"])
def test_a_missing_input_is_named(kind):
    study = random_study(1)
    before = scores(scene_of(study), asked := specs(3, defaults))
    del study[kind]
    lost = [s.reason for text, s in scores(scene_of(study), asked).items() if s.reason and not before[text].reason]
    assert lost and all(reason.startswith("needs ") for reason in lost)


def test_the_demo_has_a_value_for_all_but_the_metrics_of_probabilities():
    unavailable = evaluate(None, folder=DEMO, all=True).unavailable
    assert {parse_spec(text, Settings()).metric.name for text in unavailable} == set(REGISTRY)
    assert unavailable.columns[unavailable.notna().any()].tolist() == ["log_loss", "brier", "doubly_robust"]


@pytest.mark.parametrize("metric", REGISTRY.values(), ids=REGISTRY)
def test_it_is_fully_described(metric):
    assert metric.family in FAMILIES
    assert metric.formula.count("{") == metric.formula.count("}")
    for sentence in (metric.summary, metric.use, metric.caveat, *(option.help for option in metric.options.values())):
        assert sentence.endswith(".")
    for options in variants(metric):
        needs = metric.needs(metric.defaults | options) if callable(metric.needs) else metric.needs
        assert set(needs.split(", ")) <= set(NEEDS)
