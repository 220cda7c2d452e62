"""The interleaving functions that take paths and frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from metrics.api import open_job
from metrics.engine.job import make_job
from metrics.inputs import Entry, read
from metrics.interleaving.planning import Plan, plan_test
from metrics.interleaving.serving import Interleaved, build_lists
from metrics.interleaving.verdict import Judgement, judge_table


def judge(
    log: Any,
    *,
    baseline: str | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Judgement:
    """Name the winner of a logged interleaving test.

    Args:
        log: A path or DataFrame with a row for every item shown: user, impression, item, team and clicked.
        baseline: The team that the others are compared with; by default the one whose name sorts first.
        alpha: The significance level of the tests. The intervals have confidence 1 − alpha.
        seed: Makes the resampled intervals repeatable.
        column: The header of each column that is not recognised by its name, as in {"team": "ranker"}.
        encoding: The text encoding of the file, such as "cp1252", if it is not UTF-8.

    Returns:
        Each team's wins, ties and losses against the baseline, with the tests and the winner.

    Raises:
        InputError: If the log cannot be read, or an argument is not valid.
    """
    table = read(Entry("interleaving", log, columns=column or {}, encoding=encoding))[0]
    return judge_table(table, baseline=baseline, alpha=alpha, seed=seed)


def build(
    run: Any = None, *, system: Sequence[str] | None = None, method: str = "team-draft", **inputs: Any
) -> Interleaved:
    """Mix two runs into one list per user, ready to serve.

    Args:
        run: The runs, in any form that `metrics.evaluate` takes, such as a dict from system names to paths.
        system: The names of the two systems to mix. It can be left out if there are only two runs.
        method: "team-draft" or "balanced".
        **inputs: Other inputs and settings of `metrics.evaluate`. `k` is the length of the mixed lists, and
            `seed` makes the random order of picks repeatable.

    Returns:
        The mixed lists, in which each item names the team that a click on it counts for.

    Raises:
        InputError: If an input cannot be read, or an argument is not valid.
    """
    return build_lists(open_job(make_job(run=run, **inputs), digests=False), system, method=method)


def plan(
    run: Any = None,
    *,
    system: Sequence[str] | None = None,
    method: str = "team-draft",
    power: float = 0.8,
    alpha: float = 0.05,
    click_relevant: float = 0.8,
    click_other: float = 0.05,
    **inputs: Any,
) -> Plan:
    """Estimate from simulated clicks how many users an interleaving test and an A/B test would each need.

    Args:
        run: The runs, in any form that `metrics.evaluate` takes, such as a dict from system names to paths.
        system: The names of the two systems, the baseline first. It can be left out if there are only two runs.
        method: How the lists are mixed: "team-draft" or "balanced".
        power: The wanted chance that the test finds the difference.
        alpha: The significance level of the test.
        click_relevant: The chance that a user clicks a relevant item that they look at.
        click_other: The same chance for any other item. It must be below `click_relevant`.
        **inputs: Other inputs and settings of `metrics.evaluate`. `truth` is needed, unless `folder` holds it.
            `k` is the length of the lists, and `seed` makes the simulation repeatable.

    Returns:
        The users that each design needs under each click model, and its power as the test grows.

    Raises:
        InputError: If an input cannot be read, no user has a relevant item, or an argument is not valid.
    """
    chances: dict[str, Any] = {
        "power": power,
        "alpha": alpha,
        "click_relevant": click_relevant,
        "click_other": click_other,
    }
    return plan_test(open_job(make_job(run=run, **inputs), digests=False), system, method=method, **chances)
