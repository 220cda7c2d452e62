"""Ids to integer codes, the same across all files of a study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from metrics.findings import EXAMPLES, Finding
from metrics.inputs.arrays import Column, contiguous
from metrics.kernels.arrays import BLOCK, Array, changes, find, offsets_of, sort_order, take
from metrics.kernels.memo import Memo, lazy
from metrics.kernels.threads import parallel


@dataclass(eq=False)
class IdColumn:
    """A column as its distinct ids and an index into them.

    Where equal ids stand together, as the users of a run do, `index` has one entry per stretch of `lengths` rows.
    """

    distinct: pa.Array
    index: Array
    lengths: Array | None = None

    @classmethod
    def of(cls, column: Column) -> IdColumn:
        values, lengths = _values(array := contiguous(column)), None
        if changes(values[:4096]).sum() * 4 <= min(len(values), 4096):
            starts = np.flatnonzero(changes(values))
            values, lengths = values[starts], np.diff(starts, append=len(values))
        if pa.types.is_dictionary(array.type):
            return cls(array.dictionary.cast(pa.string()), values, lengths)
        return cls(*_distinct_integers(values), lengths)

    def __len__(self) -> int:
        return len(self.index) if self.lengths is None else int(self.lengths.sum())

    @property
    def column(self) -> pa.Array:
        """The ids row by row, as the reader gave them."""
        coded = pa.DictionaryArray.from_arrays(self.rows(np.arange(len(self.distinct), dtype=np.int32)), self.distinct)
        return coded.dictionary_decode() if pa.types.is_integer(self.distinct.type) else coded

    def rows(self, codes: Array) -> Array:
        """A code per row, from a code per distinct id."""
        same = codes.dtype == self.index.dtype and np.array_equal(codes, np.arange(len(codes)))
        values = self.index if same else take(codes, self.index)
        return values if self.lengths is None else np.repeat(values, self.lengths)


def _values(array: pa.Array) -> Array:
    """Numbers that are equal where the ids are."""
    return (array.indices if pa.types.is_dictionary(array.type) else array).to_numpy(zero_copy_only=False)


def combined(columns: Mapping[str, Column]) -> IdColumn:
    """Several columns as one, whose distinct ids are records with a field for each."""
    table = pa.table(dict(columns)).unify_dictionaries()
    firsts = parallel(
        lambda batch: np.flatnonzero(changes(*map(_values, batch.columns))), batches := table.to_batches()
    )
    starts = np.concatenate([[], *map(np.add, firsts, offsets_of(np.array([*map(len, batches)], int)))]).astype(
        np.int64
    )
    stretches = pa.Table.from_batches(map(pa.RecordBatch.take, batches, firsts), table.schema)
    index = np.zeros(len(starts), np.int32)
    for array in (arrays := [contiguous(column) for column in stretches.columns]):
        values = _values(array)
        own, codes = _distinct_integers(values.view(np.int64) if values.dtype.kind == "f" else values)
        distinct, index = _distinct_integers(index.astype(np.int64) * len(own) + codes)
    some = np.zeros(len(distinct), np.int64)
    some[index] = np.arange(len(index))
    fields = [a.take(some).cast(pa.string()) if pa.types.is_dictionary(a.type) else a.take(some) for a in arrays]
    lengths = np.diff(starts, append=len(table)) if len(starts) < len(table) else None
    return IdColumn(pa.StructArray.from_arrays(fields, list(columns)), index, lengths)


def _distinct_integers(values: Array) -> tuple[pa.Array, Array]:
    if len(values) and values.min() >= 0 and (top := int(values.max())) < 4 * len(values) + (1 << 20):
        # A lookup table beats hashing where the ids are small.
        seen = np.zeros(top + 1, bool)
        parallel(lambda start: seen.__setitem__(values[start : start + BLOCK], True), range(0, len(values), BLOCK))
        index = values.astype(np.int32) if seen.all() else take(np.cumsum(seen, dtype=np.int32) - 1, values)
        return pa.array(np.flatnonzero(seen)), index
    if (values[1:] >= values[:-1]).all():
        return pa.array(values[new := changes(values)], pa.int64()), np.cumsum(new, dtype=np.int32) - 1
    encoded = pc.dictionary_encode(pa.array(values, pa.int64()))
    return encoded.dictionary, encoded.indices.to_numpy()


def union(arrays: Sequence[pa.Array]) -> pa.Array:
    """The ids of all arrays, each of which has no repeats: integers if all are, else text."""
    if arrays and pa.types.is_struct(arrays[0].type):
        alike = len({array.type for array in arrays}) == 1
        text = pa.struct([(name, pa.string()) for name in arrays[0].type.names])
        return distinct_records(pa.concat_arrays([a if alike else a.cast(text) for a in arrays]), text.names)
    if not all(pa.types.is_integer(array.type) for array in arrays):
        arrays = [array.cast(pa.string()) for array in arrays]
    arrays = [array for at, array in enumerate(arrays) if not at or not array.equals(arrays[0])]
    if len(arrays) == 1:
        return arrays[0]
    return pc.unique(pa.concat_arrays(arrays)) if arrays else pa.array([], pa.int64())


def distinct_ids(ids: pa.Array) -> pa.Array:
    """The ids without repeats."""
    return _distinct_integers(ids.to_numpy())[0] if pa.types.is_integer(ids.type) else pc.unique(ids)


def distinct_records(records: pa.StructArray, names: Sequence[str]) -> pa.StructArray:
    """The distinct combinations of some of the records' fields."""
    table = pa.table({name: records.field(name) for name in names})
    return table.group_by(names, use_threads=False).aggregate([]).to_struct_array().combine_chunks()


def _is_padded(ids: pa.Array) -> bool:
    return pa.types.is_string(ids.type) and bool(pc.any(pc.match_substring_regex(ids, r"^0\d+$")).as_py())


def _unpadded(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ids, r"^0+(\d+)$", r"\1")


@dataclass
class Vocabulary:
    """All the user ids, or all the item ids. An id's code is its place in sorted order."""

    ids: pa.Array
    # Ids as the files without leading zeros write them, and the ids that they stand for.
    short: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    padded: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))

    @classmethod
    def of(cls, role: str, files: Sequence[tuple[str, pa.Array]]) -> tuple[Vocabulary, list[Finding]]:
        """Build the vocabulary from each file's label and distinct ids."""
        draft, findings = _match_zeros(role, files)
        restored = [draft.restore(ids) for _, ids in files]
        if all(pa.types.is_integer(ids.type) for ids in restored):
            ids = union(restored)
            if not len(ids) or pc.min(ids).as_py() >= 0:
                return cls(ids.sort()), findings
        # One pass finds the distinct ids and every file's codes. Hashing is most of the work in a large catalogue.
        coded = pa.chunked_array([ids.cast(pa.string()) for ids in restored]).dictionary_encode().combine_chunks()
        order = pc.sort_indices(ids := coded.dictionary).to_numpy()
        # Shorter first, so that numbers written as text keep their order.
        order = order[sort_order(pc.binary_length(ids).to_numpy()[order])]
        vocabulary, place = cls(ids.take(order), draft.short, draft.padded), np.empty(len(ids), np.int32)
        place[order] = np.arange(len(ids))
        (codes := take(place, coded.indices.to_numpy())).flags.writeable = False
        for (_, own), start in zip(files, offsets_of(np.array([len(own) for _, own in files])), strict=False):
            vocabulary._looked_up.put(id(own), (own, codes[start : start + len(own)]))
        return vocabulary, findings

    def __len__(self) -> int:
        return len(self.ids)

    def matches_zeros_like(self, other: Vocabulary) -> bool:
        """Whether both restore the same leading zeros, and so agree on which ids are the same."""
        return bool(self.padded == other.padded)

    @lazy
    def text(self) -> pa.Array:
        return self.ids.cast(pa.string())

    @lazy
    def text_rank(self) -> Array:
        """Each id's place when sorted as text."""
        return pc.rank(self.text).to_numpy().astype(np.int64) - 1

    def hashes(self, seed: int) -> Array:
        """A random number for each id, which depends on nothing but its text and the seed."""
        return np.array([xxh3_64_intdigest(text, seed) for text in self.text.cast(pa.binary()).to_pylist()], np.uint64)

    def names(self, codes: Array | Sequence[int]) -> list[str]:
        return self.ids.take(pa.array(codes, pa.int64())).cast(pa.string()).to_pylist()

    def restore(self, ids: pa.Array) -> pa.Array:
        """Put back the leading zeros that a file lost."""
        if not len(self.short):
            return ids
        ids = ids.cast(pa.string())
        return pc.coalesce(self.padded.take(pc.index_in(ids, self.short)), ids)

    def codes(self, ids: pa.Array) -> Array:
        """The code of each id; -1 for an unknown one. Of records that name lists, it codes the users."""
        if pa.types.is_struct(ids.type):
            return self._look_up(ids.field("user"))
        # Coding and checking a file ask about the same array many times. Holding it keeps its `id` from reuse.
        return self._looked_up.get(id(ids), lambda: (ids, self._look_up(ids)))[1]

    @lazy
    def _looked_up(self) -> Memo[tuple[pa.Array, Array]]:
        return Memo()

    def _look_up(self, ids: pa.Array) -> Array:
        ids = self.restore(ids)
        if ids.equals(self.ids):
            codes = np.arange(len(ids), dtype=np.int32)
        elif pa.types.is_integer(ids.type) and pa.types.is_integer(self.ids.type):
            codes = find(self.ids.to_numpy(), ids.to_numpy()).astype(np.int32)
        elif 8 * len(ids) < len(self):
            codes = _few_among_many(ids.cast(pa.string()), self.text)
        else:
            codes = pc.index_in(ids.cast(pa.string()), self.text).fill_null(-1).to_numpy()
        codes.flags.writeable = False
        return codes

    def code(self, name: str) -> int:
        return int(self.codes(pa.array([name.strip()]))[0])

    def mask(self, *arrays: pa.Array) -> Array:
        """True for the codes of these ids."""
        present = np.zeros(len(self) + 1, bool)
        for ids in arrays:
            present[self.codes(ids)] = True
        return present[:-1]

    def between(self, first: int, last: int) -> Vocabulary:
        # A copy, or pickling the slice would carry every id along.
        return Vocabulary(pa.concat_arrays([self.ids[first:last]]))


def _few_among_many(few: pa.Array, many: pa.Array) -> Array:
    """`index_in(few, many)`, with the hash table built for the short side."""
    coded = few.dictionary_encode(null_encoding="encode")
    place = pc.index_in(many, coded.dictionary)
    codes = np.full(len(coded.dictionary), -1, np.int32)
    codes[place.drop_null().to_numpy()] = pc.indices_nonzero(place.is_valid()).to_numpy()
    return codes[coded.indices.to_numpy()]


def _match_zeros(role: str, files: Sequence[tuple[str, pa.Array]]) -> tuple[Vocabulary, list[Finding]]:
    """Match 83907 to 0083907 where some files have leading zeros, others have none, and no two ids would merge."""
    nothing = Vocabulary(pa.array([], pa.string()))
    has_zeros = [_is_padded(ids) for _, ids in files]
    if all(has_zeros) or not any(has_zeros):
        return nothing, []
    padded = union([ids for (_, ids), zeros in zip(files, has_zeros, strict=True) if zeros])
    short = _unpadded(padded)
    one_to_one = len(pc.unique(short)) == len(short)
    differs = pc.not_equal(short, padded)
    draft = Vocabulary(nothing.ids, short.filter(differs), padded.filter(differs))
    findings = []
    for (label, ids), zeros in zip(files, has_zeros, strict=True):
        text = ids.cast(pa.string())
        lost = text.filter(pc.and_not(pc.is_in(text, draft.short), pc.is_in(text, padded)))
        if zeros or not len(lost):
            continue
        pairs = zip(lost.sort()[:EXAMPLES].to_pylist(), draft.restore(lost.sort()[:EXAMPLES]).to_pylist(), strict=True)
        examples = tuple({role: here, "elsewhere": there} for here, there in pairs)
        summary = f"{role} ids lack the leading zeros that they have in another file"
        finding = Finding("ids-matched", "warning", summary, len(lost), "id", examples=examples, source=label)
        if one_to_one:
            findings.append(replace(finding, action="They map one to one and were matched."))
        else:
            action = "They were not matched, as the other file has ids that differ only in zeros."
            effect = "They count as different ids. Save this file again with its ids as text."
            findings.append(replace(finding, code="ids-ambiguous", level="serious", action=action, effect=effect))
    return draft if one_to_one else nothing, findings
