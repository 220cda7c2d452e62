"""A child process that ends with its parent, and a parent that does not wait for it for ever."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO


def end_with_parent(clean_up: Callable[[], None] = lambda: None) -> None:
    """End this process, after `clean_up`, when its standard input closes. That happens however the parent ends.

    A duplicate of the pipe is watched, and the standard input becomes empty. On Windows, importing SciPy hangs while
    a thread waits on the standard input itself.
    """
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        clean_up()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def first_line(pipe: IO[bytes], seconds: float) -> str | None:
    """The first line that a child writes: empty if it ends without one, and None if none comes in time.

    After None, end the child before closing the pipe, which is still being read.
    """
    lines: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=lambda: lines.put(pipe.readline()), daemon=True).start()
    try:
        return lines.get(timeout=seconds).decode(errors="replace").strip()
    except Empty:
        return None
