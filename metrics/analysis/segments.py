"""Groups of users, and how each is served."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metrics.analysis.comparing import Comparison
from metrics.analysis.user_scores import per_user_outcomes
from metrics.analysis.wording import percent
from metrics.engine.evaluation import Evaluation
from metrics.engine.metadata import StudyMetadata
from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.lacks import Lack
from metrics.measures.outcomes import Mean, Ratio
from metrics.measures.spec import Spec
from metrics.stats.significance import TestConfig, adjust, interval, measure_differences
from metrics.study.attributes import Labels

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
    built_in = {HISTORY: "history", TASTE: "taste", RELEVANT: "relevant"}
    names = [name for name, column in built_in.items() if column in metadata.users.column_names]
    own = [name for name, column in metadata.user_columns.items() if not _is_personal(column)]
    return list(dict.fromkeys([*names[:2], *own, *names[2:]]))


def _is_personal(column: pa.Array) -> bool:
    """Whether text is mostly one user's own, as names and addresses are. Groups of it would expose users."""
    if not pa.types.is_string(column.type):
        return False
    return pc.count_distinct(column).as_py() > max(MOST_VALUES, (len(column) - column.null_count) / 2)


def groups(metadata: StudyMetadata, grouping: str) -> dict[str, Array]:
    """A flag per user for each group that has any of the audience, in the order in which to show them."""
    audience = metadata.users["audience"].to_numpy()
    if grouping in metadata.user_columns:
        column = metadata.user_columns[grouping]
        if pa.types.is_floating(column.type):
            found = _ranges(column.to_numpy(zero_copy_only=False), audience, "{:.6g}".format)
        else:
            found = _values(Labels.of(column), audience)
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


def _values(labels: Labels, audience: Array) -> dict[str, Array]:
    sets = labels.sets
    sizes = np.bincount(sets.item[audience[sets.owner]], minlength=len(labels.names))
    common = np.sort(np.argsort(-sizes, kind="stable")[:MOST_VALUES])
    found = {labels.names[code]: sets.sum(sets.item == code) > 0 for code in common}
    return found | {"(other)": sets.sum(~np.isin(sets.item, common)) > 0, BLANK: sets.lengths == 0}


def all_segments(evaluation: Evaluation) -> dict[Segment, Array]:
    def compute() -> dict[Segment, Array]:
        split = {grouping: groups(evaluation.metadata, grouping) for grouping in groupings(evaluation.metadata)}
        return {Segment(by, name): flags for by in split if len(split[by]) > 1 for name, flags in split[by].items()}

    return evaluation.memo.get("segments", compute)


def _within(outcome: Mean | Ratio, flags: Array) -> Mean | Ratio:
    if isinstance(outcome, Mean):
        return Mean(outcome.per_user[flags])
    rows = None if outcome.rows is None else outcome.rows[flags]
    return replace(outcome, numerator=outcome.numerator[flags], denominator=outcome.denominator[flags], rows=rows)


def by_segment(evaluation: Evaluation, spec: Spec, systems: Sequence[str], grouping: str, alpha: float) -> pd.DataFrame:
    """group, system, value, low, high, users."""
    outcomes, rows = per_user_outcomes(evaluation, spec, systems), []
    for group, flags in groups(evaluation.metadata, grouping).items():
        for system, outcome in outcomes.items():
            part = _within(outcome, flags)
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


def leaders(table: pd.DataFrame, spec: Spec) -> tuple[str, dict[str, list[str]]]:
    """From `by_segment`: the system that leads most users' groups, and the groups that each other clearly leads."""
    large = table[table["users"] >= FEWEST_USERS].sort_values("value", ascending=spec.sign < 0, kind="stable")
    first = large.drop_duplicates("group")
    usual = str(first.groupby("system")["users"].sum().idxmax())
    both = first.merge(large[large["system"] == usual], on="group", suffixes=("", "_usual"))
    apart = both[(both["low"] > both["high_usual"]) | (both["high"] < both["low_usual"])]
    return usual, {str(system): list(own["group"]) for system, own in apart.groupby("system")}


def search(
    evaluation: Evaluation, spec: Spec, system: str, baseline: str, test_config: TestConfig
) -> dict[Segment, Comparison]:
    """The system against the baseline in every segment, worst first, corrected for the number of segments."""
    outcomes = per_user_outcomes(evaluation, spec, [system, baseline], every=True)
    segments = all_segments(evaluation)
    pairs = [(spec, _within(outcomes[system], f), _within(outcomes[baseline], f)) for f in segments.values()]
    gaps = zip(
        segments, measure_differences(pairs, replace(test_config, test="t"), evaluation.settings.seed), strict=True
    )
    tried = {segment: gap for segment, gap in gaps if (gap.users or 0) >= FEWEST_USERS and not np.isnan(gap.p)}
    if not tried:
        raise Unavailable(Lack(f"needs groups of {FEWEST_USERS} users or more", ("user groups",)))
    adjusted = adjust([gap.p for gap in tried.values()], "bh" if test_config.correction == "bh" else "holm").tolist()
    found = {
        segment: Comparison(spec, system, baseline, gap, p, test_config.alpha)
        for (segment, gap), p in zip(tried.items(), adjusted, strict=True)
    }
    return dict(sorted(found.items(), key=lambda pair: pair[1].difference.estimate * (spec.sign or 1)))
