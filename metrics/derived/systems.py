"""Adding derived systems to an evaluation. Their lists are made only when asked for, in each partition of the users."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID, uuid4

import numpy as np
import pyarrow as pa

from metrics.analysis.facts import RELEVANT
from metrics.derived import combining, reranking
from metrics.derived.recipes import Recipe
from metrics.engine.evaluation import Evaluation
from metrics.engine.queries import TopLists
from metrics.engine.raw_evaluation import RawEvaluation
from metrics.errors import InputError
from metrics.kernels.arrays import Array
from metrics.kernels.matching import holds
from metrics.kernels.ragged import Lists
from metrics.lacks import lack_of
from metrics.measures.popular import first_unseen, popularity_order, recent_users
from metrics.messages import Message, argument
from metrics.run_key import RunKey
from metrics.study.configured import ConfiguredStudy
from metrics.study.settings import Settings
from metrics.study.similarity import NEEDS, choose_similarity, similarity_of
from metrics.study.study import DAY, RunInputs, Study
from metrics.suggest import suggest

Runs = dict[tuple[str | None, str | None], RunInputs]  # one system's runs, by seed and fold
POPULAR_ITEMS = 100
LEAST_DEPTH = 10  # to which a greedy re-ranking is made, whatever the cut-off
MAX_CHAIN = 50  # recipes, each of which is made from the next


@dataclass(frozen=True, eq=False)
class Derived:
    """How one run is made. It holds all that a worker needs beside its partition of the study."""

    recipe: Recipe
    parents: tuple[RunInputs, ...]
    flags: Array | None = None  # per user of the whole study: who is in the segment, or who gets the popular items
    among: Array | None = None  # per user of the whole study: who gets a list at all, where a sample is enough

    def __str__(self) -> str:
        return str(self.recipe)

    @cached_property
    def chain(self) -> int:
        """The most recipes, this one among them, that lie on a way down to a loaded system."""
        return 1 + max((p.derivation.chain for p in self.parents if isinstance(p.derivation, Derived)), default=0)

    @property
    def similarity(self) -> str | None:
        options = self.recipe.options
        return options["similarity"] if self.recipe.kind == "rerank" and options["method"] == "mmr" else None

    def down_to(self, k: int, configured: ConfiguredStudy) -> RunInputs | None:
        """Stop a greedy re-ranking early. The depths double, so that all cut-offs together add little to the whole."""
        recipe, depth = self.recipe, LEAST_DEPTH << ((k - 1) // LEAST_DEPTH).bit_length()
        if recipe.kind != "rerank" or recipe.options["method"] == "popularity":
            return None
        longest = configured.ranking_of(self.parents[0]).longest
        if 4 * depth > min(recipe.options["depth"] or longest, longest):
            return None
        return replace(self, recipe=replace(recipe, typed=(*recipe.typed, ("depth", depth)))).inputs

    def lists(self, configured: ConfiguredStudy) -> Lists:
        study, kind, options = configured.study, self.recipe.kind, self.recipe.options
        if configured.settings.ties in ("best", "worst"):  # these rules read the truth, which a recipe may not
            configured = ConfiguredStudy(study, replace(configured.settings, ties="file"))
        parents = [configured.ranking_of(parent).lists for parent in self.parents]
        flags, among = (f if f is None else study.own(f) for f in (self.flags, self.among))
        if among is not None:
            parents = [lists.head(lists.lengths * among) for lists in parents]
        if kind == "fallback":
            return combining.fallback(parents)
        if kind == "fuse":
            return combining.fuse(parents, options["method"], self.recipe.weights, options["c"])
        if kind == "route":
            routed = configured.history.lengths < options["history_below"] if flags is None else flags
            return combining.route(parents[0], parents[1], routed)
        if kind == "popular":
            assert flags is not None
            return _popular(configured, options["days"], flags if among is None else flags & among)
        if kind == "without":
            return _without(parents[0], study, *_filters(self.recipe, study))
        shared = parents[0], options["strength"], options["depth"]
        if options["method"] == "popularity":
            return reranking.against_popularity(*shared, study.catalog.popularity)
        if options["method"] == "mmr":
            return reranking.mmr(*shared, similarity_of(study.catalog, options["similarity"]))
        return reranking.calibrated(*shared, configured.history, study.catalog.categories)

    @property
    def inputs(self) -> RunInputs:
        """Describe the derived run. Its token follows from what is done to which rows, and not from any name."""
        recipe = self.recipe
        flags = b"|".join(b"" if own is None else np.packbits(own).tobytes() for own in (self.flags, self.among))
        described = repr((recipe.kind, recipe.options, [parent.lists for parent in self.parents]))
        token = UUID(bytes=hashlib.sha256(described.encode() + flags).digest()[:16])
        if recipe.kind in ("route", "without"):
            scored = all("score" in parent.roles for parent in self.parents)
        elif recipe.kind == "rerank":
            scored = recipe.options["method"] == "popularity" and recipe.options["depth"] is None
        else:
            scored = recipe.kind != "fallback"
        return RunInputs(token, roles=frozenset(["user", "item", "rank", *["score"] * scored]), derivation=self)


def _popular(configured: ConfiguredStudy, days: float | None, served: Array) -> Lists:
    """For each user flagged in `served`, the top `POPULAR_ITEMS` less their own. The score is an item's users."""
    catalog, log, items = configured.catalog, configured.catalog.dated_history, len(configured.catalog.items)
    users = catalog.popularity
    if days is not None and log is not None:
        span = days * DAY
        users = catalog.memo.get(("recent", span), lambda: recent_users(log.user, log.item, log.time, span, items))
    top = popularity_order(catalog.popularity, catalog.popularity_rank, users)[:POPULAR_ITEMS]
    lists = first_unseen(top, configured.history, served * len(top), items)
    return replace(lists, score=users.astype(float)[lists.item])


def _filters(recipe: Recipe, study: Study) -> tuple[bool, bool]:
    """Whether `without` drops the known items and the blocked ones. With no option it drops all that it can."""
    if recipe.typed:
        return recipe.options["seen"], recipe.options["blocked"]
    blocked = study.catalog.blocked is not None
    return bool(study.history or study.known_table) or not blocked, blocked


def _without(lists: Lists, study: Study, seen: bool, blocked: bool) -> Lists:
    dropped = np.zeros(lists.size, bool)
    for sets in (study.history, study.known_table) if seen else ():
        if sets is not None:
            dropped |= holds(lists, sets, len(study.items))
    if blocked and study.catalog.blocked is not None:
        dropped |= study.catalog.blocked[lists.item]
    return lists.where(~dropped)


def missing_inputs(recipe: Recipe, study: Study) -> list[str]:
    """What the recipe itself needs and the study lacks, as keys of `metrics.lacks.NEEDS`."""
    options, catalog = recipe.options, study.catalog
    method = options["method"] if recipe.kind == "rerank" else None
    seen, blocked = _filters(recipe, study) if recipe.kind == "without" else (False, False)
    needs_history = recipe.kind == "popular" or options.get("history_below") or method in ("popularity", "calibrated")
    lacking = {
        "history": needs_history and study.history is None,
        "history dates": options.get("days") and study.history is not None and catalog.dated_history is None,
        "categories": method == "calibrated" and "categories" not in catalog.columns,
        "known": seen and not (study.history or study.known_table),
        "blocked": blocked and catalog.blocked is None,
    }
    if method == "mmr" and not choose_similarity(catalog, options["similarity"]):
        return [NEEDS[options["similarity"]]]
    return [need for need, absent in lacking.items() if absent]


def with_derived(evaluation: Evaluation, recipes: Mapping[str, Recipe]) -> Evaluation:
    """The evaluation with a system for each recipe. Raises InputError if one cannot be made."""
    return evaluation.raw.with_runs(derived_runs(evaluation.raw.study, recipes)) if recipes else evaluation


def with_trials(
    evaluation: Evaluation, recipes: Sequence[Recipe], among: Array | None = None
) -> tuple[Evaluation, list[str]]:
    """The evaluation with these recipes under names that no system has, and those names.

    With `among`, only the flagged users get their lists.
    """
    named = {uuid4().hex: recipe for recipe in recipes}
    runs = derived_runs(evaluation.raw.study, named, among=among)
    return evaluation.raw.with_runs({run: replace(inputs, trial=True) for run, inputs in runs.items()}), list(named)


def possible(evaluation: Evaluation, recipe: Recipe) -> bool:
    """Whether the evaluation has the systems and inputs that the recipe needs."""
    return not refusals(evaluation, {uuid4().hex: recipe})


def refusals(evaluation: Evaluation, recipes: Mapping[str, Recipe]) -> dict[str, InputError]:
    """By name, why each of the recipes that cannot be made cannot."""
    errors = {}
    for name in recipes:
        try:
            derived_runs(evaluation.raw.study, recipes, [name])
        except InputError as error:
            errors[name] = error
    return errors


def run_table(evaluation: Evaluation, system: str) -> pa.Table:
    """A system's whole lists as a run file has them, with a column for each role that it needs."""
    metadata, tables = evaluation.metadata, []
    for run, (lists,) in evaluation.ask_runs([TopLists(None)], evaluation.runs_of(system)).items():
        key = {name: pa.repeat(text, lists.size) for name in ("system", "seed", "fold") if (text := getattr(run, name))}
        rows = {role: metadata.ids[role].take(lists.owner) for role in metadata.ids.column_names}
        table = pa.table(key | rows | {"item": metadata.items["item"].take(lists.item), "rank": lists.rank})
        tables.append(table.drop_null())  # a user with no request has a row in the study, but none in a run
    return pa.concat_tables(tables, promote_options="default")


def derived_runs(
    study: Study, recipes: Mapping[str, Recipe], names: Sequence[str] | None = None, among: Array | None = None
) -> dict[RunKey, RunInputs]:
    """A run for each replicate of each recipe, or of those in `names`. The recipes may name each other in any order."""
    made: dict[str, Runs] = {}

    def runs_named(name: str, path: tuple[str, ...]) -> Runs:
        if name in path and name not in study.systems:
            circle = " needs ".join(f"'{step}'" for step in (*dict.fromkeys(path[path.index(name) :]), name))
            raise _refusal(path[-1], f"The recipes go in a circle: {circle}. Let one start from a loaded system.")
        if name in recipes:
            if name in study.systems:
                raise _refusal(name, "A loaded system has that name. Choose another.")
            if name not in made:
                made[name] = runs_of(recipes[name], (*path, name))
            return made[name]
        if name not in study.systems:
            hint = suggest(name, [other for other in (*study.systems, *recipes) if other != path[-1]])
            raise _refusal(path[-1], f"There is no system {'or option ' * ('=' in name)}'{name}'. {hint}")
        if runs := {(run.seed, run.fold): study.inputs[run] for run in study.runs_with_lists if run.system == name}:
            return runs
        raise _refusal(path[-1], f"'{name}' has no lists. Give it a run with " + argument("run") + ".")

    def runs_of(recipe: Recipe, path: tuple[str, ...]) -> Runs:
        _check_chain(path[0], len(path))
        parents = [runs_named(p, path) if isinstance(p, str) else runs_of(p, (*path, path[-1])) for p in recipe.parents]
        flags = _segment(study, segment, path[-1]) if (segment := recipe.options.get("segment")) else None
        runs = {}
        for (seed, fold), own in _paired(study, parents, path[-1]).items():
            tables = study.of_fold(fold)
            if needs := missing_inputs(recipe, tables):
                lack = lack_of(*needs)
                raise _refusal(path[-1], f"{recipe} {lack}. " + lack.cure_message)
            if recipe.kind == "popular":
                flags = tables.listed_users | (tables.truth is not None and tables.truth.lengths > 0)
            derived = Derived(recipe, own, flags, among)
            _check_chain(path[-1], derived.chain)
            runs[seed, fold] = derived.inputs
        return runs

    return {RunKey(name, *key): inputs for name in names or recipes for key, inputs in runs_named(name, ()).items()}


def _check_chain(name: str, length: int) -> None:
    if length > MAX_CHAIN:
        raise _refusal(
            name, f"It ends a chain of more than {MAX_CHAIN} recipes. Save one of them as a run, and load it."
        )


def _refusal(name: str, why: str) -> InputError:
    return InputError(Message(argument("derive"), f" cannot make '{name}'. ", why))


def _paired(study: Study, parents: list[Runs], name: str) -> dict[tuple[str | None, str | None], tuple[RunInputs, ...]]:
    """The parents' runs for each replicate. Seeds are paired by name, and a parent with one run serves every seed."""
    paired = {}
    for fold in dict.fromkeys(run.fold for run in study.inputs):
        seeds = [{seed: run for (seed, own), run in parent.items() if own == fold} for parent in parents]
        if not all(seeds):
            continue
        several = [own for own in seeds if len(own) > 1]
        if other := next((own for own in several if own.keys() != several[0].keys()), None):
            both = " against ".join(", ".join(map(str, own)) for own in (several[0], other))
            raise _refusal(name, f"Its systems have different seeds: {both}. Give them the same seeds, or one run.")
        for seed in several[0] if several else [None]:
            paired[seed, fold] = tuple(own[seed] if len(own) > 1 else next(iter(own.values())) for own in seeds)
    if not paired:
        raise _refusal(name, "Its systems have no fold in common. Give them runs for the same folds.")
    return paired


def routable_segments(study: Study, named: str = "") -> dict[str, Array]:
    """The segments that rest on no truth rating, by their names under the default settings."""
    from metrics.analysis.segments import all_groups  # it loads pandas

    usual, wide = (
        all_groups(RawEvaluation(study, Settings(audience=audience)), named) for audience in ("truth", "all")
    )
    audience = RawEvaluation(study, Settings()).metadata.users["audience"].to_numpy()
    # A group takes in the users outside the truth too, where it has the same name with them as without.
    return {
        segment: wide[segment] if segment in wide and (wide[segment] & audience == flags).all() else flags
        for segment, flags in usual.items()
        if not segment.startswith(f"{RELEVANT}: ")
    }


def _segment(study: Study, segment: str, name: str) -> Array:
    if segment not in (segments := routable_segments(study, segment)):
        hint = suggest(segment, segments) if segments else "Segments need a history or a users table."
        raise _refusal(name, f"There is no segment '{segment}' of the history or the users table. {hint}")
    return segments[segment]
