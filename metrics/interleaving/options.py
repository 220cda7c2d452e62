"""Checks of the numbers and names that the interleaving functions take."""

from __future__ import annotations

from collections.abc import Collection
from numbers import Integral, Real

from metrics.errors import InputError
from metrics.messages import argument


def check_share(name: str, value: float, example: float, *, ends: bool = False) -> None:
    """Refuse anything but a number between 0 and 1; `ends` allows those two."""
    if not isinstance(value, Real) or not (0 < float(value) < 1 or (ends and value in (0, 1))):
        raise InputError(argument(name) + f" cannot be {value!r}. Give a share between 0 and 1, such as {example}.")


def check_whole(name: str, value: int, least: int) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, Integral) or value < least:
        raise InputError(argument(name) + f" cannot be {value!r}. Give a whole number of {least} or more.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse a name that is not on offer."""
    if value not in choices:
        raise InputError(argument(name) + f" cannot be {value!r}. Choose one of {', '.join(choices)}.")
