"""Groups of users, and how each is served."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metrics.analysis.comparing import Comparison, compare_within, subset
from metrics.analysis.user_scores import per_user_outcomes, per_user_values
from metrics.analysis.wording import percent
from metrics.engine.evaluation import Evaluation
from metrics.engine.metadata import StudyMetadata
from metrics.errors import InputError, Unavailable
from metrics.inputs.limits import MAX_SEGMENT_COLUMNS
from metrics.kernels.arrays import Array
from metrics.lacks import Lack, lack_of
from metrics.measures.averaging import Over
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.stats.significance import TestConfig, interval
from metrics.study.attributes import Labels
from metrics.suggest import suggest

T = TypeVar("T")
HISTORY, TASTE, RELEVANT = "History length", "Taste for popular items", "Items liked"
BLANK = "(blank)"
BINS = 5
MOST_VALUES = 12
FEWEST_USERS = 20  # a smaller group is shown, but neither searched nor named best or worst


@dataclass(frozen=True)
class Segment:
    grouping: str
    group: str

    def __str__(self) -> str:
        return f"{self.grouping}: {self.group}"


def groupings(metadata: StudyMetadata) -> list[str]:
    return metadata.memo.get("groupings", lambda: _groupings(metadata))


def _groupings(metadata: StudyMetadata) -> list[str]:
    built_in = {HISTORY: "history", TASTE: "taste", RELEVANT: "relevant"}
    names = [name for name, column in built_in.items() if column in metadata.users.column_names]
    own = [name for name, column in metadata.user_columns.items() if not _is_personal(column)]
    return list(dict.fromkeys([*names[:2], *own, *names[2:]]))


def _is_personal(column: pa.Array) -> bool:
    """Whether most values are unique to one user, as names are. Grouping by such a column would expose users."""
    if not pa.types.is_string(column.type):
        return False
    return pc.count_distinct(column).as_py() > max(MOST_VALUES, (len(column) - column.null_count) / 2)


def groups(metadata: StudyMetadata, grouping: str, most: int | None = MOST_VALUES) -> dict[str, Array]:
    """Flag the users of each group that has any of the audience. Past the `most` commonest values, the rest are one."""
    return metadata.memo.get(("groups", grouping, most), lambda: _groups(metadata, grouping, most))


def _groups(metadata: StudyMetadata, grouping: str, most: int | None) -> dict[str, Array]:
    audience = metadata.users["audience"].to_numpy()
    if grouping in metadata.user_columns:
        column = metadata.user_columns[grouping]
        if pa.types.is_floating(column.type):
            found = _ranges(column.to_numpy(zero_copy_only=False), audience, "{:.6g}".format)
        else:
            found = _values(Labels.of(column), audience, most)
    elif grouping == TASTE:
        found = _ranges(metadata.users["taste"].to_numpy(), audience, percent)
        del found[BLANK]  # those with no history are a group of HISTORY
    else:
        counts = metadata.users["history" if grouping == HISTORY else "relevant"].to_numpy().astype(float)
        found = {"none": counts == 0} | _ranges(counts, audience & (counts > 0), "{:,.0f}".format)
    return {name: flags & audience for name, flags in found.items() if (flags & audience).any()}


def _ranges(values: Array, among: Array, write: Callable[[float], str]) -> dict[str, Array]:
    """Bins of about equal size that keep equal values together; with few values, one for each."""
    present = values[among & ~np.isnan(values)]
    tops = np.unique(present)
    if len(tops) > BINS + 2:
        tops = np.unique(np.quantile(present, np.arange(1, BINS + 1) / BINS, method="inverted_cdf"))
    place, found = np.searchsorted(tops, values), dict[str, Array]()
    for at, top in enumerate(tops):
        flags = among & (place == at)
        low, high = write(values[flags].min()), write(top)
        name = high if low == high else f"{low} to {high}"
        found[name] = found.get(name, False) | flags
    return found | {BLANK: np.isnan(values)}


def _values(labels: Labels, audience: Array, most: int | None) -> dict[str, Array]:
    sets = labels.sets
    sizes = np.bincount(sets.item[audience[sets.owner]], minlength=len(labels.names))
    common = np.sort(np.argsort(-sizes, kind="stable")[:most])

    def having(rows: Array) -> Array:
        flags = np.zeros(len(sets), bool)
        flags[sets.owner.compress(rows)] = True
        return flags

    found = {labels.names[code]: having(sets.item == code) for code in common}
    return found | {"(other)": having(~np.isin(sets.item, common)), BLANK: sets.lengths == 0}


def all_segments(evaluation: Evaluation, named: str = "") -> dict[Segment, Array]:
    """Those of a wide users table come from its first columns, and from the column of the segment that is `named`."""
    metadata = evaluation.metadata
    later = set(list(metadata.user_columns)[MAX_SEGMENT_COLUMNS:])
    used = [by for by in groupings(metadata) if by not in later or named.startswith(f"{by}: ")]

    def compute() -> dict[Segment, Array]:
        split = {grouping: groups(metadata, grouping) for grouping in used}
        return {Segment(by, name): flags for by in split if len(split[by]) > 1 for name, flags in split[by].items()}

    return evaluation.memo.get(("segments", *used), compute)


def by_segment(evaluation: Evaluation, spec: Spec, systems: Sequence[str], grouping: str, alpha: float) -> pd.DataFrame:
    """Each system's score in each group, with the columns group, system, value, low, high and users."""
    outcomes, rows = per_user_outcomes(evaluation, spec, systems), []
    for group, flags in groups(evaluation.metadata, grouping).items():
        for system, outcome in outcomes.items():
            part = subset(outcome, flags)
            if (value := part.score("").value) is not None:
                rows.append((group, system, value, *interval(part, alpha), int((~np.isnan(part.per_user)).sum())))
    if not rows:
        raise Unavailable("no user of these groups has a value")
    return pd.DataFrame(rows, columns=["group", "system", "value", "low", "high", "users"])


def service_gaps(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """From `by_segment`, per system: its best- and worst-served groups, their values, and the gap between them."""
    rows = []
    for system, own in table[table["users"] >= FEWEST_USERS].groupby("system", sort=False):
        ranked = own.sort_values("value", ascending=spec.sign < 0, kind="stable")
        best, worst = ranked.iloc[0], ranked.iloc[-1]
        if len(ranked) > 1:
            gap = abs(best["value"] - worst["value"])
            rows.append((system, best["group"], best["value"], worst["group"], worst["value"], gap))
    return pd.DataFrame(rows, columns=["system", "best", "best_value", "worst", "worst_value", "gap"])


def _in_groups(
    evaluation: Evaluation, spec: Spec, pairs: Mapping[T, tuple[str, str, Array]], test_config: TestConfig
) -> dict[T, Comparison]:
    """Test each (system, baseline, group) that has enough users. A search over groups is always corrected."""
    names = list(dict.fromkeys(name for pair in pairs.values() for name in pair[:2]))
    counted = {name: ~np.isnan(own) for name, own in per_user_values(evaluation, spec, names, every=True).items()}
    join = np.logical_or if spec.over is Over.EVENTS else np.logical_and
    large = {
        key: (a, b, flags)
        for key, (a, b, flags) in pairs.items()
        if np.count_nonzero(join(counted[a], counted[b]) & flags) >= FEWEST_USERS
    }
    strict = replace(test_config, test="t", correction="bh" if test_config.correction == "bh" else "holm")
    found = zip(large, compare_within(evaluation, spec, list(large.values()), strict), strict=True)
    return {key: one for key, one in found if one.standing != "untested"}


def challengers(
    evaluation: Evaluation, spec: Spec, table: pd.DataFrame, grouping: str, leader: str, test_config: TestConfig
) -> dict[str, Comparison]:
    """For each large group of `by_segment`'s table, the best other system there, tested against the leader."""
    others = table[table["system"] != leader].sort_values("value", ascending=spec.sign < 0, kind="stable")
    best = others.drop_duplicates("group").set_index("group")["system"]
    flags = groups(evaluation.metadata, grouping)
    pairs = {group: (best[group], leader, flags[group]) for group in flags if group in best}
    return _in_groups(evaluation, spec, pairs, test_config) if pairs else {}


def search(
    evaluation: Evaluation, spec: Spec, system: str, baseline: str, test_config: TestConfig
) -> dict[Segment, Comparison]:
    """The system against the baseline in every segment, worst first, corrected for the number of segments."""
    pairs = {segment: (system, baseline, flags) for segment, flags in all_segments(evaluation).items()}
    if not pairs or not (found := _in_groups(evaluation, spec, pairs, test_config)):
        grouped = bool(groupings(evaluation.metadata))
        raise Unavailable(Lack(f"no group has {FEWEST_USERS} users or more") if grouped else lack_of("user groups"))
    return dict(sorted(found.items(), key=lambda pair: pair[1].difference.estimate * (spec.sign or 1)))


def only_segment(evaluation: Evaluation, name: str) -> Evaluation:
    """The evaluation for the users of the segment with this name."""
    segments = {str(segment): flags for segment, flags in all_segments(evaluation, name).items()}
    if name not in segments:
        hint = suggest(name, segments) if segments else "Segments need a history or a users table."
        raise InputError(
            argument("segment") + f" names '{name}', and there is no such group under these settings. {hint}"
        )
    return evaluation.raw.within(segments[name], name)
