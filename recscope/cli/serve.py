"""The dashboard's server."""

from __future__ import annotations

import ctypes
import ipaddress
import os
import platform
import socket
import threading
import time
import tomllib
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from platformdirs import user_cache_path

from dashboard.resources import CONFIG, PACKAGE
from metrics.engine.job import Job
from metrics.engine.starting import is_large
from metrics.errors import InputError
from metrics.saved import is_saved
from metrics.study import settings
from recscope.cli.inputs import Inputs, cache_folder, takes_inputs
from recscope.cli.scoring import Baseline
from recscope.cli.studies import LibraryFolder

if TYPE_CHECKING:
    from dashboard.server import Server

LOOPBACK = "127.0.0.1"
OWN_NAMES = (LOOPBACK, "localhost", "::1")
DISK_GIB = 50
CACHE = "RECSCOPE_CACHE"
PORTS = range(8501, 8601)
M_ARENA_MAX = -8  # from glibc's malloc.h


@partial(
    takes_inputs, several=True, names=["folder", *settings.NAMES, "segment", "derive", "column", "encoding", "plugin"]
)
def serve(
    inputs: Inputs,
    baseline: Baseline = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on. There is no login.")] = LOOPBACK,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name under which visitors reach it, as behind a proxy.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    library: LibraryFolder = None,
    library_gib: Annotated[
        float | None,
        typer.Option(
            metavar="X", min=0, help=f"The most that all kept studies may take. Default: {DISK_GIB}, or 2 in memory."
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"Where computed results are kept. Default: ${CACHE}, or this account's own."),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Keep no computed results on disk.")] = False,
) -> None:
    """Open the dashboard, on the demo if no folder is given. This is the default command."""
    from dashboard import server
    from dashboard.library.base import GIB
    from dashboard.library.disk import DiskLibrary, default_folder

    _share_one_heap()
    if inputs.flags and (saved := next(filter(is_saved, inputs.folders), None)):
        raise InputError(f"{saved}: a saved evaluation's settings are fixed. Leave the flags out.")
    shared, path = host not in OWN_NAMES or bool(allow_host), inputs.folder and inputs.folder.absolute()
    more = [folder.absolute() for folder in inputs.folders[1:]]
    on_disk = bool(library) or not shared  # a server for others writes to disk only when told to
    cache = _cache(cache, no_cache, by_default=on_disk)
    running = server.Server(path, inputs.flags | {"baseline": baseline}, shared=shared, more_paths=more, cache=cache)
    entries = [file.entry for study in running.datasets.values() for file in running.open(study).files]
    workspace, port = running.starting(), _free_port(host, port)
    if library_gib is not None:
        running.library.limit = library_gib * GIB
    if on_disk:
        try:
            running.library = DiskLibrary(
                library or default_folder(), (DISK_GIB if library_gib is None else library_gib) * GIB
            )
            running.library.cache = cache
        except InputError as error:
            if library:
                raise
            typer.echo(
                f"warning: {error} Until you give --library, studies last only while this server runs.", err=True
            )
    server.run_as(running)
    if is_large(Job(entries)):
        cure = "If it runs out, open the file that `recscope evaluate --save FILE` writes instead."
        typer.echo(f"warning: the dashboard holds all runs in memory, and these are large. {cure}", err=True)
    threading.Thread(target=server.warm_up, args=(workspace,), daemon=True).start()
    threading.Thread(target=_announce, args=(running, host, port, not no_browser), daemon=True).start()
    run_app(server_options(host, port, allow_host or []))


def _share_one_heap() -> None:
    """glibc gives each thread a heap that keeps its freed arrays. With a million users, those add over a GiB."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _cache(named: Path | None, off: bool, by_default: bool) -> Path | None:
    if named and off:
        raise InputError("--cache and --no-cache contradict each other. Leave one of the two out.")
    if named or off or not by_default:
        return named and cache_folder(named)
    try:
        return cache_folder(Path(os.environ.get(CACHE) or user_cache_path("recscope", appauthor=False)))
    except InputError as error:
        typer.echo(f"warning: {error} Until you give --cache, results are computed again at each start.", err=True)
        return None


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def _is_wildcard(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_unspecified
    return False


def server_options(host: str, port: int, names: list[str]) -> dict[str, Any]:
    """As flags, which win over any Streamlit settings in the user's folder or home."""
    options = _flattened(tomllib.loads(CONFIG.read_text(encoding="utf-8")))
    # On every interface the server cannot know its names, unless it is told them.
    allowed = ["*"] if _is_wildcard(host) and not names else [*options["server.allowedHosts"], host, *names]
    return options | {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": allowed,
        "server.headless": True,
        "server.enableCORS": True,
        "server.enableXsrfProtection": True,
        "server.enableStaticServing": False,
        "global.developmentMode": False,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
    }


def _free_port(host: str, wanted: int | None) -> int:
    reason = ""
    for port in [wanted] if wanted else PORTS:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name is unknown"
        else:
            return port
    raise InputError(f"Cannot listen on {host}, port {wanted or PORTS[0]}: {reason}. Choose another --port or --host.")


def _announce(running: Server, host: str, port: int, browse: bool) -> None:
    from dashboard.library.disk import DiskLibrary

    reachable = "localhost" if _is_wildcard(host) else host
    while True:
        try:
            socket.create_connection((reachable, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"
    print(f"Recscope is at {url} (Ctrl-C stops it)", flush=True)
    if isinstance(running.library, DiskLibrary):
        print(
            f"Your kept studies, from any browser: {url}/?key={running.library.key} (keep it to yourself)", flush=True
        )
        # Other accounts can read a browser's command line, so it gets a ticket that works once.
        url += f"/?key={running.ticket()}" if browse else ""
    if host not in OWN_NAMES:
        typer.echo(f"warning: anyone who can reach {host} sees this study. There is no login.", err=True)
    if browse:
        webbrowser.open(url)


def stop_address_lookups() -> None:
    """Streamlit asks a public service for this machine's address when it meets a foreign origin. No option stops it."""
    from streamlit import net_util

    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def run_app(options: dict[str, Any]) -> None:
    from streamlit.web import bootstrap

    stop_address_lookups()
    bootstrap.load_config_options(options)
    bootstrap.run(str(PACKAGE / "app.py"), False, [], options)
