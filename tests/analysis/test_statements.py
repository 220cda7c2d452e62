"""Every kind of statement is true of the numbers shown, on seeded studies and on a few worked by hand."""

from collections import Counter
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest

from dashboard.cards import accuracy, catalog, comparing, conventions, one_user, people, scores, segments, service
from dashboard.cards.story import story
from dashboard.charts.style import Palette
from dashboard.tables.scores import comparison_sheet
from metrics.analysis.catalog import item_table
from metrics.analysis.conventions import under_each_tool
from metrics.analysis.eligibility import skipped_rows
from metrics.analysis.one_user import find_user, user_record
from metrics.analysis.statements import catalog as catalog_statements
from metrics.analysis.statements.base import Contest, Statement
from metrics.analysis.statements.conventions import largest_rule, order_by_tool
from metrics.analysis.statements.differences import detectable, method
from metrics.analysis.statements.scores import RowsDiffer
from metrics.analysis.story import Scene, ServedWorst
from metrics.analysis.verdict import rests_on, verdict
from metrics.analysis.view import View
from metrics.analysis.wording import formatter
from metrics.errors import Unavailable
from metrics.inputs import Entry, read
from metrics.interleaving import judge
from metrics.stats.significance import TestConfig
from tests.analysis import story_readers  # noqa: F401
from tests.analysis.experiment_readers import experiment_cards
from tests.analysis.helpers import evaluation
from tests.analysis.online_readers import online_test_cards
from tests.analysis.random_studies import random_study
from tests.analysis.readers import READERS
from tests.analysis.replicate_readers import replicate_cards
from tests.analysis.segment_readers import segment_cards
from tests.analysis.why_readers import why_cards
from tests.support import pairs

SEEDS = 24


def cards(view):
    first = view.systems[0]
    builders = [
        *(partial(scores.bars, of=metric) for metric in (view.metric, "ild")),
        partial(scores.bars, of="catalog_coverage", share=True),
        partial(scores.table, metrics=[view.metric, "recall", "gini", "head_share"], tested=True),
        partial(scores.table, metrics=["mae", "kendall"]),
        *(partial(scores.against_k, of=metric) for metric in ("recall", "gini")),
        partial(scores.trade, across="self_information", up=view.metric),
        partial(scores.trade, across="gini", up="recall"),
        *(scores.profile, accuracy.list_roc, accuracy.prediction_roc, accuracy.error_spread),
        *(accuracy.error_by_rating, accuracy.predicted_by_true, partial(accuracy.confusion, cut=3)),
        partial(accuracy.precision_recall, points=11, raw=False),
        *(catalog.lorenz, catalog.popularity, catalog.tier_shares, catalog.overlap),
        partial(catalog.transitions, pairs="consecutive"),
        catalog.transition_difference,
        partial(catalog.attribute_mix, column="categories"),
        *(partial(catalog.against_target, column="categories", value="g1", target=share) for share in (None, 0.075)),
        partial(catalog.exposure_by_popularity, system=first),
        *(comparing.versus_baseline, comparing.each_against_each, partial(conventions.ties, system=first)),
        partial(conventions.rules, metric="ndcg", system=first, preset="lenskit"),
        *(partial(people.distribution, cumulative=False), partial(segments.by_group, grouping="plan")),
        partial(people.correlations, metrics=("ndcg", "recall", "ild"), system=first),
        *(partial(service.over_time, what="hit"), service.recovery, service.confidence),
        partial(one_user.scores, user=find_user(view.evaluation, "7")),
    ]
    if first == "cold":  # which skips rows, and so leaves its only rival no contest
        builders.append(lambda view: scores.bars(view.among(view.systems[:2]), "mae"))
    builders += [people.user_against_user, people.difference_spread]
    for build in builders:
        with suppress(Unavailable):
            yield build(view)


def online_cards(study, rng):
    shown = pd.DataFrame({"user": np.repeat(range(200), 4), "item": np.tile(range(4), 200), "time": 1})
    shown = shown.assign(position=shown["item"] + 1, event="impression", system="s")
    clicks = shown[rng.random(800) < 0.6 ** shown["position"]].assign(event="click", time=2)
    yield service.persistence(
        view_of({}, "ctr", events=(events := pd.concat([shown, clicks]))), log=read(Entry("events", events))[0]
    )
    log = shown[["user", "item"]].assign(impression=shown["user"], team=np.tile(["new", "old"], 400))
    judgement = judge(log.assign(clicked=rng.random(800) < np.tile([rng.choice([0.1, 0.3, 0.5]), 0.3], 400)))
    yield service.winner(judgement, 0.05)
    yield service.preference_curve(judgement, Palette(["new", "old"]))
    if len(study.view.systems) > 1:
        card = service.power(study.view)
        yield type(card)(card.statement, "", card.details)


def statements(study, seed):
    """Each statement that the pages and the report would make, with the chart or table beneath it."""
    view = study.view
    found, first = view.evaluation, view.systems[0]
    for card in [
        *cards(view),
        *experiment_cards(study, seed),
        *why_cards(study, seed),
        *segment_cards(study, seed),
        *replicate_cards(seed),
        *online_test_cards(seed),
        *(online_cards(study, np.random.default_rng(seed)) if seed < 3 else ()),
    ]:
        yield card.statement, card.body
    with suppress(Unavailable):
        specs = list(dict.fromkeys([view.metric, *map(view.spec, ("recall", "rmse", "gini"))]))
        compared = comparing.compared(view, specs)
        sheet, tests = comparison_sheet(compared, view.test_config), [one for row in compared.values() for one in row]
        assert str(method(tests)) in sheet.notes[0]
        yield from ((method(tests), sheet), (detectable(tests), None))
    with suppress(Unavailable):
        card, tools = conventions.each_tool(view, "ndcg"), under_each_tool(found, "ndcg", view.systems)
        write = formatter([value for tool in tools for value in tool.column.values.values()], 4)
        yield from ((one, card.body) for one in (card.statement, order_by_tool(tools, write)))
    with suppress(Unavailable):
        result = verdict(view)
        yield from ((one, None) for one in (result.headline, *result.points.values()))
        yield rests_on(view), None
        yield from ((screen.statement, screen) for screen in story(view) if isinstance(screen.statement, Scene))
    if "niche" in view.systems:  # which serves one plan alone
        with suppress(Unavailable):
            yield from (
                (one.statement, one) for one in story(view.among(["niche"])) if isinstance(one.statement, ServedWorst)
            )
    with suppress(Unavailable):
        items = item_table(found, first)
        yield catalog_statements.most_listed(first, items[items["lists"] > 0], found.metadata.audience_size), None
        yield catalog_statements.NeverListed(first, int((items["lists"] == 0).sum()), view.k), None
        yield catalog_statements.blocked(found, view.systems), None
    for which in ("typical", "win", "loss"):
        with suppress(Unavailable):
            yield one_user.example(view, which), None
    yield (skipped := skipped_rows(found, [view.spec("mae")], view.systems)) and RowsDiffer(skipped), None
    yield catalog_statements.found_for_user("7", user_record(found, find_user(found, "7"), view.systems)), None


def test_every_kind_of_statement_is_true_of_the_numbers_shown():
    seen = Counter()
    for seed in range(SEEDS):
        study = random_study(seed)
        for statement, body in statements(study, seed):
            if statement is None:
                continue
            try:
                assert not {"nan", "None"} & set(str(statement).split())
                READERS[type(statement)](statement, body, study)
            except Exception as error:
                error.add_note(f"Seed {seed}: {statement}")
                raise
            seen[type(statement)] += 1
    assert set(seen) == {*Statement.__subclasses__(), *Contest.__subclasses__(), *Scene.__subclasses__()} - {
        Contest,
        Scene,
    }


def view_of(runs, metric="ndcg", **inputs):
    found = evaluation(runs, **inputs)
    return View(found, found.systems, found.spec(metric), found.systems[0], TestConfig())


def test_crossing_curves_have_no_leader():
    # early averages 1 up to a recall of 50%, and 0 at full recall; steady holds 0.5 throughout.
    runs = {"early": pairs(u1="a b c x y z", u2="a x y z w v"), "steady": pairs(u1="x a y b z c w d", u2="x a y b")}
    view = view_of(runs, truth=pairs(u1="a b c d", u2="a b"))
    assert accuracy.precision_recall(view).heading == (
        "The lead changes: early has the best precision at recall level 0%, and steady at 100%"
    )


def test_a_copy_ties_its_original():
    run = pairs(u="a x", v="x b")
    view = view_of({"one": run, "copy": run, "poor": pairs(u="x a", v="x y")}, truth=pairs(u="a", v="b"))
    assert scores.against_k(view, "recall").heading == "one and copy share the best recall at each k tried (1 and 2)"


def test_a_line_ends_with_its_lists_and_is_not_overtaken_there():
    view = view_of({"short": pairs(u="a b"), "long": pairs(u="x y a b c")}, truth=pairs(u="a b c"))
    card = scores.against_k(view, "recall")
    assert {trace.name: list(trace.x) for trace in card.body.data} == {"short": [1, 2], "long": [1, 2, 3, 5]}
    assert card.heading == "short has the best recall at each k tried (1 and 2)"


def test_a_rating_with_one_row_does_not_lead():
    truth = pd.DataFrame({"user": range(81), "item": "a", "rating": [0] + [2] * 40 + [5] * 40})
    view = view_of({}, "rmse", truth=truth, predictions={"s": truth[["user", "item"]].assign(prediction=4)})
    assert accuracy.error_by_rating(view).heading == (
        "The mean error of s is largest, 2, for true ratings of 2 (of those with 30 rows or more)"
    )
    assert "at a true rating of 2," in accuracy.predicted_by_true(view).heading


def test_blocked_items_are_looked_for_in_earlier_snapshots_and_the_worst_offender_comes_first():
    inputs = {"truth": pairs(u="a v w x y z"), "blocked": pd.DataFrame({"item": list("vwxyz")})}
    mended = pd.concat([pairs(u="x y").assign(snapshot=1), pairs(u="a b").assign(snapshot=2)])
    assert str(catalog_statements.blocked(evaluation({"s": mended}, **inputs), ["s"])) == (
        "No latest list holds a blocked item in its top 10, but earlier snapshots of s hold 2 blocked slots"
    )
    found = evaluation({f"s{n}": pairs(u=" ".join("vwxyz"[:n])) for n in range(1, 6)}, **inputs)
    assert str(catalog_statements.blocked(found, found.systems)) == "s5, s4, s3 and 2 others would show blocked items"


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ([0, 0.47, 0.77, 1], "One rule makes 47% of the gap to T: rule 1"),
        ([0, 0.5, 0.2], "The rules of T pull both ways, and none moves the score more than this: rule 1"),
        ([0.2, 0.5, 0.2], "T gives s the same score, as its rules cancel out"),
    ],
)
def test_a_rule_is_given_its_true_share(scores, words):
    steps = [(f"Rule {at}", score) for at, score in enumerate(scores)]
    assert str(largest_rule("T", "s", steps, "{:.2f}".format)) == words


def test_a_target_is_quoted_as_it_was_set():
    items = pd.DataFrame({"item": list("abcdefgh"), "kind": ["own"] + ["other"] * 7})
    view = view_of({"s": pairs(u="a b c d e f g h")}, "ild", items=items)
    assert (
        catalog.against_target(view, "kind", "own", 0.125).heading
        == "own reaches its target of 12.5% under 1 of 1 system"
    )
    assert "target" not in catalog.against_target(view, "kind", "own", None).heading
