"""`result.plot`: a method for each of the dashboard's charts, drawn by the dashboard's own card."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Unpack, get_args

from dashboard.cards import (
    ab_tests,
    accuracy,
    catalog,
    comparing,
    experiments,
    misses,
    off_policy,
    people,
    scores,
    service,
    versions,
    what_if,
)
from dashboard.cards.card import Card, View
from dashboard.charts.standalone import Chart, Style, standalone
from dashboard.tables.sheet import Sheet
from metrics.analysis.catalog import attribute_values, provider_column
from metrics.analysis.chart_data import POINTS
from metrics.analysis.defaults import AB_METRICS, ESTIMATORS, PROFILE, headline
from metrics.analysis.experiments.sweeps import Sweep, sweeps_of
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.segments import groupings
from metrics.analysis.user_scores import per_user_metric
from metrics.derived.trade_off import AIMS
from metrics.engine.job import Job
from metrics.errors import InputError, Unavailable
from metrics.inputs import Entry, Table, read
from metrics.interleaving.persistence import estimate_persistence
from metrics.interleaving.planning import plan_test
from metrics.interleaving.verdict import judge_table
from metrics.lacks import lack_of
from metrics.suggest import suggest
from recscope.progress import progress_bar
from recscope.views import Options, explaining, view_of


class Plots:
    """The dashboard's charts. Each method returns a `Chart`, or raises `InputError` that names what it lacks.

    Every method takes these keywords beside its own.

    Args:
        style: "screen" (the default) has the chart's heading. "paper" has none, is one column wide (two if the labels
            need it), and tells lines apart without colour.
        systems: The systems to show. The default is all.
        metric: The metric to judge by. The default is the verdict's.
        baseline: The system to compare with. The default is the verdict's.
        k: The cut-off, in place of the evaluation's.
        segment: One group of users, as in `evaluate`.
        test: The paired test, as in `Result.compare`.
        correction: The correction for several tests, as in `Result.compare`.
        alpha: The level of tests and intervals, as in `Result.compare`.
    """

    def __init__(self, scored: ScoreTable, job: Job | None) -> None:
        self._scored, self._job = scored, job

    def __repr__(self) -> str:
        return f"Charts: {', '.join(name for name in vars(Plots) if not name.startswith('_'))}"

    def _draw(self, options: Options, build: Callable[[View], Card]) -> Chart:
        style: Any = _one_of("style", options.get("style"), get_args(Style))
        with explaining("This chart cannot be drawn"):
            view = view_of(self._scored, options)
            card = build(view)
        assert not isinstance(card.body, Sheet)
        return standalone(card.body, view.palette, card.heading, card.reading, style)

    def _log(self, kind: str) -> Table:
        if self._job is None:
            raise Unavailable(lack_of("raw data"))
        if (entry := next((entry for entry in self._job.entries if entry.kind == kind), None)) is None:
            raise Unavailable(lack_of(kind))
        return read(entry)[0]

    # Is it better?

    def bars(self, of: str | None = None, *, share: bool = False, **options: Unpack[Options]) -> Chart:
        """Each system's score on the metric `of`, with its interval. `share` writes it as a percentage."""
        return self._draw(options, lambda view: scores.bars(view, of or view.metric, share))

    def versus_baseline(self, **options: Unpack[Options]) -> Chart:
        """Each system's difference from the baseline, with its interval."""
        return self._draw(options, comparing.versus_baseline)

    def each_against_each(self, **options: Unpack[Options]) -> Chart:
        """The difference between every two systems, and whether it is clear."""
        return self._draw(options, comparing.each_against_each)

    def precision_recall(self, points: int = POINTS, *, raw: bool = False, **options: Unpack[Options]) -> Chart:
        """Precision at `points` levels of recall. `raw` leaves out the interpolation."""
        if not isinstance(points, Integral) or not 2 <= points <= 101:
            raise InputError(f"points cannot be {points!r}. Give a whole number from 2 to 101.")
        return self._draw(options, lambda view: accuracy.precision_recall(view, int(points), raw))

    def against_k(self, of: str | None = None, **options: Unpack[Options]) -> Chart:
        """The metric `of` at each length of the list."""
        with progress_bar() as report:
            return self._draw(options, lambda view: scores.against_k(view, of or view.metric, report))

    def list_roc(self, **options: Unpack[Options]) -> Chart:
        """The ROC curve of the lists, as k grows."""
        return self._draw(options, accuracy.list_roc)

    def prediction_roc(self, **options: Unpack[Options]) -> Chart:
        """The ROC curve of the predicted ratings."""
        return self._draw(options, accuracy.prediction_roc)

    def error_spread(self, **options: Unpack[Options]) -> Chart:
        """The distribution of predicted minus true ratings."""
        return self._draw(options, accuracy.error_spread)

    def error_by_rating(self, **options: Unpack[Options]) -> Chart:
        """The mean absolute error at each true rating."""
        return self._draw(options, accuracy.error_by_rating)

    def predicted_by_true(self, **options: Unpack[Options]) -> Chart:
        """The mean prediction at each true rating."""
        return self._draw(options, accuracy.predicted_by_true)

    def confusion(self, cut: float | None = None, **options: Unpack[Options]) -> Chart:
        """Confusion matrices, where a prediction from `cut` up means liked. The default is the threshold."""
        usual = self._scored.evaluation.metadata.settings["cut"]
        return self._draw(options, lambda view: accuracy.confusion(view, usual if cut is None else cut))

    def parameter(self, name: str | None = None, *, model: str | None = None, **options: Unpack[Options]) -> Chart:
        """A model's score against one of the parameters in its systems' names."""

        def build(view: View) -> Card:
            sweep = _sweep(view, model)
            return experiments.against_parameter(view, sweep, _one_of("name", name, sweep.varied))

        return self._draw(options, build)

    def heat_map(
        self,
        down: str | None = None,
        across: str | None = None,
        *,
        model: str | None = None,
        **options: Unpack[Options],
    ) -> Chart:
        """A model's score at each combination of two parameters."""

        def build(view: View) -> Card:
            if len((sweep := _sweep(view, model)).varied) < 2:
                raise Unavailable(f"only one parameter of {sweep.model} varies")
            first = _one_of("down", down, [name for name in sweep.varied if name != across])
            second = _one_of("across", across, [name for name in sweep.varied if name != first])
            return experiments.heat_map(view, sweep, first, second)

        return self._draw(options, build)

    def all_settings(self, across: str = "catalog_coverage", **options: Unpack[Options]) -> Chart:
        """Every setting on the metric and on `across`, coloured by model, with the Pareto front."""
        return self._draw(options, lambda view: experiments.front(view, view.spec(across)))

    # For whom?

    def distribution(self, *, cumulative: bool = False, **options: Unpack[Options]) -> Chart:
        """How the scores spread over users."""
        return self._draw(options, lambda view: people.distribution(_by_user(view), cumulative))

    def user_against_user(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """Each user's score under a system against that under the baseline."""
        return self._draw(options, lambda view: people.user_against_user(*_challenger(view, system)))

    def difference_spread(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """How the difference between a system and the baseline spreads over users."""
        return self._draw(options, lambda view: people.difference_spread(*_challenger(view, system)))

    def correlations(
        self, system: str | None = None, *, metrics: Sequence[str] = (), **options: Unpack[Options]
    ) -> Chart:
        """The rank correlation between metrics, over one system's users."""

        def build(view: View) -> Card:
            specs = map(view.spec, metrics or [str(view.metric), *headline(view.evaluation), *PROFILE.values()])
            return people.correlations(view, list(dict.fromkeys(specs)), _system(view, system))

        return self._draw(options, build)

    def by_group(self, grouping: str | None = None, **options: Unpack[Options]) -> Chart:
        """The scores in each group of users. `grouping` is "History length", say, or a column of the users table."""

        def build(view: View) -> Card:
            if not (names := groupings(view.evaluation.metadata)):
                raise Unavailable(lack_of("user groups"))
            return people.by_group(_by_user(view), _one_of("grouping", grouping, names))

        return self._draw(options, build)

    def where_it_loses(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """The segments in which a system does worst against the baseline."""
        return self._draw(options, lambda view: people.where_it_loses(*_challenger(view, system)))

    def exposure_by_popularity(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """How often a system lists each item, against the item's popularity."""
        return self._draw(options, lambda view: catalog.exposure_by_popularity(view, _system(view, system, "run")))

    def attribute_mix(self, column: str | None = None, *, divided: bool = False, **options: Unpack[Options]) -> Chart:
        """The lists' shares by a column of the items table. `divided` splits an item among its several values."""
        return self._draw(options, lambda view: catalog.attribute_mix(view, _column(view, column), divided))

    # Why?

    def misses(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """Each system's missed items by cause. The heading gives the main cause for `system`, by default the leader."""
        return self._draw(options, lambda view: misses.causes(view, _system(view, system, "run")))

    def misses_by(self, grouping: str | None = None, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """One system's liked items, found and missed, by their "age", "tier" or "category"."""

        def build(view: View) -> Card:
            chosen = _system(view, system, "run")
            return misses.by_group(view, chosen, _one_of("grouping", grouping, misses.groupings(view, chosen)))

        return self._draw(options, build)

    def perfect_order(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """Each system's nDCG, and the most that a re-ranking of its own lists could reach."""
        return self._draw(options, lambda view: misses.perfect_order(view, _system(view, system, "run")))

    def strength_curve(
        self,
        system: str | None = None,
        method: str = "popularity",
        *,
        across: str | None = None,
        strength: float | None = None,
        **options: Unpack[Options],
    ) -> Chart:
        """The trade-off as a system is re-ranked by "popularity", "mmr" or "calibrated", with one `strength` ringed.

        `across` is the metric that is bought: by default, the one that the method aims at.
        """
        if strength is not None and not (isinstance(strength, Real) and 0 < strength <= 1):
            raise InputError(f"strength cannot be {strength!r}. Give a number above 0 and at most 1.")

        def build(view: View) -> Card:
            chosen, how = _system(view, system, "run"), _one_of("method", method, AIMS)
            with progress_bar() as report:
                curve = what_if.curve(view, chosen, how, view.spec(across or AIMS[how]), report)
            return what_if.strength_curve(view, curve, curve.nearest(strength or curve.usual_strength))

        return self._draw(options, build)

    # At what cost?

    def trade_off(self, across: str | None = None, up: str | None = None, **options: Unpack[Options]) -> Chart:
        """One metric against another, with the Pareto front."""
        return self._draw(options, lambda view: scores.trade(view, across or scores.price_of(view), up or view.metric))

    def profile(self, **options: Unpack[Options]) -> Chart:
        """Each system on one metric of each family."""
        return self._draw(options, scores.profile)

    def lorenz(self, *, from_top: bool = True, of_views: bool = False, **options: Unpack[Options]) -> Chart:
        """How unequally items are recommended, or viewed. `from_top=False` gives the classic Lorenz curves."""
        return self._draw(options, lambda view: catalog.lorenz(view, of_views, from_top))

    def provider_lorenz(self, column: str | None = None, **options: Unpack[Options]) -> Chart:
        """How unequally the slots go to the values of a column of the items table: by default, the providers."""

        def build(view: View) -> Card:
            by = _column(view, column or provider_column(view.evaluation.metadata))
            return catalog.lorenz(view, from_top=False, by=by)

        return self._draw(options, build)

    def long_tail(self, **options: Unpack[Options]) -> Chart:
        """The items by popularity, in their three tiers."""
        return self._draw(options, catalog.popularity)

    def tier_shares(self, **options: Unpack[Options]) -> Chart:
        """How the lists divide among head, mid and tail items."""
        return self._draw(options, catalog.tier_shares)

    def transitions(self, pairs: str = "consecutive", **options: Unpack[Options]) -> Chart:
        """Each system's moves between tiers. `pairs` is "consecutive", "all", "history" or "seed"."""
        return self._draw(options, lambda view: catalog.transitions(view, _one_of("pairs", pairs, catalog.PAIRS)))

    def transition_difference(
        self,
        system: str | None = None,
        other: str | None = None,
        *,
        pairs: str = "consecutive",
        **options: Unpack[Options],
    ) -> Chart:
        """One system's moves between tiers, minus another's."""
        pairs = _one_of("pairs", pairs, catalog.PAIRS)
        return self._draw(options, lambda view: catalog.transition_difference(view, pairs, *_two(view, system, other)))

    def overlap(self, **options: Unpack[Options]) -> Chart:
        """The share of items that every two systems' lists have in common."""
        return self._draw(options, catalog.overlap)

    # In service

    def over_time(self, what: str = "hit", **options: Unpack[Options]) -> Chart:
        """Snapshot by snapshot: the "hit" rate, or the share of each list that is "novel" or "changed"."""
        return self._draw(options, lambda view: service.over_time(view, _one_of("what", what, service.OVER_TIME)))

    def versions(self, *, timely: bool | None = None, **options: Unpack[Options]) -> Chart:
        """The metric at each snapshot, with regressions ringed. `timely` judges a list only until the next one."""
        return self._draw(options, lambda view: versions.by_version(view, timely))

    def recovery(self, **options: Unpack[Options]) -> Chart:
        """The hit rate before and after a change of taste."""
        return self._draw(options, service.recovery)

    def confidence(self, **options: Unpack[Options]) -> Chart:
        """The share of hits at each level of neighbour confidence."""
        return self._draw(options, service.confidence)

    def against_target(
        self,
        column: str | None = None,
        value: str | None = None,
        target: float | None = None,
        **options: Unpack[Options],
    ) -> Chart:
        """The lists' share of one value in a column of the items table, beside a target share from 0 to 1."""
        if target is not None and not 0 <= target <= 1:
            raise InputError(f"target cannot be {target!r}. Give a share from 0 to 1.")

        def build(view: View) -> Card:
            if not (values := attribute_values(view.evaluation.metadata, name := _column(view, column))):
                raise Unavailable(f"the column '{name}' is empty")
            return catalog.against_target(view, name, _one_of("value", value, values), target)

        return self._draw(options, build)

    def persistence(self, system: str | None = None, **options: Unpack[Options]) -> Chart:
        """The click rate at each position under one system, and the persistence that fits it."""

        def build(view: View) -> Card:
            return service.persistence(estimate_persistence(self._log("events"), _system(view, system, "events")))

        return self._draw(options, build)

    def arms(self, of: str | None = None, **options: Unpack[Options]) -> Chart:
        """Each arm of an A/B test on "ctr", "conversion_rate" or "revenue_per_user": by default, the last it has."""
        return self._draw(options, lambda view: ab_tests.arm_bars(view, of and _one_of("of", of, AB_METRICS)))

    def offline_against_online(self, of: str | None = None, **options: Unpack[Options]) -> Chart:
        """Each system's offline score against its online one. `of` is as for `arms`."""
        return self._draw(options, lambda view: ab_tests.agreement(view, of and _one_of("of", of, AB_METRICS)))

    def off_policy(self, estimator: str = "ips", **options: Unpack[Options]) -> Chart:
        """What each run would have earned, beside the logging system: by "ips", "snips" or "doubly_robust"."""

        def build(view: View) -> Card:
            _one_of("estimator", view.spec(estimator).metric.name, ESTIMATORS)
            return off_policy.estimates(view, estimator)

        return self._draw(options, build)

    def running_preference(self, log: Any = None, **options: Unpack[Options]) -> Chart:
        """The preference in an interleaving test as impressions accumulate. `log` defaults to the study folder's."""

        def build(view: View) -> Card:
            table = self._log("interleaving") if log is None else read(Entry("interleaving", log))[0]
            alpha, seed = view.test_config.alpha, view.evaluation.settings.seed
            judged = judge_table(table, baseline=options.get("baseline"), alpha=alpha, seed=seed)
            if judged.curve.empty:
                raise Unavailable("no impression of the log has a click")
            return service.running_preference(judged, service.teams_palette(view, judged))

        return self._draw(options, build)

    def power(
        self,
        system: str | None = None,
        other: str | None = None,
        *,
        method: str = "team-draft",
        clicks: str = "position-based",
        power: float = 0.8,
        **options: Unpack[Options],
    ) -> Chart:
        """The users that interleaving and an A/B test need, with "position-based" or "cascade" `clicks` simulated."""

        def build(view: View) -> Card:
            pair = _two(view, system, other)[::-1]
            plan = plan_test(view.evaluation, pair, method=method, power=power, alpha=view.test_config.alpha)
            return service.power(plan, _one_of("clicks", clicks, plan.needs["click_model"]), power)

        return self._draw(options, build)


def _one_of(keyword: str, given: object, choices: Iterable[str]) -> str:
    """The choice that is named, or the first."""
    names = list(choices)
    if given is not None and str(given) not in names:
        raise InputError(f"{keyword} cannot be '{given}'. {suggest(str(given), names)}")
    return names[0] if given is None else str(given)


def _system(view: View, given: str | None, having: str | None = None) -> str:
    """The system that is named, or the leader among those that have a run, say."""
    if not (among := view.systems_with(having) if having else view.systems):
        raise view.needing(str(having))
    return view.focus.leader(among) if given is None else _one_of("system", given, among)


def _two(view: View, system: str | None, other: str | None) -> tuple[str, str]:
    """Two systems with runs: by default the leader, and the baseline or else the runner-up."""
    if len(among := view.systems_with("run")) < 2:
        raise view.needing("two runs")
    first = _system(view, system, "run") if system or not other else view.focus.leader(set(among) - {other})
    rest = [name for name in among if name != first]
    return first, _one_of("other", other or (view.baseline if view.baseline in rest else view.focus.leader(rest)), rest)


def _sweep(view: View, model: str | None) -> Sweep:
    """The model that is named, or the first with several settings."""
    if not (sweeps := sweeps_of(view.systems)):
        raise Unavailable("no model has several settings, with names such as als_factors=16 and als_factors=32")
    return sweeps[_one_of("model", model, sweeps)]


def _by_user(view: View) -> View:
    """The view under a metric that has a value for each user. The chart's axis and heading name it."""
    return replace(view, metric=per_user_metric(view.evaluation, view.metric, view.systems))


def _challenger(view: View, given: str | None) -> tuple[View, str]:
    """The view by user, and the system to set against its baseline."""
    view = _by_user(view)
    return view, _one_of("system", given, view.challengers())


def _column(view: View, given: str | None) -> str:
    if not (columns := view.evaluation.metadata.item_columns):
        raise Unavailable(lack_of("items"))
    return _one_of("column", given, columns)
