"""Lists written inside a cell: `31 52 9`, `[31, 52, 9]`, `['a', 'b']`, `[(31, 0.9)]`. Parsed, never evaluated."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs import limits
from metrics.inputs.arrays import SAMPLE, Column, as_text, grouped_lists, is_text, list_lengths, matches, sample_text
from metrics.inputs.columns.ids import SCALAR
from metrics.inputs.formats.python_values import from_values
from metrics.inputs.refusals import BadCell

BRACKETED = r"(?s)^((array|list|set|c|WrappedArray)\(.*\)|tensor\(\[.*\)|\[.*\]|\(.*\)|\{.*\})$"
TOKEN = re.compile(r"""[bu]?'((?:[^'\\]|\\.)*+)'|[bu]?"((?:[^"\\]|\\.)*+)"|([\[\](){}:=])|([^\s,;\[\](){}'":=]++)""")
LIST_WRAPPER = r"(?s)^(?:array|tensor|list)\((\[.*\])[^\]]*\)$"
NUMBER_LIST = r"^[-+0-9.eE]+([\s;|]+|, ?)[-+0-9.eE]+([\s,;|]|$)"
NOTHING = ("None", "null", "nan", "NaN")


def is_bracketed(column: Column) -> bool:
    """Whether a column's cells are lists in brackets. One word in braces is more likely a GUID."""
    sample = sample_text(_without_pad_brackets(column[:SAMPLE])) if is_text(column.type) else []
    return bool(len(sample) and matches(sample, BRACKETED).mean() > 0.5 and matches(sample, r"[\s,:]|^\[").any())


def is_number_list(column: Column) -> bool:
    """Whether a column's cells hold several numbers each, with no brackets."""
    return is_text(column.type) and bool(matches(sample_text(column), NUMBER_LIST).any())


def holds_titles(column: Column) -> bool:
    """Whether most cells hold a capitalised word, as titles do. Their spaces then separate no ids."""
    sample = sample_text(column)
    return bool(len(sample) and matches(sample, r"(^|\s)\p{Lu}\p{Ll}+(\s|$)").mean() > 0.5)


def _without_pad_brackets(column: Column) -> pa.Array:
    return pc.replace_substring(as_text(column), "[PAD]", "<pad>")  # a padding id, and no list


def split_cells(column: Column, separators: str = r"\s*[|;,]\s*", spaces: bool = True) -> pa.Array:
    """Text cells as lists: of ids, of pairs or records, or as maps. With none of `separators`, `spaces` separate."""
    text = _without_pad_brackets(column)
    if matches(text, r"\(").any():
        for pattern in (SCALAR, LIST_WRAPPER):
            text = pc.replace_substring_regex(text, pattern, r"\1")
        text = pc.replace_substring_regex(text, r"^(?:set|c|WrappedArray)\(", "(")
    if (cut := matches(text, r"^[\[({].*[\s,](\.\.\.|…)[\s,\])]")).any():
        raise BadCell(cut.argmax(), "the list was shortened with '...' when it was printed. Save it with .tolist().")
    if (unclosed := matches(text, r"^\[[^\]]*$")).any():
        raise BadCell(unclosed.argmax(), "the list has no closing bracket. Put quotation marks around the cell.")
    if matches(text, r"""(?s)^[\[({].*['"\[({]|^\{.*:""").any():
        return from_values([_parse(cell, row) for row, cell in enumerate(text.to_pylist())])
    text = as_text(pc.replace_substring_regex(text, r"(?s)^[\[({](.*)[\])}]$", r"\1"))
    if not spaces or matches(text, separators).any():
        return pc.split_pattern_regex(text, separators)
    return pc.utf8_split_whitespace(text)


def split_scores(lists: pa.Array) -> pa.Array:
    """Lists of `31:0.9` as lists of items with scores. Ids such as `movie:31` repeat their prefix, and stay whole."""
    pair = r"^\s*(?P<item>[^:]+):\s*(?P<score>-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*$"
    if not is_text(lists.type.value_type) or not matches(lists.flatten()[:1], ":").any():
        return lists
    pairs, top = pc.extract_regex(lists.flatten(), pair), lists[:SAMPLE].drop_null()
    prefixes = [[str(entry).split(":")[0] for entry in cell] for cell in top.to_pylist() if len(cell) > 1]
    scored = matches(top.flatten(), r":.*\.").any() or (prefixes and all(len(set(p)) == len(p) for p in prefixes))
    if pairs.null_count or not scored:
        return lists
    return grouped_lists(np.repeat(np.arange(len(lists)), list_lengths(lists)), pairs, len(lists))


def _parse(cell: str | None, row: int) -> Any:
    """Nested lists and dictionaries of strings."""
    stack: list[list[Any]] = [[]]
    keyed = [False]
    for single, double, mark, word in TOKEN.findall(cell or ""):
        if not mark:
            value = None if word in NOTHING else word or re.sub(r"\\(['\"\\])", r"\1", single or double)
            stack[-1].append(value)
        elif mark in ":=":
            keyed[-1] = True
        elif mark in "[({":
            if stack[-1][-1:] == ["Row"]:  # Spark's Row(item=31, score=0.9)
                stack[-1].pop()
            stack.append([])
            keyed.append(False)
            if len(stack) > limits.MAX_NESTING:
                raise RecursionError
        elif len(stack) > 1:
            done = stack.pop()
            if keyed.pop():
                if len(done) % 2 or not all(isinstance(key, str) for key in done[::2]):
                    raise BadCell(row, "the keys and values of the list do not pair up. Write it as JSON.")
                stack[-1].append(dict(zip(done[::2], done[1::2], strict=True)))
            else:
                stack[-1].append(done)
    if len(stack) > 1:
        raise BadCell(row, "the list has no closing bracket. Put quotation marks around the cell.")
    top = stack[0]
    return top[0] if len(top) == 1 and isinstance(top[0], list | dict) else top
