"""A million requests from 100,000 users, beside a million users: `python -m benchmarks.by_request`."""

from __future__ import annotations

import argparse
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks.cases import RECSCOPE, in_subprocess
from benchmarks.data import WORK, write_study
from benchmarks.million import FOURTH, SYSTEMS, USERS
from benchmarks.timing import median, timed

REQUESTS_A_USER = 10


def as_requests(study: Path, folder: Path) -> Path:
    """The same lists and truths, with each ten users made the requests of one, who has the first one's history."""
    if folder.exists():
        return folder
    draft = shutil.copytree(study, folder.with_name(f"{folder.name}.draft"), dirs_exist_ok=True)
    for path in draft.rglob("*.parquet"):
        if "user" in (table := pq.read_table(path)).column_names:
            if path.stem in ("history", "users"):
                table = table.filter(table["user"].to_numpy() % REQUESTS_A_USER == 0)
            else:
                table = table.append_column("request_id", table["user"])
            pq.write_table(table.set_column(0, "user", [np.floor_divide(table["user"], REQUESTS_A_USER)]), path)
    return draft.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.by_request", description=__doc__)
    parser.add_argument("--lists", type=int, default=USERS, help="default: %(default)s")
    lists = parser.parse_args().lists
    plain = in_subprocess(write_study, WORK / f"served-{lists}", lists, [*SYSTEMS, FOURTH], True, 0, True)
    studies = plain, in_subprocess(as_requests, plain, WORK / f"requests-{lists}")
    for command in ("evaluate", "compare"):
        # The users of the second study keep one history of ten, so some of their truth is in it.
        words = [[RECSCOPE, command, study, "--threshold", 1, "--allow", "truth-in-history"] for study in studies]
        users, requests = (median(partial(timed, own), 3)[0] for own in words)
        print(
            f"{command}: users {users.seconds:.1f} s, {users.gib:.2f} GiB; "
            f"requests {requests.seconds:.1f} s, {requests.gib:.2f} GiB; "
            f"{requests.seconds / users.seconds:.2f}× the time, {requests.gib / users.gib:.2f}× the memory"
        )


if __name__ == "__main__":
    main()
