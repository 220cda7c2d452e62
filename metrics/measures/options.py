"""The typed options of metrics."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Choice:
    """One of a few words. The first is the default."""

    words: tuple[str, ...]
    help: str

    @property
    def default(self) -> str:
        return self.words[0]

    @property
    def allowed(self) -> str:
        return " | ".join(self.words)

    def parse(self, text: str) -> str:
        if text.lower() not in self.words:
            raise ValueError
        return text.lower()


@dataclass(frozen=True)
class Flag:
    help: str
    default: bool = False
    allowed: str = "false | true"

    def parse(self, text: str) -> bool:
        if text.lower() not in ("true", "false", "yes", "no", "1", "0"):
            raise ValueError
        return text.lower() in ("true", "yes", "1")


@dataclass(frozen=True)
class Number:
    """A number in a range. A default of None is derived from the data, as `help` says."""

    default: float | None
    help: str
    low: float = -math.inf
    high: float = math.inf
    open_low: bool = False
    open_high: bool = False
    whole: bool = False

    @property
    def allowed(self) -> str:
        bounds = []
        if math.isfinite(self.low):
            bounds.append(f"{'above' if self.open_low else 'at least'} {self.low:g}")
        if math.isfinite(self.high):
            bounds.append(f"{'below' if self.open_high else 'at most'} {self.high:,.15g}")
        kind = "a whole number" if self.whole else "a number"
        return f"{kind}, {' and '.join(bounds)}" if bounds else kind

    def parse(self, text: str) -> float:
        number = float(text)
        on_open_edge = (self.open_low and number == self.low) or (self.open_high and number == self.high)
        if not math.isfinite(number) or not self.low <= number <= self.high or on_open_edge:
            raise ValueError
        if self.whole and not number.is_integer():
            raise ValueError
        return int(number) if self.whole else number


@dataclass(frozen=True)
class Text:
    help: str
    default: str | None = None
    allowed: str = "text"

    def parse(self, text: str) -> str:
        if not text:
            raise ValueError
        return text


Option = Choice | Flag | Number | Text


def choice(words: str, help: str) -> Choice:
    return Choice(tuple(words.split()), help)


def share(default: float, help: str) -> Number:
    return Number(default, help, 0, 1)


def write_value(value: Any) -> str:
    """An option's value as a spec spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        plain = value == value.strip() and not set(value) & set(",()=@\"'")
        return value if plain else '"' + value.replace('"', '""') + '"'
    return repr(value).removesuffix(".0")


SIMILARITY = choice(
    "auto embedding category history", "What makes items alike. auto takes the first of the three that is loaded."
)
