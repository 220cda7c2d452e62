"""The checks on a log of the slots that were shown, with their rewards and propensities."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.refusals import BadCell

SMALLEST_PROPENSITY = 1e-100  # the square of a smaller one's weight may overflow


def check_slots(parsed: ParsedTable, columns: Mapping[str, str], data: dict[str, pa.Array]) -> ParsedTable:
    """Refuse a bad position or propensity. Blank rewards in `data` become 0, which the returned table notes."""
    position, propensity, reward = (data[role].to_numpy() for role in ("position", "propensity", "reward"))
    rules = {
        "position": (
            (position >= 0) & (position < 2**31) & (position == np.floor(position)),
            "is no position. Give each slot's place in its list as a whole number, from 1 or from 0.",
        ),
        "propensity": (
            (propensity >= SMALLEST_PROPENSITY) & (propensity <= 1),
            "is no propensity. Give the chance that this item was put at this position: above 0, and at most 1.",
        ),
    }
    if rules["position"][0].all() and 0 < 2 * (zeros := position == 0).sum() < (position == 1).sum():
        problem = "is a position that few rows have, so the log may count from 1 or from 0. Correct these rows; or if "
        rules["position"] = (~zeros, problem + "it does count from 0, add 1 to every position.")
    for role, (sound, problem) in rules.items():
        if not sound.all():
            value = data[role][row := int(sound.argmin())].as_py()
            with parsed.locating(columns[role]):
                raise BadCell(row, f"{'a blank' if np.isnan(value) else f'{value:.15g}'} {problem}")
    if not (blank := np.isnan(reward)).any():
        return parsed
    data["reward"] = pa.array(np.where(blank, 0.0, reward))
    action, effect = "They count as 0.", "If those rewards are unknown, every estimate is too low."
    return parsed.noting(
        parsed.finding("missing-values", "warning", "some rows have a blank reward", blank, action, effect)
    )
