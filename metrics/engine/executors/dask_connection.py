"""Reaching a Dask scheduler, or starting one on this machine, and checking that it can run Recscope."""

from __future__ import annotations

import asyncio
import logging
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metrics.errors import InputError
from metrics.kernels.processes import first_line
from metrics.kernels.threads import cores
from metrics.messages import argument

if TYPE_CHECKING:
    from distributed import Client, Security

CONNECT_SECONDS = 10
START_SECONDS = 120
STOP_SECONDS = 10
MAX_LOCAL_WORKERS = 8


@contextmanager
def connected(scheduler: str | None) -> Iterator[Client]:
    try:
        from distributed import Client, Security

        # Without credentials, a cluster on loopback would run tasks for every account on the machine.
        security = None if scheduler else Security.temporary()
    except ImportError as error:
        raise InputError(
            argument("engine", "dask")
            + f" needs Dask and cryptography ({error}). Install them with: pip install 'recscope[dask]'"
        ) from None
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(_local_cluster(security))
        stack.enter_context(_no_tracebacks())
        try:
            if scheduler:
                with ThreadPoolExecutor(1) as thread:  # the caller's thread may run an event loop, as in a notebook
                    thread.submit(asyncio.run, _probe(scheduler)).result()
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, security=security)
        except Exception as error:
            cause = str(error) or f"no reply in {CONNECT_SECONDS} s"
            raise InputError(
                argument("scheduler", address) + f": no Dask scheduler answers there ({cause}). Give the "
                "address that `dask scheduler` prints, as in tcp://HOST:8786, or leave it out to use this machine."
            ) from None
        stack.callback(_close, client)
        yield client


async def _probe(address: str) -> None:
    """Connect once with a deadline. Dask's own timeout leaves out the handshake, so a silent port would hang it."""
    from distributed import Client

    client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, asynchronous=True)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            await client
    finally:
        await client.close()


@contextmanager
def _no_tracebacks() -> Iterator[None]:
    """Dask logs a lost connection with a traceback. Hide that, as the same failure is raised and explained."""

    def keep(record: logging.LogRecord) -> bool:
        return not record.exc_info

    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("distributed.client", "distributed.batched")):
            logger.addFilter(keep)
            stack.callback(logger.removeFilter, keep)
        yield


def _close(client: Client) -> None:
    with suppress(OSError):  # the scheduler is gone
        client.close(STOP_SECONDS)


def local_workers() -> int:
    return min(max(cores(), 2), MAX_LOCAL_WORKERS)


@contextmanager
def _local_cluster(security: Security | None) -> Iterator[str]:
    """Start a cluster that admits only the holders of these credentials, and give its address."""
    # Recscope's own folder comes first, since the caller's path may hold another `metrics`.
    path = [str(Path(__file__).parents[3]), *(str(Path(folder).absolute()) for folder in sys.path)]
    workers = local_workers()
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.local_cluster import serve; serve({workers})"
    command = [sys.executable, "-P", "-c", code, *path]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        # A new session keeps Ctrl-C from the cluster, so that this process can shut it down cleanly.
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        process = subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes)
        try:
            assert process.stdin is not None and process.stdout is not None
            with suppress(BrokenPipeError):  # it has ended already, and its log says why
                process.stdin.write(pickle.dumps(security))
            if not (address := first_line(process.stdout, START_SECONDS)):
                log.seek(0)
                logged = ["no reason given", *log.read().strip().splitlines()][-1]
                cause = f"no reply in {START_SECONDS} s" if address is None else logged
                raise InputError(
                    f"The Dask cluster on this machine did not start ({cause}). Use "
                    + argument("engine", "local")
                    + "."
                )
            yield address
        finally:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with process:  # which closes the pipes and waits
        assert process.stdin is not None
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        process.kill()


def check_installed(client: Client, module: str) -> None:
    """The scheduler unpacks the tasks and the workers run them, so all must import `module` from the same version."""

    def installed() -> str:  # nested, so that it is pickled by value and runs where Recscope is absent
        try:
            from importlib import import_module, metadata

            import_module(module)
            return f"Recscope {metadata.version('recscope')}"
        except ImportError as error:
            return f"no Recscope that can be imported ({error})"

    here, found = installed(), {}
    for name, reply in client.run(installed, on_error="return").items():
        if not isinstance(reply, OSError):  # that worker died, and the others can do its share
            found[f"the worker {name}"] = reply
    for who, version in ({"the scheduler": client.run_on_scheduler(installed)} | found).items():
        if version != here:
            raise InputError(
                argument("scheduler")
                + f": {who} has {version}, and this machine has {here}. Install the same on all of them, "
                "and start them in a folder that holds no metrics.py of your own."
            )
