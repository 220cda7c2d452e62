"""Text in any encoding, as UTF-8."""

from __future__ import annotations

import re

from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.refusals import quote
from metrics.messages import argument

ESCAPED = ("utf-7", "hz")  # ids such as "a+AGE-" would pass for these
ENOUGH_ASCII = 2**16  # bytes; more of it tells chardet nothing new


def to_utf8(data: bytes, name: str, encoding: str | None = None) -> tuple[bytes, tuple[Finding, ...]]:
    """The text with no byte-order mark, and a finding if its encoding was guessed.

    `encoding` holds for text that is not Unicode, so that one setting suits a study with files of both sorts.
    """
    import chardet

    depth = ENOUGH_ASCII if data.isascii() else len(data)
    guess = chardet.detect(data, max_bytes=depth, exclude_encodings=ESCAPED)["encoding"] or encoding or "utf-8"
    if guess == "ascii":
        return data, ()
    certain = guess.lower().startswith("utf")
    used = guess if certain else encoding or guess
    cure = "name its encoding with " + argument("encoding", "NAME") + ", or save it as UTF-8."
    try:
        text = data.decode(used).removeprefix("\ufeff")
    except (UnicodeError, LookupError, TypeError) as error:
        problem = f"{name}: cannot be read as {used} ({error}). Save a binary file as CSV or Parquet. For text, "
        raise InputError(problem + cure) from None
    if encoding or certain:
        return text.encode(), ()
    at = found.start() if (found := re.search(r"[^\x00-\x7f]", text)) else 0
    action = f"It was read as {used}, which gives {quote(text[max(at - 20, 0) : at + 40])}. If that looks wrong, "
    effect = "Ids and categories with misread letters do not match those of other files."
    summary = "the file is not in UTF-8"
    return text.encode(), (Finding("assumed-encoding", "warning", summary, action=action + cure, effect=effect),)
