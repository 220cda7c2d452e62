"""The `recscope` command. It takes charge of Ctrl-C before it loads anything that is slow to import."""

from __future__ import annotations

import gc

from recscope.cli import interrupts


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when a check failed, 2 on bad input or usage, 3 on its own fault, and 130 on Ctrl-C.

    With no `arguments` it is the process's command, and takes them from `sys.argv`.
    """
    if arguments is None:
        interrupts.exit_on_ctrl_c()
        gc.disable()  # imports leave little garbage, so searching them for it is wasted time
    from recscope.cli.commands import run

    if arguments is None:
        gc.freeze()
        gc.enable()
    run(arguments)
