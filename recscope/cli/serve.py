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
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer
from platformdirs import user_cache_path, user_state_path

from dashboard.resources import CONFIG
from metrics.engine.job import Job
from metrics.engine.starting import is_large
from metrics.errors import InputError
from metrics.messages import argument
from metrics.saved import is_saved
from metrics.study import settings
from recscope.cli.inputs import Baseline, Inputs, cache_folder, takes_inputs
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
    takes_inputs,
    several=True,
    names=["folder", *settings.NAMES, "next_item", "segment", "derive", "column", "encoding", "plugin"],
)
def serve(
    inputs: Inputs,
    baseline: Baseline = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = LOOPBACK,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name under which visitors reach it, as behind a proxy.")
    ] = None,
    public: Annotated[
        bool,
        typer.Option("--public", help="Serve the study at the bare address, as behind a login. No link is needed."),
    ] = False,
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
    if set(inputs.flags) - {"allow", "segment"} and (saved := next(filter(is_saved, inputs.folders), None)):
        raise InputError(f"{saved}: a saved evaluation's settings are fixed. Leave the flags out.")
    shared = host not in OWN_NAMES or bool(allow_host)
    on_disk = bool(library) or not shared  # a server for others writes to disk only when told to
    folders, cache = [folder.absolute() for folder in inputs.folders], _cache(cache, no_cache, by_default=on_disk)
    running = server.Server(folders, inputs.flags | {"baseline": baseline}, shared=shared, public=public, cache=cache)
    workspaces = [running.open(study) for study in running.datasets.values() or [None]]
    port = free_port(host, [port] if port else PORTS)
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
    if folders and not public:
        running.secret = running.library.key if running.library.folder else _lasting_secret() or running.secret
    if is_large(Job(tuple(file for workspace in workspaces for file in workspace.job.files))):
        cure = "If it runs out, open the file that `recscope evaluate --save FILE` writes instead."
        typer.echo(f"warning: the dashboard holds all runs in memory, and these are large. {cure}", err=True)
    run_app(running, server_options(host, port, allow_host or []), partial(_announce, running, browse=not no_browser))


def _lasting_secret() -> str | None:
    """This account's secret for the links of a server that has no library on disk."""
    from dashboard.library.disk import secret_in

    try:
        return secret_in(path := user_state_path("recscope", appauthor=False) / "links.key")
    except OSError as error:
        cure = "Until you give --library, the study's link changes at each start."
        typer.echo(f"warning: {path}: cannot be written ({error.strerror}). {cure}", err=True)
        return None


def _share_one_heap() -> None:
    """Make all threads share one heap. glibc gives each its own, whose freed arrays can add over a GiB."""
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
    """Streamlit's options for this server. They win over any in the user's folder or home."""
    options = _flattened(tomllib.loads(CONFIG.read_text(encoding="utf-8")))
    names = [urlsplit(f"//{name.split('://')[-1]}").hostname or name for name in names]  # without a port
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


def free_port(host: str, ports: Sequence[int]) -> int:
    """The first of the ports that is free; with 0, any that the system picks."""
    reason = ""
    for port in ports:
        try:
            with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name is unknown"
        except (OverflowError, TypeError):
            reason = "there is no such port"
    raise InputError(f"Cannot listen on {host}, port {ports[0]}: {reason}. Choose another " + argument("port") + ".")


def _announce(running: Server, address: str, browse: bool) -> None:
    print(f"Recscope is at {address}/{running.query} (Ctrl-C stops it)", flush=True)
    if running.library.folder:
        key_link = f"{address}/?key={running.library.key}"
        print(f"Your kept studies, from any browser: {key_link} (keep it to yourself)", flush=True)
    if running.public and running.datasets:
        who = "any account on this machine" if not running.shared else "anyone who can reach the server"
        typer.echo(f"warning: with --public, {who} sees this study.", err=True)
    if browse:
        webbrowser.open(f"{address}/?key={running.ticket()}")


def run_app(running: Server, options: Mapping[str, Any], on_ready: Callable[[str], None]) -> None:
    """Serve the dashboard until the process is stopped. `on_ready` is given its address once it listens."""
    from dashboard import server

    server.run_as(running)
    first = running.open(next(iter(running.datasets.values()), None))
    threading.Thread(target=server.warm_up, args=(first,), daemon=True).start()
    import streamlit as st

    from dashboard.app import app

    def wait() -> None:
        host, port = options["server.address"], options["server.port"]
        host = "localhost" if _is_wildcard(host) else host
        while True:
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                break
            time.sleep(0.05)
        base = st.get_option("server.baseUrlPath").strip("/")
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{port}/{base}".removesuffix("/"))

    threading.Thread(target=wait, daemon=True).start()
    with suppress(KeyboardInterrupt):
        app.run(config=options)
