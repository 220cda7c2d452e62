"""Ctrl-C ends the command at once and quietly."""

from __future__ import annotations

import os
import signal
import socket
import threading
from collections.abc import Callable

STATUS = 130
# What must happen first. The rest of what the command holds, a local Dask cluster too, ends with the process.
before_exit: list[Callable[[], object]] = []


def exit_on_ctrl_c() -> None:
    """A KeyboardInterrupt would wait for the main thread's NumPy call, and then for the other threads."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as for a script's background job
        return
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach())
    signal.signal(signal.SIGINT, _exit)

    def listen() -> None:
        while number := heard.recv(1):
            if number[0] == signal.SIGINT:
                _exit()

    threading.Thread(target=listen, name="Ctrl-C", daemon=True).start()


def _exit(*_: object) -> None:
    try:
        for step in list(before_exit):
            step()
    finally:
        os._exit(STATUS)
