"""Facts: what is known of each user apart from their scores."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.analysis.wording import formatter, percent
from metrics.engine.metadata import StudyMetadata
from metrics.inputs.limits import MAX_SEGMENT_COLUMNS
from metrics.kernels.arrays import Array
from metrics.kernels.memo import lazy
from metrics.study.attributes import Labels

HISTORY, TASTE, RELEVANT = "History length", "Taste for popular items", "Items liked"
# By its name, the column of `metadata.users` or the habit that holds a built-in fact.
BUILT_IN = {
    HISTORY: "history",
    TASTE: "taste",
    "Days since last active": "idle_days",
    "Commonest category": "commonest_category",
    RELEVANT: "relevant",
}
BLANK, OTHER = "(blank)", "(other)"
BINS = 5
MOST_VALUES = 12


@dataclass(frozen=True, eq=False)
class Fact:
    """A value for each user, such as their age or the length of their history."""

    name: str
    column: pa.Array
    built_in: bool = False

    @property
    def numeric(self) -> bool:
        return pa.types.is_floating(self.column.type) or pa.types.is_integer(self.column.type)

    @lazy
    def numbers(self) -> Array:
        """The values of a numeric fact, with NaN for a blank."""
        return self.column.to_numpy(zero_copy_only=False).astype(float, copy=False)

    @lazy
    def labels(self) -> Labels:
        return Labels.of(self.column)

    def write(self, value: float) -> str:
        """Write one of its numbers as the name of a group has it."""
        if self.built_in:
            return percent(value) if self.name == TASTE else f"{value:,.0f}"
        return f"{value:.6g}"

    def write_mean(self, value: float) -> str:
        """Write a mean of its numbers, or the share of users who have one of its labels."""
        return formatter([value])(value) if self.numeric and self.name != TASTE else percent(value)

    def groups(self, among: Array, most: int | None = MOST_VALUES) -> dict[str, Array]:
        """Split the flagged rows into groups, and flag the rows of each that has any.

        Numbers make about five ranges of equal size. Past the `most` commonest labels, the rest are one group.
        """
        if not self.numeric:
            found = self._by_label(among, most)
        elif self.built_in and self.name in (HISTORY, RELEVANT):
            found = {"none": self.numbers == 0} | self._by_range(among & (self.numbers > 0))
        else:
            found = self._by_range(among)
        if self.built_in:
            del found[BLANK]  # those with no history are a group of HISTORY
        return {name: flags & among for name, flags in found.items() if (flags & among).any()}

    def _by_range(self, among: Array) -> dict[str, Array]:
        """Make bins of about equal size that keep equal values together; with few values, one for each."""
        values = self.numbers
        present = values[among & ~np.isnan(values)]
        tops = np.unique(present)
        if len(tops) > BINS + 2:
            tops = np.unique(np.quantile(present, np.arange(1, BINS + 1) / BINS, method="inverted_cdf"))
        place, found = np.searchsorted(tops, values), dict[str, Array]()
        for at, top in enumerate(tops):
            flags = among & (place == at)
            low, high = self.write(values[flags].min()), self.write(top)
            name = high if low == high else f"{low} to {high}"
            found[name] = found.get(name, False) | flags
        return found | {BLANK: np.isnan(values)}

    def _by_label(self, among: Array, most: int | None) -> dict[str, Array]:
        sets, names = self.labels.sets, self.labels.names
        sizes = np.bincount(sets.item[among[sets.owner]], minlength=len(names))
        common = np.sort(np.argsort(-sizes, kind="stable")[:most])

        def having(rows: Array) -> Array:
            flags = np.zeros(len(sets), bool)
            flags[sets.owner.compress(rows)] = True
            return flags

        found = {names[code]: having(sets.item == code) for code in common}
        return found | {OTHER: having(~np.isin(sets.item, common)), BLANK: sets.lengths == 0}


def fact_names(metadata: StudyMetadata) -> list[str]:
    """Name the facts that the inputs allow. A column of the users table takes the place of a built-in namesake."""
    held = {*metadata.users.column_names, *metadata.habits}
    names = [name for name, column in BUILT_IN.items() if column in held]
    first = [name for name in names if name in (HISTORY, TASTE)]
    return list(dict.fromkeys([*first, *metadata.user_columns, *names]))


def fact_named(metadata: StudyMetadata, name: str) -> Fact | None:
    """Find a fact by its name, in any letter case unless one matches exactly."""
    names = fact_names(metadata)
    found = name if name in names else next((own for own in names if own.lower() == name.lower()), None)
    return None if found is None else fact_of(metadata, found)


def fact_of(metadata: StudyMetadata, name: str) -> Fact:
    """Get one of `fact_names`."""

    def read() -> Fact:
        if name in metadata.user_columns:
            return Fact(name, metadata.user_columns[name])
        key = BUILT_IN[name]
        return Fact(
            name, metadata.habits[key](None) if key in metadata.habits else metadata.users[key].combine_chunks(), True
        )

    return metadata.memo.get(("fact", name), read)


def sampled_fact(metadata: StudyMetadata, name: str, rows: Array) -> Fact:
    """Get one of `fact_names` for some rows. A habit is worked out for those alone."""
    if name not in metadata.user_columns and BUILT_IN[name] in metadata.habits:
        return Fact(name, metadata.habits[BUILT_IN[name]](rows), built_in=True)
    return replace(whole := fact_of(metadata, name), column=whole.column.take(rows))


def groupings(metadata: StudyMetadata) -> list[str]:
    """Name the facts by which users can be grouped: all but those that are mostly unique, as names are."""

    def is_personal(name: str) -> bool:
        if (column := metadata.user_columns.get(name)) is None or not pa.types.is_string(column.type):
            return False
        users, *_ = metadata.size_of(column.is_valid().to_numpy(zero_copy_only=False))
        return pc.count_distinct(column).as_py() > max(MOST_VALUES, users / 2)

    return metadata.memo.get("groupings", lambda: [name for name in fact_names(metadata) if not is_personal(name)])


def leading_groupings(metadata: StudyMetadata) -> list[str]:
    """Name the groupings that are looked at unasked. Of a wide users table, those are its first columns."""
    later = set(list(metadata.user_columns)[MAX_SEGMENT_COLUMNS:])
    return [name for name in groupings(metadata) if name not in later]


def groups(metadata: StudyMetadata, grouping: str, most: int | None = MOST_VALUES) -> dict[str, Array]:
    """Split the audience into groups by one fact, as `Fact.groups` does."""
    return metadata.memo.get(
        ("groups", grouping, most), lambda: fact_of(metadata, grouping).groups(metadata.audience, most)
    )
