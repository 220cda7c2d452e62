"""Recipes through the API: how they are written, what is refused, and seeds, folds and partitions."""

import pytest

import metrics
from metrics.derived.recipes import Recipe, parse_recipe
from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from tests.derived.helpers import EVERY_RECIPE, assert_same_derived, lists_of
from tests.engine.studies import write_full
from tests.replicates.studies import SEEDS, TRUTH, random_files, stacked, write
from tests.support import pairs

RUNS = {"a": pairs(u="x y"), "b": pairs(u="y z")}


@pytest.mark.parametrize(
    ("derive", "words"),
    [
        ("n=fuse(a,bb)", "cannot make 'n'. There is no system 'bb'"),
        ({"n": "fuse(a,m)", "m": "fuse(n,b)"}, "circle: 'n' needs 'm' needs 'n'"),
        ("n=fuse(a,n)", "circle"),
        ("a=fuse(a,b)", "A loaded system has that name"),
        (["n=fuse(a,b)", "n=fallback(a,b)"], "names 'n' twice"),
        ("fuse(a,b)", "Write NAME=RECIPE"),
        ("n=fuze(a,b)", "no recipe 'fuze'.*fuse"),
        ("n=print('x')", "no recipe 'print'"),
        ("n=fuse(a)", "takes two systems or more"),
        ("n=fuse(a,(b)", "brackets do not match"),
        ("n=fuse(a,b,weights=1)", "a number of 0 or more for each system"),
        ("n=fuse(a,b,method=sum,c=3)", "c is only for method=rrf"),
        ("n=rerank(a,strength=1+1)", "strength cannot be '1\\+1'"),
        ("n=route(a,b)", "either history_below or segment"),
        ("n=popular(days=14)", "needs history.*history="),
        ("n=rerank(a,method=mmr)", "needs"),
        ("n=without(a,blocked=true)", "needs.*blocked"),
    ],
)
def test_a_recipe_that_cannot_be_made_says_why(derive, words):
    with pytest.raises(InputError, match=words):
        metrics.evaluate(RUNS, truth=pairs(u="x"), derive=derive)


@pytest.mark.parametrize("scores", [(0.1, 0.5, 0.9), (0.5, 0.9, 0.1), (None, 0.9, 0.1)])
@pytest.mark.parametrize(
    "recipe", ["fuse(a,a,method=sum)", "fuse(a,a,method=mnz)", "rerank(a)", "rerank(a,method=mmr,strength=0.1)"]
)
def test_a_recipe_follows_the_ranks_where_they_overrule_the_scores(recipe, scores):
    run = pairs(u="x y z", v="x y z").assign(rank=[1, 2, 3] * 2, score=[*scores, 3, 2, 1])
    assert lists_of(recipe, {"a": run}, truth=pairs(u="x"), history=pairs(w="x y z")) == {"u": "x y z", "v": "x y z"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_chain_of_recipes_has_a_limit(order):
    def chain(length):
        return [f"r{n}=fallback({f'r{n - 1}' if n else 'a'},b)" for n in range(length)][::order]

    scores = metrics.evaluate(RUNS, truth=pairs(u="z"), metrics="mrr", derive=chain(50)).scores
    assert scores.loc["r49"].item() == 1 / 3
    for length in (51, 1000):
        with pytest.raises(InputError, match="chain of more than 50 recipes"):
            metrics.evaluate(RUNS, truth=pairs(u="z"), derive=chain(length))


@pytest.mark.parametrize(
    "name", ["als_lr=0.1,reg=2", 'say "a" (2)', "Ann's", "fuse(a,b)", "method=sum", "c=1", "popular"]
)
def test_any_name_survives_being_written_and_read(name):
    recipe = Recipe("fuse", (name, Recipe("rerank", (name,), (("strength", 0.25),))))
    assert parse_recipe(str(recipe)) == recipe


def test_the_folders_recipes_are_overridden_by_name_and_may_use_later_ones(tmp_path):
    write(tmp_path, {"runs/a.csv": RUNS["a"], "runs/b.csv": RUNS["b"], "truth.csv": pairs(u="z")})
    (tmp_path / "recscope.toml").write_text('[derive]\nouter = "fallback(inner,a)"\ninner = "fallback(a,b)"\n')
    assert metrics.evaluate(folder=tmp_path, metrics="mrr").scores.loc["outer"].item() == pytest.approx(1 / 3)
    result = metrics.evaluate(folder=tmp_path, metrics="mrr", derive="inner=fallback(b,a)")
    assert result.scores.loc["outer"].item() == 1 / 2
    result.save(tmp_path / "kept.recscope")
    assert metrics.load(tmp_path / "kept.recscope").settings["derive"]["inner"] == "fallback(b,a)"


def test_each_seed_and_fold_is_derived_from_its_own_parents():
    runs = {"als": stacked("seed", SEEDS), "pop": pairs(u="c", v="c")}
    result = metrics.evaluate(runs, truth=stacked("fold", TRUTH), metrics="mrr", derive="n=fallback(pop,als)")
    own = result.replicates.query("system == 'n'").sort_values(["fold", "seed"])
    # c pushes each hit down from rank 1 or 2 to rank 2 or 3.
    assert own["value"].tolist() == pytest.approx([1 / 2, 5 / 12, 1 / 3, 1 / 3, 5 / 12, 1 / 2])
    with pytest.raises(InputError, match="different seeds: 0, 1, 2 against 0, 1"):
        metrics.evaluate(runs | {"pop": stacked("seed", SEEDS[:2])}, truth=TRUTH[0], derive="n=fuse(als,pop)")


@pytest.mark.parametrize("replicated", [False, True])
def test_partitions_give_the_same_lists_misses_and_remedies(tmp_path, monkeypatch, replicated):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 1500 if replicated else 600)
    if replicated:
        job, recipes = make_job(write(tmp_path, random_files())), ["n=fuse(als,pop,popular())", "m=rerank(bpr)"]
    else:
        job, recipes = make_job(write_full(tmp_path / "full")), EVERY_RECIPE
    ours = start(job, executor=SpillExecutor())
    assert len(ours._executor._partitions) > 1
    assert_same_derived(ours, start(job), recipes)
