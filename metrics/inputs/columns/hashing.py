"""Dictionary codes for long columns of text. Each shortcut hashes integers, several times cheaper than strings."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs.raw_table import Column, flags, whole

GROUPING_SAMPLE = 2000
TABLE_SAMPLE = 300_000
LARGE = 100_000
BLOCK = 2**16  # rows whose temporaries stay in the processor's cache
WORD = 8
MOST_WORDS = 2  # past this, Arrow's own hashing is as fast
MASKS = np.array([2 ** (8 * length) - 1 for length in range(WORD + 1)], np.uint64)
MIX = np.uint64(0x9E3779B97F4A7C15)


def encode_text(column: Column) -> pa.DictionaryArray:
    """Strings as a dictionary. Trailing NULs, which are padding anyway, may not tell two values apart."""
    if len(column) < LARGE:
        return whole(column.dictionary_encode())
    head = column.slice(0, GROUPING_SAMPLE)
    if not column.null_count and flags(pc.equal(head[1:], head[:-1])).mean() > 0.75:
        return _encode_runs(column)
    middle = len(column) // 2
    with ThreadPoolExecutor(2) as pool:  # joining the halves merges their dictionaries
        return pa.chunked_array(list(pool.map(_encode_half, (column[:middle], column[middle:])))).combine_chunks()


def _encode_half(column: Column) -> pa.DictionaryArray:
    coded = None if column.null_count else _encode_short(column)
    return whole(column.dictionary_encode()) if coded is None else coded


def factorize(keys: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Each uint64 key's code, and for each code a row that has it.

    A sample's keys go into a table with one key a slot, which is small enough for the cache and answers most rows.
    Arrow's larger and slower table takes the keys that are left.
    """
    step = max(1, len(keys) // TABLE_SAMPLE) | 1
    known, rows = _factorize_plainly(keys[::step])[1:]
    bits = (4 * len(known)).bit_length()
    shift, table = np.uint64(64 - bits), np.zeros(2**bits, np.int32)
    slots, first = np.unique(known * MIX >> shift, return_index=True)
    known, rows = known[first], rows[first] * step
    table[slots] = np.arange(len(slots))
    codes, missed = np.empty(len(keys), np.int32), []
    for start in range(0, len(keys), BLOCK):
        block = keys[start : start + BLOCK]
        found = table.take((block * MIX >> shift).view(np.int64), out=codes[start : start + BLOCK], mode="wrap")
        missed.append(start + np.flatnonzero(known.take(found, mode="wrap") != block))
    left = np.concatenate(missed)
    later, _, more = _factorize_plainly(keys[left])
    codes[left] = later + len(known)
    return pa.array(codes), np.concatenate([rows, left[more]])


def _factorize_plainly(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The codes, the distinct keys, and a row for each."""
    coded = pa.array(keys).dictionary_encode()
    codes, rows = coded.indices.to_numpy(), np.empty(len(coded.dictionary), np.int64)
    rows[codes] = np.arange(len(codes))
    return codes, coded.dictionary.to_numpy(), rows


def _encode_runs(column: Column) -> pa.DictionaryArray:
    """Hash only the first row of each run of equal values."""
    changes = np.concatenate([[True], flags(pc.not_equal(column[1:], column[:-1]))])
    heads = whole(column.filter(pa.array(changes))).dictionary_encode()
    lengths = np.diff(np.flatnonzero(changes), append=len(column))
    return pa.DictionaryArray.from_arrays(np.repeat(heads.indices.to_numpy(), lengths), heads.dictionary, safe=False)


def _encode_short(column: Column) -> pa.DictionaryArray | None:
    """Hash short strings as the integers that their bytes spell. None if they are long, or two of them collide."""
    count = max(1, -(-pc.max(pc.binary_length(column)).as_py() // WORD))
    if count > MOST_WORDS:
        return None
    words, done = np.empty((count, len(column)), np.uint64), 0
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        for start in range(0, len(chunk), BLOCK):
            block = chunk.slice(start, BLOCK)
            _spell(block, words[:, done : done + len(block)])
            done += len(block)
    keys = words[0]
    for word in words[1:]:
        keys *= MIX
        keys += word
    codes, rows = factorize(keys)
    # MIX is odd, so rows that agree in the key and in the later words agree in the first word too.
    if any((word[rows][codes.to_numpy()] != word).any() for word in words[1:]):
        return None
    return pa.DictionaryArray.from_arrays(codes, whole(column.take(rows)), safe=False)


def _spell(block: pa.Array, words: np.ndarray) -> None:
    """Write each string's bytes into its column of `words`, filled out with zeros."""
    _, ends, data = block.buffers()
    width = np.int64 if pa.types.is_large_string(block.type) else np.int32
    offsets = np.frombuffer(ends, width, block.offset + len(block) + 1)[block.offset :].astype(np.intp)
    text = memoryview(data or b"")[offsets[0] : offsets[-1]].tobytes() + bytes(WORD * len(words))
    at_every_byte = np.ndarray(len(text) - WORD + 1, "<u8", text, strides=(1,))
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    for at, word in enumerate(words):
        masks = MASKS.take(lengths - at * WORD, mode="clip")
        np.bitwise_and(at_every_byte[at * WORD :][starts], masks, out=word)
