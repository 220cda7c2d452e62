"""The conventions that hold for a whole evaluation."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from metrics.errors import InputError
from metrics.messages import argument
from metrics.study.presets import PRESETS, Rule
from metrics.study.split import parse_split
from metrics.suggest import suggest

MAX_K = 1_000_000
CHOICES: dict[str, tuple[str, ...]] = {
    "preset": ("default", *PRESETS),
    "order": ("auto", "rank", "score", "file"),
    "ties": ("file", "id", "worst", "best"),
    "missing": ("zero", "skip"),
    "no_relevant": ("skip", "zero"),
    "audience": ("truth", "all"),
}


@dataclass(frozen=True)
class Settings:
    k: int = 10
    threshold: float | None = None
    preset: str = "default"
    order: str = "auto"
    ties: str = "file"
    missing: str = "zero"
    no_relevant: str = "skip"
    audience: str = "truth"
    primitive: str | None = None
    tiers: tuple[float, float] = (0.2, 0.8)
    gain_map: tuple[tuple[float, float], ...] = ()
    item_to_item: bool = False
    seed: int = 0
    expected_split: str | None = None
    # Only presets set the rest; `metrics.study.presets` says what each does.
    float32: bool = False
    all_relevant: bool = False
    rank_gaps: bool = False
    discount_gaps: bool = False
    numeric_ids: bool = False

    @classmethod
    def of(cls, **given: Any) -> Settings:
        """Check what the user gave, and fill the rest from the preset. None stands for "not given"."""
        typed = {name: parse_setting(name, value) for name, value in given.items() if value is not None}
        preset = cls(preset=typed.get("preset", "default"))
        return cls(**{name: value for rule in preset.rules for name, value in rule.settings.items()} | typed)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return PRESETS[self.preset].rules if self.preset in PRESETS else ()

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON values, under the names of their flags."""
        values = {field.name.replace("_", "-"): getattr(self, field.name) for field in fields(self)}
        return values | {"tiers": list(self.tiers), "gain-map": {f"{a:.15g}": b for a, b in self.gain_map}}


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(number := float(value)):
        raise ValueError
    return number


def _whole(value: Any, low: int, high: int) -> int:
    number = int(value) if isinstance(value, numbers.Integral) and not isinstance(value, bool) else _number(value)
    if number != int(number) or not low <= number <= high:
        raise ValueError
    return int(number)


def _tiers(value: Any) -> tuple[float, float]:
    head, mid = map(_number, value.split(",") if isinstance(value, str) else value)
    if not 0 < head <= mid <= 1:
        raise ValueError
    return head, mid


def _gain_map(value: Any) -> tuple[tuple[float, float], ...]:
    if isinstance(value, str):
        value = [pair.split(":") for pair in value.split(",") if pair.strip()]
    pairs = [(_number(a), _number(b)) for a, b in (value.items() if isinstance(value, Mapping) else value)]
    if any(gain < 0 for _, gain in pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError
    return tuple(sorted(pairs))


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError
    return bool(value)


_PARSERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "k": (lambda value: _whole(value, 1, MAX_K), f"a whole number from 1 to {MAX_K:,}"),
    "threshold": (_number, "a number, such as 4"),
    "primitive": (str, "the name of a system"),
    "tiers": (_tiers, "two rising shares between 0 and 1, such as 0.2,0.8"),
    "gain_map": (_gain_map, "RATING:GAIN pairs, each rating once and no gain below 0, such as 4:1,5:3"),
    "item_to_item": (_flag, "true or false"),
    "seed": (lambda value: _whole(value, 0, 2**63), "a whole number, 0 or more"),
    "expected_split": (parse_split, "a share above 0 for each arm, such as 90:10 or old=90:new=10"),
}
NAMES = (*CHOICES, *_PARSERS)
PRESET_ONLY = tuple(field.name for field in fields(Settings) if field.name not in NAMES)


def parse_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if (word := str(value).strip().lower()) not in choices:
        raise InputError(argument(name) + f" cannot be '{value}'. {suggest(word, choices)}")
    return word


def parse_setting(name: str, value: Any) -> Any:
    if name in CHOICES:
        return parse_choice(name, value, CHOICES[name])
    if name not in _PARSERS:
        raise InputError(f"There is no setting '{name}'. {suggest(name, NAMES)}")
    parse, wanted = _PARSERS[name]
    try:
        return parse(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(argument(name) + f" cannot be '{value}'. Give {wanted}.") from None
