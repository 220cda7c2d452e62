"""Lists written inside a cell: `31 52 9`, `[31, 52, 9]`, `['a', 'b']`, `[(31, 0.9)]`. Parsed, never evaluated."""

from __future__ import annotations

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from metrics.inputs import limits
from metrics.inputs.arrays import BadCell, Column, as_text, first_true, matches
from metrics.inputs.formats.python_values import from_values

BRACKETED = r"(?s)^((array|tensor|list|set|c|WrappedArray)\(.*\)|\[.*\]|\(.*\)|\{.*\})$"
TOKEN = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([\[\](){}:=])|([^\s,;\[\](){}'":=]++)""")
# NumPy's and PyTorch's wrappers say nothing of the data.
SCALAR_WRAPPER = r"\b(?:np|numpy)\.\w+\(([^()]*)\)"
LIST_WRAPPER = r"(?s)^(?:array|tensor|list)\((\[.*\])[^\]]*\)$"
NOTHING = ("None", "null", "nan", "NaN")


def split_cells(column: Column, separators: str = r"\s*[|;,]\s*") -> pa.Array:
    """Text cells as lists: of ids, of pairs or records, or as maps. With none of `separators`, spaces separate."""
    text = as_text(column)
    if matches(text, r"\(").any():
        for pattern in (SCALAR_WRAPPER, LIST_WRAPPER):
            text = pc.replace_substring_regex(text, pattern, r"\1")
        text = pc.replace_substring_regex(text, r"^(?:set|c|WrappedArray)\(", "(")
    if (cut := matches(text, r"^[\[({].*[\s,](\.\.\.|…)[\s,\])]")).any():
        raise BadCell(first_true(cut), "the list was shortened with '...' when it was printed. Save it with .tolist().")
    if (unclosed := matches(text, r"^\[[^\]]*$")).any():
        raise BadCell(first_true(unclosed), "the list has no closing bracket. Put quotation marks around the cell.")
    if matches(text, r"""(?s)^[\[({].*['"\[({]|^\{.*:""").any():
        return from_values([_parse(cell, row) for row, cell in enumerate(text.to_pylist())])
    text = as_text(pc.replace_substring_regex(text, r"(?s)^[\[({](.*)[\])}]$", r"\1"))
    if matches(text, separators).any():
        lists = pc.split_pattern_regex(text, separators)
    else:
        lists = pc.utf8_split_whitespace(text)
    entries = lists.flatten()
    if len(entries) and matches(entries[:100], r"^[^:]+:-?[0-9]*\.[0-9]").any():  # 31:0.9 52:0.75
        pairs = pc.extract_regex(entries, r"^(?P<item>[^:]+):(?P<score>[^:]+)$")
        if not pairs.null_count:
            return pa.ListArray.from_arrays(lists.offsets, pairs)
    return lists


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
