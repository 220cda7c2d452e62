"""Growth with string ids in shuffled rows, from 10 to 100 million rows: `python -m benchmarks.shuffled`."""

from __future__ import annotations

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.cases import RECSCOPE, in_subprocess, study
from benchmarks.data import USERS, WORK
from benchmarks.timing import median, timed
from benchmarks.tools import NAMES

GROUP_ROWS = 2**20  # as pyarrow writes them


def _write(source: Path, folder: Path, copies: int) -> None:
    """The study with each user `copies` times, under other ids. So all sizes have the same scores."""
    ((draft := folder.with_suffix(".draft")) / "runs").mkdir(parents=True, exist_ok=True)
    for name in ("truth.parquet", "runs/als.parquet"):
        table, writer = pq.read_table(source / name).combine_chunks(), None
        order = np.random.default_rng(0).permutation(len(table) * copies)
        for first in range(0, len(order), GROUP_ROWS):
            copy, row = np.divmod(order[first : first + GROUP_ROWS], len(table))
            rows = table.take(row)
            for at, ids in enumerate([pc.add(rows["user"], copy * USERS), rows["item"]]):
                role = rows.column_names[at]
                rows = rows.set_column(at, role, pc.binary_join_element_wise(role, ids.cast(pa.string()), "-"))
            (writer := writer or pq.ParquetWriter(draft / name, rows.schema)).write_table(rows)
        assert writer is not None
        writer.close()
    draft.rename(folder)


def main() -> None:
    timings = []
    for copies in (1, 10):
        if not (folder := WORK / f"shuffled-{copies * USERS}").exists():
            in_subprocess(_write, study(USERS), folder, copies)
        command = [RECSCOPE, "evaluate", folder, "--format", "json", *(f"--metric={name}" for name in NAMES)]
        timings.append(timing := median(partial(timed, command), 5)[0])
        print(f"{copies * USERS:,} users: {timing.seconds:.1f} s, {timing.gib:.2f} GiB")
    small, large = (list(json.loads(timing.output)["scores"]["als"].values()) for timing in timings)
    if not np.allclose(small, large, rtol=0, atol=1e-9):
        sys.exit(f"The two sizes disagree: {small} against {large}.")
    print(f"{timings[1].seconds / timings[0].seconds:.1f}× the time")


if __name__ == "__main__":
    main()
