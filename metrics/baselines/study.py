"""A whole study from one file of interactions: a split, and the baselines fitted on its history."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from metrics.baselines.bias import Bias
from metrics.baselines.factors import Factors
from metrics.baselines.interactions import Interactions
from metrics.baselines.lists import by_popularity, fixed_lists, random_lists, scored_lists
from metrics.baselines.neighbours import ItemKNN
from metrics.baselines.sequences import fit_sequences
from metrics.baselines.splits import METHODS, Split, split_folds
from metrics.errors import InputError
from metrics.findings import Finding, largest_findings, merge_findings
from metrics.inputs import read
from metrics.inputs.table import Entry
from metrics.kinds import Kind
from metrics.measures.popular import recent_users
from metrics.messages import argument
from metrics.progress import Progress, silent
from metrics.run_key import RunKey
from metrics.study.settings import parse_setting
from metrics.study.study import DAY

SYSTEMS = ("popularity", "recent-popularity", "random", "item-knn", "factors", "bias")
MOST_REPLICATES = 100
RECENT_DAYS = 14


@dataclass(frozen=True, eq=False)
class BaselineStudy:
    """A split and the baselines fitted on it. Score it with `evaluate(**study.inputs)`.

    Attributes:
        entries: The tables in Recscope's internal form. Use `inputs` instead.
        split: The split that was used: "time", "last" or "random".
        findings: What was noticed in the ratings, such as repeated pairs and users with no history.
        next_item: Whether the truth is a log of events, and the runs have steps.
    """

    entries: list[Entry] = field(repr=False)
    split: str
    findings: list[Finding]
    next_item: bool = False

    @property
    def inputs(self) -> dict[str, Any]:
        """Arrow tables as keywords of `evaluate`: history and truth, and run and predictions by system name.

        A table with several seeds or folds has a column for them.
        """
        inputs: dict[str, Any] = {"next_item": True} if self.next_item else {}
        for entry in self.entries:
            place = inputs.setdefault(entry.kind, {}) if entry.system else inputs
            table, name = entry.source, entry.system or entry.kind
            for role, label in (("seed", entry.seed), ("fold", entry.fold)):
                table = table.append_column(role, pa.repeat(int(label), len(table))) if label else table
            place[name] = (
                pa.concat_tables([place[name], table], promote_options="permissive") if name in place else table
            )
        return inputs


def fit_study(
    ratings: Any,
    *,
    split: str = "auto",
    test_share: float = 0.2,
    k: int = 20,
    seed: int = 0,
    seeds: int = 1,
    folds: int = 1,
    next_item: bool = False,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> BaselineStudy:
    """Split ratings into a history and a truth, and fit the baselines on the history. Nothing is written.

    Args:
        ratings: A path, DataFrame or Arrow table with user and item, and perhaps rating and time.
        split: "time" holds out everything after one moment, "last" each user's last item, and "random" a share of
            each user's items. "auto" is "time" if there are two different times, and otherwise "random".
        test_share: The share of (user, item) pairs to hold out. "last" ignores it.
        k: The length of the lists.
        seed: The seed of the random split, the random lists and the factor model.
        seeds: How many seeds the random lists and the factor model get, counting up from `seed`.
        folds: How many splits to make. "random" deals out all of each user's items; "time" cuts `test_share` into
            windows, and each fold's history is all that came before its window.
        next_item: Whether the file is a log of clicks, of which each after the cut in time is to be predicted from
            those before it. The systems are then popularity, last-seen and markov.
        column: The headers of columns that were not recognised, by role, such as {"rating": "stars"}.
        progress: Called with the name of each step and the share of the work that is done.

    Raises:
        InputError: An argument is wrong, or the ratings leave nothing to hold out or to recommend.
    """
    if split not in METHODS:
        raise InputError(argument("split") + f" cannot be {split!r}. Choose one of {', '.join(METHODS)}.")
    if not isinstance(test_share, Real) or not 0 < float(test_share) < 1:
        raise InputError(
            argument("test_share") + f" cannot be {test_share!r}. Give a share between 0 and 1, such as 0.2."
        )
    for name, count in (("seeds", seeds), ("folds", folds)):
        if not isinstance(count, Integral) or not 1 <= int(count) <= MOST_REPLICATES:
            raise InputError(argument(name) + f" cannot be {count!r}. Give a whole number from 1 to {MOST_REPLICATES}.")
    k, seed = parse_setting("k", k), parse_setting("seed", seed)
    report = progress or silent

    report("Reading", 0.0)
    if next_item and (split not in ("auto", "time") or seeds > 1 or folds > 1):
        other = argument("seeds" if seeds > 1 else "folds" if folds > 1 else "split")
        raise InputError(argument("next_item") + " makes one cut in time, and draws nothing. Leave out " + other + ".")
    kind: Kind = "truth" if next_item else "history"  # only a truth has sessions
    table = read(Entry(kind, ratings, columns={**(column or {}), "fold": ""}, encoding=encoding))[0]
    if table.data.num_rows == 0:
        raise InputError(f"{table.label}: there are no rows. Give a file with a row for each user and item.")
    report("Splitting", 0.1)
    if next_item:
        entries, findings = fit_sequences(table, test_share, k)
        read_as = [finding for finding in table.findings if finding.code != "unused-columns"]
        return BaselineStudy(entries, "time", merge_findings([*read_as, *findings]), next_item)
    splits = split_folds(Interactions.from_table(table.data), split, test_share, seed, table.label, folds)
    entries = []
    for at, sides in enumerate(splits):
        own = [Entry("history", sides.history.table()), Entry("truth", sides.truth.table())]
        own += _fit(sides, k, range(seed, seed + seeds), partial(_report_fold, report, at, folds))
        entries += [replace(entry, fold=str(at) if folds > 1 else None) for entry in own]
    if not any(entry.kind == "run" for entry in entries):
        raise InputError(
            f"{table.label}: every user in the truth already has every item of the history, so there is "
            "nothing to recommend. Check the user and item columns, or give more rows."
        )
    report("Done", 1.0)
    findings = largest_findings([*sides.findings, *_cold_user_findings(sides)] for sides in splits)
    return BaselineStudy(entries, splits[0].method, merge_findings([*table.findings, *findings]))


def _report_fold(report: Progress, fold: int, folds: int, step: str, done: float) -> None:
    report(step, max(0.1, (fold + done) / folds))


def _fit(sides: Split, k: int, seeds: range, report: Progress) -> list[Entry]:
    history, truth = sides.history, sides.truth
    users, seen = np.unique(truth.user), history.matrix()
    popular = by_popularity(seen)
    # A rating of 0 or less is no sign of interest, though the item has been seen.
    liked = seen if history.rating is None else history.take(~(history.rating <= 0)).matrix()

    lists = {RunKey("popularity"): fixed_lists(popular, seen, users, k)}
    if (lists[RunKey("popularity")] < 0).all():
        return []
    if (recent := _recent_users(history)) is not None:
        lists[RunKey("recent-popularity")] = fixed_lists(by_popularity(seen, recent), seen, users, k)
    labels = {seed: str(seed) if len(seeds) > 1 else None for seed in seeds}
    for seed, label in labels.items():
        lists[RunKey("random", label)] = random_lists(seen, users, k, np.random.default_rng(seed))
    report("Fitting item-knn", 0.2)
    lists[RunKey("item-knn")] = scored_lists(ItemKNN(liked).scores, seen, users, k, popular)
    report("Fitting factors", 0.5)
    for seed, label in labels.items():
        lists[RunKey("factors", label)] = scored_lists(Factors(liked, seed=seed).scores, seen, users, k, popular)

    predictions = []
    if bias := _fit_bias(history):
        report("Fitting bias", 0.9)
        best_rated = popular[np.argsort(-bias.items[popular], kind="stable")]
        lists[RunKey("bias")] = fixed_lists(best_rated, seen, users, k)
        pairs = truth.table().select(["user", "item"])
        predicted = pairs.append_column("prediction", pa.array(bias.predict(truth.user, truth.item)))
        predictions.append(Entry("predictions", predicted, "bias"))
    runs = [Entry("run", history.run(users, items), run.system, seed=run.seed) for run, items in lists.items()]
    return runs + predictions


def _recent_users(history: Interactions) -> np.ndarray | None:
    """Per item, its users in the last `RECENT_DAYS` or the later half of a short history. None without two times."""
    times = np.empty(0) if history.time is None else history.time[~np.isnan(history.time)]
    if history.time is None or len(times) == 0 or np.ptp(times) == 0:
        return None
    span = min(RECENT_DAYS * DAY, np.ptp(times) / 2)
    return recent_users(history.user, history.item, history.time, span, history.shape[1])


def _fit_bias(history: Interactions) -> Bias | None:
    """Fit the bias model; None where the ratings are absent or all alike, as there is then nothing to predict."""
    if history.rating is None:
        return None
    given = ~np.isnan(history.rating)
    rating = history.rating[given]
    if len(rating) == 0 or rating.min() == rating.max():
        return None
    return Bias(history.user[given], history.item[given], rating, history.shape)


def _cold_user_findings(sides: Split) -> list[Finding]:
    count = len(np.setdiff1d(sides.truth.user, sides.history.user))
    action = "item-knn and factors give them the most popular items."
    finding = Finding("cold-users", "info", "users in the truth have no history", count, "user", action)
    return [finding] if count else []
