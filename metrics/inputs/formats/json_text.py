"""JSON documents and JSON lines, also as Python prints them."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding
from metrics.inputs.columns.headers import is_known
from metrics.inputs.formats.python_values import parse_values
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.table import Entry

LOOSE = r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|```[^\n]*|,(?=\s*[\]}])'
GAP = re.compile(r"[\s,\x00\x1a]*")


def looks_like_json(data: bytes) -> bool:
    """Whether text opens as JSON does, and not as a table whose first cell has a bracket."""
    head = re.sub(rb"(?m)^\s*(//|```).*$", b"", data[:4096]).lstrip()
    return bool(re.match(rb"""\{\s*(["'}]|[0-9]+:|$)|\[\s*([\[{("'\]]|-?[0-9.]+\s*(,|\]\s*$)|$)""", head))


def parse_json(data: bytes, name: str, entry: Entry | None) -> ParsedTable:
    """The cells of one JSON document, or of one value after another."""
    text = data.decode()
    values, starts, repeats = _decode(text, name)
    if not values:
        raise InputError(f"{name}: is empty. Check the export that wrote it.")

    def line(row: int) -> str:
        return f"line {text.count(chr(10), 0, starts[row]) + 1}"

    if all(isinstance(value, dict) and isinstance(value.get("input"), dict) for value in values):
        parsed = _personalize(values, name, entry, line)
    elif len(values) == 1:
        parsed = replace(parse_values(values[0], name, entry, "JSON"), place=lambda row: f"entry {row + 1}")
    else:
        if all(isinstance(value, dict) and len(value) == 1 and not is_known(str(*value)) for value in values):
            values = [{"user": user, "items": items} for value in values for user, items in value.items()]
        parsed = replace(parse_values(values, name, entry, "JSON lines"), place=line)
    if not repeats:
        return parsed
    summary, examples = "some keys appear twice in one JSON object", tuple({"key": key} for key in repeats[:EXAMPLES])
    action, effect = "The last of each was kept.", "What the earlier ones held counts towards no score."
    return parsed.noting(Finding("duplicate-rows", "warning", summary, len(repeats), "key", action, effect, examples))


def _decode(text: str, name: str) -> tuple[list[Any], list[int], list[str]]:
    """Strict JSON, or else Python's literals, or else JSON with comments, code fences and trailing commas."""
    with suppress(ValueError):
        return _decode_strictly(text)
    for pattern in (r"\S.*", r"(?s)\S.*"):  # a value on each line, or one in all
        with suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings(action="ignore"):
            found = list(re.finditer(pattern, text))
            values = [ast.literal_eval(piece[0]) for piece in found]
            if all(isinstance(value, dict | list) for value in values):
                return values, [piece.start() for piece in found], []
    try:  # spaces take their place, so that errors are still reported where they are
        return _decode_strictly(re.sub(LOOSE, lambda found: found[1] or " " * len(found[0]), text))
    except ValueError as error:
        raise InputError(
            f"{name}: is not valid JSON ({error}). If it is cut short, copy it again; from Python, use json.dump."
        ) from None


def _decode_strictly(text: str) -> tuple[list[Any], list[int], list[str]]:
    """The top-level values, where each starts, and the keys that were repeated."""
    values, starts = [], []
    repeats: list[str] = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            repeats.extend((Counter(key for key, _ in pairs) - Counter(record.keys())).elements())
        return record

    decode = json.JSONDecoder(object_pairs_hook=build, strict=False).raw_decode
    at = 0
    while (gap := GAP.match(text, at)) and gap.end() < len(text):
        starts.append(gap.end())
        value, at = decode(text, gap.end())
        if not isinstance(value, dict | list):
            raise json.JSONDecodeError("Expecting an object or an array", text, gap.end())
        values.append(value)
    return values, starts, repeats


def _personalize(values: list[Any], name: str, entry: Entry | None, line: Callable[[int], str]) -> ParsedTable:
    """Amazon Personalize repeats each request, whose items are not the list, and may give an error for it."""
    for value in values:
        if (request := value["input"]).keys() & {"userId", "itemId"}:
            value["input"] = {"userId": request["userId"]} if "userId" in request else {"seed item": request["itemId"]}
    parsed = replace(parse_values(values, name, entry, "Amazon Personalize"), place=line)
    if not (failed := np.array([bool(value.get("error")) for value in values])).any():
        return parsed
    summary, effect = "some rows hold an error and no list", "Their users count as having no list."
    finding = parsed.finding("failed-rows", "warning", summary, failed, "They were left out.", effect)
    return parsed.noting(finding).without(failed)
