"""Keep pandas, the slowest import, out of a process that only reads files."""

from __future__ import annotations

import sys
from typing import Any

import pyarrow as pa


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ImportError(name)


def defer_pandas() -> None:
    """Have Arrow look for pandas now and not find it. Otherwise its first array imports pandas.

    This holds for the whole process, so it is for a command and not for a library call. pandas can still be imported,
    and Arrow looks again at its first `to_pandas` or `from_pandas`.
    """
    if "pandas" in sys.modules:
        return
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
