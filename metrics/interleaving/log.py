"""An interleaving log as integer codes, with impressions numbered in the order of the log."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.table import Table

NO_TEAM = "neither"  # what `build` writes for a slot that counts for no one
NO_TEAM_ALIASES = {"both", "none", "shared"}  # other tools' words for it, unless they name one of two teams


@dataclass(frozen=True, eq=False)
class Log:
    """An interleaving log. `impression`, `team` (-1 for none) and `clicked` are per slot, the rest per impression."""

    teams: list[str]
    impression: np.ndarray
    team: np.ndarray
    clicked: np.ndarray
    user: np.ndarray
    has_click: np.ndarray
    findings: list[Finding]

    @property
    def has_unclicked(self) -> bool:
        """Whether the log has unclicked rows. Without them it does not tell how often each team was shown."""
        return not self.clicked.all()

    def tally(self, team: str) -> tuple[np.ndarray, np.ndarray]:
        """A team's slots and clicks in each impression."""
        mine = self.team == self.teams.index(team)
        slots, clicks = (self.impression[rows] for rows in (mine, mine & self.clicked))
        return np.bincount(slots, minlength=len(self.user)), np.bincount(clicks, minlength=len(self.user))


def code_log(table: Table) -> Log:
    """An impression is a (user, impression) pair, so the numbers may start again for each user."""
    data = table.data
    teams, team = _teams(data["team"], table.label)
    user = dense_codes(data["user"])
    impression = _joint(user, dense_codes(data["impression"]))
    slot = _joint(impression, dense_codes(data["item"]), team + 1)
    first = np.unique(slot, return_index=True)[1]
    clicked = np.bincount(slot, data["clicked"].to_numpy()) > 0

    findings = []
    if repeats := len(slot) - len(first):
        summary, action = "rows repeat an item in an impression", "Each counts once, as clicked if any of its rows is."
        findings.append(Finding("duplicate-rows", "warning", summary, repeats, action=action, source=table.label))
    if clicked.all():
        effect = "Whether the teams were shown equally cannot be checked. Log the unclicked items too."
        findings.append(Finding("only-clicks", "info", "every row is a click", effect=effect, source=table.label))

    impression, team = impression[first], team[first]
    users = np.empty(impression.max() + 1, dtype=np.int64)
    users[impression] = user[first]
    return Log(teams, impression, team, clicked, users, np.bincount(impression, clicked) > 0, findings)


def dense_codes(column: pa.ChunkedArray) -> np.ndarray:
    """Number a column's values from 0 in order of appearance; null is a value like any other."""
    if pa.types.is_dictionary(column.type):
        column = column.unify_dictionaries().combine_chunks().indices
    return pc.index_in(column, pc.unique(column)).to_numpy().astype(np.int64)


def _joint(codes: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Number the combinations in order of appearance, a column at a time so that nothing overflows."""
    for other in others:
        codes = dense_codes(pa.chunked_array([codes * (other.max() + 1) + other]))
    return codes


def _teams(column: pa.ChunkedArray, label: str) -> tuple[list[str], np.ndarray]:
    column = column.cast(pa.string())
    names = sorted(name for name in pc.unique(column).to_pylist() if name.lower() != NO_TEAM)
    if len(names) > 2:
        names = [name for name in names if name.lower() not in NO_TEAM_ALIASES]
    if len(names) < 2:
        found = f"only {names[0]!r}" if names else "no team"
        raise InputError(
            f"{label}, column 'team': it names {found}, and a comparison needs two. "
            "Log every item shown, with the system that it came from."
        )
    return names, pc.index_in(column, pa.array(names)).fill_null(-1).to_numpy().astype(np.int64)
