"""Judge a logged interleaving experiment: an impression goes to the team with more clicks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metrics.errors import InputError
from metrics.findings import Finding, merge_findings
from metrics.inputs.table import Table
from metrics.interleaving.log import Log, code_log
from metrics.interleaving.options import check_share, check_whole
from metrics.interleaving.preference import preference_interval, running_preference, sign_test

if TYPE_CHECKING:
    import pandas as pd

CURVE_POINTS = 300
CHANCE_LIMIT = 3.0  # standard errors; a fair experiment exceeds it about once in 400


@dataclass(frozen=True, eq=False)
class Judgement:
    """The result of a logged interleaving test.

    Attributes:
        comparisons: A row for each team but the baseline: system, baseline, wins, ties, losses, preference, low,
            high, p, winner, impressions, users, user_wins, user_ties, user_losses, user_p, shown and baseline_shown.
            `docs/interleaving.md` explains each column.
        curve: The preference as impressions accumulate: system, impressions, preference, low and high.
        findings: What was noticed in the log.
    """

    comparisons: pd.DataFrame
    curve: pd.DataFrame
    findings: list[Finding]


def judge_table(table: Table, *, baseline: str | None = None, alpha: float = 0.05, seed: int = 0) -> Judgement:
    """Judge a log that has been read. The baseline defaults to the team whose name sorts first."""
    import pandas as pd

    check_share("alpha", alpha, 0.05)
    check_whole("seed", seed, 0)
    log = code_log(table)
    baseline = log.teams[0] if baseline is None else str(baseline)
    if baseline not in log.teams:
        raise InputError(f"{table.label}: no team is called {baseline!r}. Choose one of {', '.join(log.teams)}.")

    rows, curves, findings = [], [], [*table.findings, *log.findings]
    for system in log.teams:
        if system != baseline:
            row, curve, noticed = _compare(log, system, baseline, alpha, seed)
            rows.append(row)
            curves.append(pd.DataFrame({"system": system, **curve}))
            findings += noticed
    return Judgement(pd.DataFrame(rows), pd.concat(curves, ignore_index=True), merge_findings(findings))


def _compare(
    log: Log, system: str, baseline: str, alpha: float, seed: int
) -> tuple[dict[str, Any], dict[str, np.ndarray], list[Finding]]:
    (shown, clicks), (baseline_shown, baseline_clicks) = log.tally(system), log.tally(baseline)
    # With more teams the log may hold several experiments, and a team cannot lose where it was absent.
    met = (shown > 0) & (baseline_shown > 0) if len(log.teams) > 2 else np.ones(len(shown), dtype=bool)
    judged = met & log.has_click
    outcome, user = np.sign(clicks - baseline_clicks)[judged], log.user[judged]
    impressions = np.bincount(user)
    net, impressions = np.bincount(user, outcome)[impressions > 0], impressions[impressions > 0]

    wins, ties, losses = _count_signs(outcome)
    user_wins, user_ties, user_losses = _count_signs(net)
    p, user_p = (sign_test(wins, losses), sign_test(user_wins, user_losses)) if len(outcome) else (np.nan, np.nan)
    low, high = preference_interval(net, impressions, alpha, np.random.default_rng(seed))

    def leader(lead: int, chance: float) -> str | None:
        return (system if lead > 0 else baseline) if chance < alpha else None

    by_impression, by_user = leader(wins - losses, p), leader(user_wins - user_losses, user_p)
    row: dict[str, Any] = {
        "system": system,
        "baseline": baseline,
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "preference": (wins - losses) / (2 * len(outcome)) if len(outcome) else np.nan,
        "low": low,
        "high": high,
        "p": p,
        "winner": by_impression if by_impression == by_user else None,
        "impressions": int(met.sum()),
        "users": len(net),
        "user_wins": user_wins,
        "user_ties": user_ties,
        "user_losses": user_losses,
        "user_p": user_p,
        "shown": int(shown[met].sum()),
        "baseline_shown": int(baseline_shown[met].sum()),
    }
    findings = []
    if not len(outcome):
        summary, effect = f"no impression against {baseline} has a click", "There is no preference to measure."
        findings.append(Finding("no-clicks", "warning", summary, effect=effect, system=system))
    if by_impression != by_user:
        findings.append(_disagreement(row, by_impression, by_user))
    if log.has_unclicked and is_lopsided((shown - baseline_shown)[met], log.user[met]):
        findings.append(_unequal(row))
        # A team that won though it was shown less has won all the same.
        row["winner"] = None if row["winner"] == leader(row["shown"] - row["baseline_shown"], 0) else row["winner"]

    marks = np.unique(np.linspace(0, len(outcome) - 1, min(len(outcome), CURVE_POINTS)).round().astype(int))
    preference, margin = (values[marks] for values in running_preference(outcome, user, alpha))
    curve = {
        "impressions": np.cumsum(met)[judged][marks],
        "preference": preference,
        "low": np.maximum(preference - margin, -0.5),
        "high": np.minimum(preference + margin, 0.5),
    }
    return row, curve, findings


def _count_signs(values: np.ndarray) -> tuple[int, int, int]:
    return int((values > 0).sum()), int((values == 0).sum()), int((values < 0).sum())


def is_lopsided(surplus: np.ndarray, user: np.ndarray) -> bool:
    """Whether one team filled more slots than chance explains. `surplus` is its extra slots in each impression.

    The standard error is clustered by user, who may be served the same list many times. That test is weak on a
    small log, so more than one extra slot per impression, which team draft never gives, counts as well.
    """
    total = abs(surplus.sum())
    return bool(total > len(surplus) or total > CHANCE_LIMIT * np.linalg.norm(np.bincount(user, surplus)))


def _unequal(row: dict[str, Any]) -> Finding:
    summary = (
        f"the teams were not shown equally: it filled {row['shown']:,} slots, "
        f"and {row['baseline']} {row['baseline_shown']:,}"
    )
    action = "The team that was shown more is not named the winner."
    effect = "It would win even under random clicks. Team-draft lists avoid this."
    return Finding("unequal-teams", "warning", summary, action=action, effect=effect, system=row["system"])


def _disagreement(row: dict[str, Any], by_impression: str | None, by_user: str | None) -> Finding:
    summary = (
        f"a vote per impression finds {by_impression or 'neither team'} better (p = {row['p']:.2g}), "
        f"but a vote per user finds {by_user or 'neither team'} better (p = {row['user_p']:.2g})"
    )
    effect = "One user's impressions are not independent, so a few busy users can sway the first test."
    return Finding(
        "votes-disagree", "warning", summary, action="No winner is named.", effect=effect, system=row["system"]
    )
