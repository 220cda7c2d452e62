"""Present, display names, and the looks that stay."""

import re

import pytest

import recscope
from dashboard.cards.story import story
from dashboard.charts.style import palette_of
from metrics.analysis.glossary import entries, terms
from metrics.analysis.wording import unmarked
from metrics.measures.registry import REGISTRY
from tests import studies
from tests.support import SHARED_DATA, pairs, rated

pytestmark = pytest.mark.filterwarnings("ignore::recscope.DataWarning")
TRUTH = pairs(u="a", v="b")


def view_of(*inputs, **more):
    return recscope.evaluate(*inputs, **more)._scored.viewed()


@pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs the outside data")
def test_the_story_of_movietweetings():
    screens = list(story(view_of(SHARED_DATA / "movietweetings", threshold=8)))
    told = [unmarked(f"{screen.heading}. {' '.join(screen.figure)}") for screen in screens]
    for text, words in zip(
        told,
        [
            "popular comes first, but its lead is fragile. 26 in 100 users .* against 22 with ease",
            "narrow.* 5 of 5 ",
            "give 44 new users nothing.* Without them there is no clear lead",
            "whom popular serves better than ease",
            "only ever shows 33 of the 1,099 items",
            "Worth trying: recommend the most popular items of the last",
        ],
        strict=True,
    ):
        assert re.search(words, text), text


@pytest.mark.parametrize("metric", ["rmse", "gini", "ild", "ips", "ctr"])
def test_the_demo_has_a_story_whatever_it_is_judged_by(metric):
    screens = list(story(view_of(recscope.demo_folder(), metrics=metric)))
    assert screens and all(screen.heading and screen.figure[0] for screen in screens)


def test_the_demos_random_lists_are_best_on_no_metric():
    view = view_of(recscope.demo_folder())
    standings = view.standings(list(REGISTRY))
    assert len(standings) > 100 and not [one.spec for one in standings if "random" in one.best]


def test_a_screen_with_nothing_to_say_is_left_out(visit, tmp_path):
    visitor = visit(studies.from_demo(tmp_path, systems=1, users=60), present="true", screen="99")
    assert "What does it cost?" in visitor.text
    seen = [visitor.text]
    while "Which is better?" not in seen[-1]:
        seen.append(visitor.press("Back").text)
    assert 1 < len(seen) < 6 and not any("How sure are we?" in text for text in seen)


def test_display_names_reach_the_room_and_the_paper(tmp_path):
    runs = {"als_reg=1": pairs(u="a", v="b"), "popular": pairs(u="a", v="a")}
    result = recscope.evaluate(runs, truth=TRUTH, display_name={"als_reg=1": "ALS & <i>co"})
    assert r"ALS \& " in result.to_latex() and "als" in result.scores.index[0]
    assert result.plot.bars(style="paper").layout.yaxis.ticktext[0].startswith("ALS &amp; &lt;i&gt;co")
    assert "<bdi>ALS &amp; &lt;i&gt;co</bdi>" in result.report(tmp_path / "r.html").read_text()
    with pytest.raises(recscope.InputError, match="Two systems would be shown as 'popular'"):
        recscope.evaluate(runs, truth=TRUTH, display_name="als_reg=1=popular").to_latex()


def test_a_paper_table_has_one_row_for_a_model_whose_best_setting_differs():
    good, poor, half = pairs(u="a", v="b"), pairs(u="c", v="c"), pairs(u="a", v="c")
    results = {
        name: recscope.evaluate({"als_reg=1": one, "als_reg=2": two, "knn": half}, truth=TRUTH, metrics="recall")
        for name, one, two in (("books", good, poor), ("films", poor, good))
    }
    frame = recscope.paper_table(results, best_settings=True).to_frame()
    assert frame.groupby("system")[["score", "mean_rank"]].mean().T.to_dict("list") == {"als": [1, 1], "knn": [0.5, 2]}


def test_colours_stay_when_a_run_is_added():
    def colours(count):
        runs = {f"run{at}": TRUTH for at in range(count)}
        view = view_of(
            runs, truth=TRUTH, predictions={"bias": rated("prediction", u="a:1")}, derive="f=fuse(run0,run1)"
        )
        return {name: palette_of(view).colour(name) for name in view.systems if not palette_of(view).is_muted(name)}

    assert colours(2).items() <= colours(3).items() <= colours(8).items() and len(set(colours(8).values())) == 10
    assert colours(12)["run0"] == colours(2)["run0"]


@pytest.mark.parametrize(
    ("word", "name"),
    [("Variety", "ild"), ("Even exposure", "gini"), ("HR@10", "hit_rate"), ("Personalisation", "inter_user_diversity")],
)
def test_the_glossary_finds_the_words_of_the_pages(word, name):
    assert entries(word)[0]["name"] == name
    assert all(map(terms, ["Pareto front", "slots", "HEAD", "Lorenz curves", "chance level", "Adjusted p"]))
