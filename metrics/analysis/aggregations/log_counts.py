"""The sums behind the table of how far a log with propensities can be trusted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metrics.engine.queries import aggregation, sums, uncut
from metrics.measures.context import Context
from metrics.measures.families.off_policy import matches

if TYPE_CHECKING:
    import pandas as pd

HEAVIEST = 5  # rows


def _heaviest(frame: pd.DataFrame) -> pd.DataFrame:
    weights, rows = np.unique(
        np.repeat(frame["weight"], frame["rows"].round().astype(int))[-HEAVIEST:], return_counts=True
    )
    return sums({"weight": weights}, rows=rows).reset_index()


@aggregation("run, logged", finish=_heaviest, opening=uncut)
def heaviest_rows(c: Context) -> pd.DataFrame:
    """The rows with each of the largest weights. The heaviest of all partitions are among each one's heaviest."""
    own = matches(c)
    return sums({"weight": np.sort(own.weight[c.configured.segment[own.owner]])[-HEAVIEST:]}, rows=1)
