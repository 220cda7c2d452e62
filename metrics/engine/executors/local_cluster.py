"""The process that holds a Dask cluster on loopback.

Dask starts workers by importing the main script again, so it is started from here and not from the caller's script.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import shutil
import tempfile
import threading
from typing import Any

import dask
from distributed import Nanny, Scheduler, SpecCluster, Worker
from distributed.system import MEMORY_LIMIT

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


def _end_with_caller(folder: str) -> None:
    """The workers hold nothing that lasts, and an orderly stop would wait for their tasks."""
    os.read(0, 1)
    for worker in multiprocessing.active_children():
        worker.kill()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def serve(workers: int) -> None:
    """Print the scheduler's address, and stop when the standard input closes, as it does if the caller dies."""
    with os.fdopen(os.dup(1), "w") as caller, tempfile.TemporaryDirectory(prefix="recscope-") as folder:
        os.dup2(2, 1)  # no one reads the pipe later, so a metric that prints would fill it
        (watch := threading.Thread(target=_end_with_caller, args=(folder,), daemon=True)).start()
        dask.config.set(temporary_directory=folder)
        listen = {"host": LOOPBACK, "protocol": "tcp://", "port": 0}
        options = {"nthreads": 1, "memory_limit": MEMORY_LIMIT // workers, "local_directory": folder}
        worker = {"cls": Nanny, "options": listen | options | {"worker_class": QuietWorker}}
        scheduler = {"cls": QuietScheduler, "options": listen | {"dashboard": False}}
        with SpecCluster(dict.fromkeys(range(workers), worker), scheduler, silence_logs=logging.ERROR) as cluster:
            print(cluster.scheduler_address, file=caller, flush=True)
            watch.join()
