"""Reporting the progress of long work."""

from collections.abc import Callable

# Called with the step that is under way and the share of it that is done, on the thread that asked for the work.
Progress = Callable[[str, float], None]


def silent(step: str, done: float) -> None:
    """Shows no progress."""
