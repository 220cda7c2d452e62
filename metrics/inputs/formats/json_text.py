"""JSON documents and JSON lines."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from metrics.errors import InputError
from metrics.findings import EXAMPLES, Finding
from metrics.inputs import limits
from metrics.inputs.columns.headers import is_known
from metrics.inputs.formats.frames import parse_values
from metrics.inputs.parsed_table import ParsedTable
from metrics.inputs.table import Entry

STRING = r'"(?:[^"\\\n]|\\.)*+"'
GAP = re.compile(r"[\s,\x00\x1a]*")


def looks_like_json(data: bytes) -> bool:
    """Whether text opens as JSON does, and not as a table whose first cell has a bracket."""
    head = re.sub(rb"(?m)^\s*(//|```).*$", b"", data[:4096]).lstrip()
    return bool(re.match(rb"""\{\s*(["'}]|[0-9]+:|$)|\[\s*([\[{"\]]|-?[0-9.]+\s*(,|\]\s*$)|$)""", head))


def parse_json(data: bytes, name: str, entry: Entry | None) -> ParsedTable:
    """The cells of one JSON document, or of one value after another."""
    text = data.decode()
    try:
        values, starts, repeats = _parse(text)
    except json.JSONDecodeError:
        # Comments, code fences and trailing commas become spaces, which keeps every place as it was.
        loose = rf"({STRING})|//[^\n]*|```[^\n]*|,(?=\s*[\]}}])"
        text = re.sub(loose, lambda found: found[1] or " " * len(found[0]), text)
        try:
            values, starts, repeats = _parse(text)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: is not valid JSON ({error.msg}). "
                "If the file is cut short, copy it again; from Python, write it with json.dump."
            ) from None
        except ValueError:
            raise _long_number(name) from None
    except ValueError:
        raise _long_number(name) from None
    if not values:
        raise InputError(f"{name}: is empty. Check the export that wrote it.")
    _check_depth(values[:100])
    only = values[0]
    if isinstance(only, dict) and "input" in only:
        values = [_without_request(value) for value in values]
    if len(values) == 1 and not (isinstance(only, dict) and {"input", "output"} <= only.keys()):
        parsed = parse_values(only, name, entry, "JSON")
        parsed = replace(parsed, place=lambda row: f"entry {row + 1}")
    elif all(isinstance(value, dict) and len(value) == 1 and not any(map(is_known, value)) for value in values):
        users = [{"user": user, "items": items} for value in values for user, items in value.items()]
        parsed = parse_values(users, name, entry, "JSON lines")
    else:
        parsed = parse_values(values, name, entry, "JSON lines")
        parsed = replace(parsed, place=lambda row: f"line {text.count(chr(10), 0, starts[row]) + 1}")
    if isinstance(only, dict) and "input" in only:
        parsed = _personalize(parsed, values)
    if repeats:
        finding = Finding(
            "duplicate-rows",
            "warning",
            "some keys appear twice in one JSON object",
            len(repeats),
            "key",
            action="The last of each was kept.",
            effect="What the earlier ones held counts towards no score.",
            examples=tuple({"key": key} for key in repeats[:EXAMPLES]),
        )
        parsed = replace(parsed, findings=(*parsed.findings, finding))
    return parsed


def _long_number(name: str) -> InputError:
    return InputError(f"{name}: holds a number with thousands of digits. Check the export that wrote it.")


def _parse(text: str) -> tuple[list[Any], list[int], list[str]]:
    """The top-level values, where each starts, and the keys that were repeated."""
    values, starts, repeats = [], [], []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            seen = set()
            for key, _ in pairs:
                if key in seen:
                    repeats.append(key)
                seen.add(key)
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


def _check_depth(level: list[Any]) -> None:
    """Look down a few branches. Building the columns checks the rest."""
    for _ in range(limits.MAX_NESTING):
        nested = (
            value.values() if isinstance(value, dict) else value for value in level if isinstance(value, dict | list)
        )
        level = [child for children in nested for child, _ in zip(children, range(10), strict=False)][:100]
    if level:
        raise RecursionError


def _without_request(value: Any) -> Any:
    """Amazon Personalize repeats its request. The items in it are candidates or a seed, and never the list."""
    request = value.get("input") if isinstance(value, dict) else None
    if not isinstance(request, dict) or not request.keys() & {"userId", "itemId"}:
        return value
    asker = {"userId": request["userId"]} if "userId" in request else {"seed item": request["itemId"]}
    return value | {"input": asker}


def _personalize(parsed: ParsedTable, values: list[Any]) -> ParsedTable:
    """Report the users for whom Amazon Personalize wrote an error and no list."""
    if len(values) != parsed.table.num_rows:
        return parsed
    failed = np.array([isinstance(value, dict) and bool(value.get("error")) for value in values])
    parsed = replace(parsed, layout="Amazon Personalize")
    if not failed.any():
        return parsed
    finding = Finding(
        "failed-rows",
        "warning",
        "some rows hold an error and no list",
        int(failed.sum()),
        action="They were left out.",
        effect="Their users count as having no list.",
        examples=parsed.examples(failed),
    )
    return parsed.with_rows(parsed.table.filter(~failed), np.flatnonzero(~failed), findings=(finding,))
