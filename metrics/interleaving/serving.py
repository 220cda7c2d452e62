"""Interleaved lists, ready to serve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding, merge_findings
from metrics.interleaving.log import NO_TEAM
from metrics.interleaving.mixing import EMPTY, FIRST, MIXERS, SECOND
from metrics.interleaving.options import check_choice
from metrics.interleaving.pair import LIST_FAULTS, choose_pair, input_findings, padded_lists
from metrics.interleaving.verdict import is_lopsided
from metrics.study.checks.files import examples
from metrics.study.configured import ConfiguredStudy

if TYPE_CHECKING:
    import pandas as pd

BLOCK_SLOTS = 200_000


@dataclass(frozen=True, eq=False)
class Interleaved:
    """Interleaved lists for every user of either run.

    Attributes:
        lists: The columns user, item, rank and team. The team is the system that a click counts for, or "neither".
        findings: What was noticed in the runs and in the mixed lists.
    """

    lists: pd.DataFrame
    findings: list[Finding]


def build_lists(
    evaluation: Evaluation, systems: Sequence[str] | None = None, *, method: str = "team-draft"
) -> Interleaved:
    """Mix two systems' lists for every user who has either. k and the seed come from the evaluation."""
    check_choice("method", method, MIXERS)
    pair, configured = choose_pair(evaluation, systems), evaluation.raw.configured
    if any(name.lower() == NO_TEAM for name in pair):
        raise InputError(f"The team '{NO_TEAM}' marks slots that count for no one. Rename that system.")
    both = evaluation.raw.lists(pair, evaluation.settings.k).values()
    lengths = np.stack([lists.lengths for lists in both])
    users = np.flatnonzero(lengths.any(axis=0) & configured.segment)
    first, second = (padded_lists(lists, users) for lists in both)

    rng, k = np.random.default_rng(evaluation.settings.seed), evaluation.settings.k
    step = max(1, BLOCK_SLOTS // min(k, first.shape[1] + second.shape[1]))
    blocks = [slice(start, start + step) for start in range(0, max(len(users), 1), step)]
    mixed = [MIXERS[method](first[block], second[block], k, rng) for block in blocks]
    items, teams = (np.concatenate(parts) for parts in zip(*mixed, strict=True))

    row, place = np.nonzero(items != EMPTY)
    ids = evaluation.metadata.ids.take(users[row])
    columns = {
        **dict(zip(ids.column_names, ids.columns, strict=True)),
        "item": configured.study.items.text.take(items[row, place]),
        "rank": place + 1,
        "team": pa.array([*pair, NO_TEAM]).take(teams[row, place]),
    }
    findings = [
        *input_findings(evaluation, pair, LIST_FAULTS),
        *_faults(configured, pair, users, lengths[:, users], teams),
    ]
    return Interleaved(pa.table(columns).to_pandas(), merge_findings(findings))


def _faults(
    configured: ConfiguredStudy, pair: tuple[str, str], users: np.ndarray, lengths: np.ndarray, teams: np.ndarray
) -> Iterator[Finding]:
    for name, length in zip(pair, lengths, strict=True):
        if len(lacking := users[length == 0]):
            action, effect = "They get the other system's list.", "Their clicks count for neither team."
            shown = examples(user=(configured.study.users, lacking))
            summary = "some users have no list"
            yield Finding("missing-lists", "warning", summary, len(lacking), "user", action, effect, shown, name)
    first, second = (teams == FIRST).sum(axis=1), (teams == SECOND).sum(axis=1)
    if is_lopsided(first - second, np.arange(len(users))):
        summary = f"the teams have unequal shares: {pair[0]} has {first.sum():,} slots and {pair[1]} {second.sum():,}"
        effect = "Even random clicks would favour the larger one. Team-draft lists avoid this."
        yield Finding("unequal-teams", "warning", summary, effect=effect)
