"""What a saved evaluation holds, and how one is recognised. docs/performance.md describes the format."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path
from types import NoneType
from typing import Any

from metrics.errors import InputError
from metrics.inputs.sources import storage

# Every version must open in all later releases. Raise it only where an older reader would misread the file.
VERSION = 1
# The first member, so that even a file that is cut short is known for what it is.
MANIFEST = "recscope-evaluation.json"
FIRST_NAME_AT = 30

# The manifest's shape. A dict lists required keys, or has the key `str` for any; a list holds the shape of its entries.
TEXT_OR_NONE = (str, NoneType)
NUMBER = (int, float)
FINDING = {
    **dict.fromkeys(["code", "level", "summary", "unit", "action", "effect"], str),
    "count": int,
    "examples": [dict],
    "system": TEXT_OR_NONE,
    "source": TEXT_OR_NONE,
}
DECLARATION = dict.fromkeys(["title", "family", "summary", "formula", "range", "direction"], str)
SPEC = {
    "metric": str,
    "options": {str: (str, bool, int, float, NoneType)},
    "typed": [str],
    "k": (int, NoneType),
    "cut": bool,
    **dict.fromkeys(["needs", "over", "undefined"], str),
}
SCORE = {"value": (*NUMBER, NoneType), "count": int, "reason": TEXT_OR_NONE}
RATIO = {"numerator": str, "denominator": str, "rows": TEXT_OR_NONE, "link": str, "shift": NUMBER}
SHAPE = {
    "settings": dict,
    "described": {"k": int, "cut": NUMBER},
    "comparing": dict,
    "systems": [{"name": str, "brings": [str], "values": TEXT_OR_NONE}],
    "sources": [{"kind": str, "label": str, "system": TEXT_OR_NONE, "digest": str}],
    "tables": {"users": str, "items": str, "user_columns": TEXT_OR_NONE, "item_columns": TEXT_OR_NONE},
    "findings": [{"k": int, "findings": [FINDING]}],
    "metrics": {str: DECLARATION},
    "asked": {str: SPEC},
    "questions": [{"kind": str, "answers": [{"kind": str}]}],
}


class DamagedFile(ValueError):
    """A part of a saved file is not as its version describes. The message says which."""


def conform(value: Any, shape: Any, place: str) -> Any:
    """`value`, if it has the shape."""
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        raise DamagedFile(f"{place} is of the wrong type")
    if isinstance(shape, list):
        for at, entry in enumerate(value):
            conform(entry, shape[0], f"{place}[{at}]")
    elif isinstance(shape, dict):
        for key in value if str in shape else shape:
            if key not in value:
                raise DamagedFile(f"{place} lacks '{key}'")
            conform(value[key], shape.get(str) or shape[key], f"{place}.{key}")
    return value


def is_saved(source: Any) -> bool:
    """Whether a path or upload is a saved evaluation, of any version and in any condition."""
    file = storage.as_file(source)
    # Reading from a pipe would use its bytes up.
    if file is None or (isinstance(file, Path) and not os.path.isfile(file)):  # noqa: PTH113 (raises on a long name)
        return False
    try:
        head = storage.content(file, 0, FIRST_NAME_AT + len(MANIFEST))
        if not head.startswith(storage.ZIP_MAGIC):
            return False
        if head.endswith(MANIFEST.encode()):
            return True
        with storage.opened(file) as stream, zipfile.ZipFile(stream) as archive:
            return MANIFEST in archive.namelist()
    except (InputError, *storage.DAMAGE):
        return False
