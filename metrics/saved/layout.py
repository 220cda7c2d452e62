"""How a saved evaluation is recognised. docs/saved-evaluations.md describes the format."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path
from typing import Any

from metrics.errors import InputError
from metrics.inputs.sources import storage

# Every version must open in all later releases. Raise it only where an older reader would misread the file.
# Version 2 lets a system have several runs, and version 3 a user several requests. Only a study with those needs it.
VERSION, WITHOUT_REQUESTS = 3, 2
# The first member, so that even a file that is cut short is known for what it is.
MANIFEST = "recscope-evaluation.json"
FIRST_NAME_AT = 30


class DamagedFile(ValueError):
    """A part of a saved file is not as its version describes. The message says which."""


def is_saved(source: Any) -> bool:
    """Whether a path or upload is a saved evaluation, of any version and in any condition."""
    file = storage.as_file(source)
    # Reading from a pipe would use its bytes up.
    if file is None or (isinstance(file, Path) and not os.path.isfile(file)):  # noqa: PTH113 (raises on a long name)
        return False
    if isinstance(file, storage.ObjectPath) and not file.is_file():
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
