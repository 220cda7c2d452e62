"""The process that holds a Dask cluster on loopback.

Dask starts workers by importing the main script again, so it is started from here and not from the caller's script.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import pickle
import shutil
import sys
import tempfile
import threading
from typing import Any

import dask
from distributed import Nanny, Scheduler, SpecCluster, Worker
from distributed.system import MEMORY_LIMIT

from metrics.kernels.processes import end_with_parent

LOOPBACK = "127.0.0.1"


class _NoWebPort:
    # Dask opens a web port even with its dashboard off, and has no setting to prevent it, so this overrides a private
    # method. `test_the_local_cluster_from_a_script_with_no_guard` counts the open ports, and fails if Dask changes it.
    http_server: Any

    def start_http_server(self, *_: Any, **__: Any) -> None:
        super().start_http_server([], f"{LOOPBACK}:0")  # type: ignore[misc]
        self.http_server.stop()


class QuietScheduler(_NoWebPort, Scheduler):
    pass


class QuietWorker(_NoWebPort, Worker):
    pass


def _abandon(folder: str) -> None:
    """Kill the workers and delete their files. They hold nothing that lasts, and an orderly stop would await tasks."""
    for worker in multiprocessing.active_children():
        worker.kill()
    shutil.rmtree(folder, ignore_errors=True)


def serve(workers: int) -> None:
    """Read TLS credentials from the caller, print the scheduler's address, and serve until the caller ends."""
    security = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "w") as caller, tempfile.TemporaryDirectory(prefix="recscope-") as folder:
        os.dup2(2, 1)  # no one reads the pipe later, so a metric that prints would fill it
        end_with_parent(lambda: _abandon(folder))
        dask.config.set(temporary_directory=folder)
        listen = {"host": LOOPBACK, "protocol": "tls://", "port": 0, "security": security}
        options = {"nthreads": 1, "memory_limit": MEMORY_LIMIT // workers, "local_directory": folder}
        worker = {"cls": Nanny, "options": listen | options | {"worker_class": QuietWorker}}
        scheduler = {"cls": QuietScheduler, "options": listen | {"dashboard": False}}
        specs = dict.fromkeys(range(workers), worker)
        with SpecCluster(specs, scheduler, security=security, silence_logs=logging.ERROR) as cluster:
            print(cluster.scheduler_address, file=caller, flush=True)
            threading.Event().wait()
