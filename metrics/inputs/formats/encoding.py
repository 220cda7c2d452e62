"""Text in any encoding, as UTF-8."""

from __future__ import annotations

import codecs
import re

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.messages import argument

# chardet weighs only the start of what it is given, so it gets the first lines and those around letters past ASCII.
TELLING_LINES = re.compile(rb"(?m)(?:\A|^.*[\x80-\xff])(?:.*\n?){3}")


def is_utf8(data: bytes) -> bool:
    """Whether the text needs no conversion. A NUL among the first letters is a sign of UTF-16."""
    try:
        return b"\0" not in data[:4] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def to_utf8(data: bytes, name: str, encoding: str | None = None) -> tuple[bytes, tuple[Finding, ...]]:
    """The text with no byte-order mark, and a finding if its encoding was guessed.

    `encoding` holds for text that is not UTF-8, so that one setting suits a study with files of both sorts.
    """
    if is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8), ()
    import chardet

    used = encoding or chardet.detect(b"".join(TELLING_LINES.findall(data)), max_bytes=len(data))["encoding"]
    if used is None:
        raise InputError(f"{name}: is a binary file of an unknown kind. Save the table as CSV, Parquet, JSON or xlsx.")
    cure = "name its encoding with " + argument("encoding", "NAME") + ", or save it as UTF-8."
    try:
        text = data.decode(used).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError, TypeError) as error:
        raise InputError(f"{name}: cannot be read as {used} ({error}). Copy it again, " + cure) from None
    if encoding or used.lower().startswith("utf"):
        return text, ()
    action = f"It was read as {used}. If its letters look wrong, " + cure
    effect = "Ids and categories with misread letters do not match those of other files."
    return text, (Finding("assumed-encoding", "info", "the file is not in UTF-8", action=action, effect=effect),)
