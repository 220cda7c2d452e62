"""Messages that mention an argument, which Python, the command line and the dashboard each spell their own way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Argument:
    """An input or setting that the user can give, by its Python keyword, perhaps with a value to give it."""

    name: str
    value: str = ""


Spelling = Callable[[Argument], str]


def as_keyword(argument: Argument) -> str:
    """`ties=`, or `ties="worst"`."""
    return f'{argument.name}="{argument.value}"' if argument.value else f"{argument.name}="


def as_flag(argument: Argument) -> str:
    """`--ties`, or `--ties worst`."""
    return f"--{argument.name.replace('_', '-')} {argument.value}".rstrip()


def as_setting(argument: Argument) -> str:
    """As `recscope.toml` has it: `ties`, or `ties = "worst"`."""
    return argument.name.replace("_", "-") + (f' = "{argument.value}"' if argument.value else "")


class Message(str):
    """Text that remembers which of its parts are arguments. As a plain string it spells them as Python keywords.

    Join messages with `+`. An f-string gives a plain string, which `worded` can no longer respell.
    """

    parts: tuple[str | Argument, ...]

    def __new__(cls, *pieces: str | Argument) -> Message:
        parts = tuple(part for piece in pieces for part in (piece.parts if isinstance(piece, Message) else [piece]))
        message = super().__new__(cls, "".join(as_keyword(p) if isinstance(p, Argument) else p for p in parts))
        message.parts = parts
        return message

    def __getnewargs__(self) -> tuple[str | Argument, ...]:  # type: ignore[override]
        return self.parts

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)


def argument(name: str, value: str = "") -> Message:
    """For use in a message: `"Try " + argument("ties", "worst") + "."`."""
    return Message(Argument(name, value))


def worded(text: str, spelling: Spelling) -> str:
    """The text with each of its arguments in this spelling."""
    parts = text.parts if isinstance(text, Message) else [text]
    return "".join(spelling(part) if isinstance(part, Argument) else part for part in parts)
