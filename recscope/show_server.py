"""The process behind `result.show()`. It reads a `Launch` from its parent, and ends when the parent does."""

from __future__ import annotations

import os
import pickle
import sys

from dashboard.server import Server
from dashboard.state.workspace import Workspace
from metrics.kernels.processes import end_with_parent
from metrics.measures.registry import FAMILIES, REGISTRY
from recscope.cli.serve import LOOPBACK, run_app, server_options
from recscope.showing import Launch


def main() -> None:
    # The parent reads one line, so whatever else is printed goes to stderr.
    parent = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    launch: Launch = pickle.load(sys.stdin.buffer)
    end_with_parent()
    REGISTRY.update(launch.own_metrics)
    FAMILIES.update(launch.families)
    running = Server(Workspace(launch.job))
    options = server_options(LOOPBACK, launch.port, []) | {"server.baseUrlPath": ""}
    if launch.framed:
        # A notebook's proxy passes on the notebook's own host name, and a frame may get no cookies. The study still
        # needs its link, and an upload the secret id of its session.
        options |= {"server.allowedHosts": ["*"], "server.enableXsrfProtection": False}
    run_app(running, options, lambda _: print(running.query, running.ticket(), file=parent, flush=True))


if __name__ == "__main__":
    main()
