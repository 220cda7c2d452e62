"""The settings that hold for a whole evaluation, each declared once.

The flags, the keys of `recscope.toml`, the URL's parameters, the sidebar's controls and the cache's keys are made from
the declarations in `Settings`.
"""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from metrics.errors import InputError
from metrics.messages import argument
from metrics.study.allocation import parse_split
from metrics.study.presets import PRESETS, Rule
from metrics.suggest import suggest

MAX_K = 1_000_000
MAX_SEED = 2**63
QUOTED_LETTERS = 60  # of a bad value, in its error


@dataclass(frozen=True)
class Setting:
    """How users give one setting, and what it may be.

    Attributes:
        label: The name of its control in the dashboard.
        help: What it does, for its flag and its control.
        form: How its value is written, such as "A,B". Empty for a choice or a switch.
        parse: Turns a value or its text into the setting's type. It raises ValueError for a bad one.
        wanted: What to give instead of a bad value.
        choices: The words that it may be, in place of `parse`.
        control: Its control under Conventions in the sidebar; None if a page places the control by hand.
        scoring: Whether a cached score depends on it.
        repeated: Whether its flag may be given several times.
    """

    label: str
    help: str
    form: str = ""
    parse: Callable[[Any], Any] = str
    wanted: str = ""
    choices: tuple[str, ...] = ()
    control: Literal["menu", "system", "text", "switch"] | None = None
    scoring: bool = True
    repeated: bool = False

    def read(self, name: str, value: Any) -> Any:
        """Check a value that the user gave under this name, and return it in the setting's type."""
        if self.choices:
            return parse_choice(name, value, self.choices)
        try:
            return self.parse(value)
        except (TypeError, ValueError, OverflowError):
            huge = isinstance(value, int) and value.bit_length() > 128  # Python refuses to print the largest
            shown = "so large" if huge else f"'{str(value)[:QUOTED_LETTERS]}'"
            raise InputError(argument(name) + f" cannot be {shown}. Give {self.wanted}.") from None


def parse_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if (word := str(value).strip().lower()) not in choices:
        raise InputError(argument(name) + f" cannot be '{value}'. {suggest(word, choices)}")
    return word


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(number := float(value)):
        raise ValueError
    return number


def _whole(low: int, high: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        exact = isinstance(value, numbers.Integral) or (isinstance(value, str) and value.isdecimal())
        number = int(value) if exact and not isinstance(value, bool) else _number(value)
        if number != int(number) or not low <= number <= high:
            raise ValueError
        return int(number)

    return parse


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


def _switch(value: Any) -> bool:
    value = {"true": True, "false": False}.get(value.lower()) if isinstance(value, str) else value
    if value not in (True, False):
        raise ValueError
    return bool(value)


def _codes(value: Any) -> tuple[str, ...]:
    codes = ",".join([value] if isinstance(value, str) else value).lower().replace(",", " ").split()
    if not all(re.fullmatch(r"[a-z][a-z0-9-]{0,40}", code) for code in codes):
        raise ValueError
    return tuple(sorted(set(codes) - {"none"}))  # "none" overrides those of a folder or a saved evaluation


def _declare(default: Any, *described: Any, **traits: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(*described, **traits)})


def _choice(label: str, help: str, *choices: str, **traits: Any) -> Any:
    """Declare a setting that is one of some words. The first is the default."""
    return _declare(choices[0], label, help, choices=choices, control="menu", **traits)


@dataclass(frozen=True)
class Settings:
    """The settings in force. `Settings.of(k=20, preset="ranx")` checks the given ones and fills in the rest."""

    # k is only the default of a query's own cut-off, so no cached score depends on it.
    k: int = _declare(
        10,
        "k",
        "The cut-off of metrics with no @k.",
        "N",
        _whole(1, MAX_K),
        f"a whole number from 1 to {MAX_K:,}",
        scoring=False,
    )
    threshold: float | None = _declare(
        None,
        "Relevant from",
        "Ratings from here up are relevant. By default any above 0 is.",
        "X",
        _number,
        "a number, such as 4",
    )
    preset: str = _choice("Preset", "Follow another tool's conventions.", "default", *PRESETS, scoring=False)
    order: str = _choice(
        "Order lists by", "What orders a list. auto: rank, else score, else the file.", "auto", "rank", "score", "file"
    )
    ties: str = _choice(
        "Equal scores",
        "Equal scores keep the file's order, go by item id, or have relevant items last or first. "
        "auto: the file's order, unless it gives away the truth.",
        *("auto", "file", "id", "worst", "best"),
    )
    missing: str = _choice("Users with no list", "Users with no list score 0, or are left out.", "zero", "skip")
    no_relevant: str = _choice(
        "Users with nothing relevant", "Users with nothing relevant are left out, or score 0.", "skip", "zero"
    )
    audience: str = _choice("Audience", "Score the truth's users, or those of the runs too.", "truth", "all")
    average: str = _choice(
        "Average over", "Where users have several requests, what counts once in a mean.", "requests", "users"
    )
    primitive: str | None = _declare(
        None,
        "Primitive system",
        "The system whose lists are the obvious ones, for serendipity. By default, the most popular items.",
        "NAME",
        control="system",
        scoring=False,  # its rows are in the keys of the scores that use them
    )
    tiers: tuple[float, float] = _declare(
        (0.2, 0.8),
        "Tiers",
        "The shares of the history at which head and mid end.",
        "A,B",
        _tiers,
        "two rising shares between 0 and 1, such as 0.2,0.8",
        control="text",
    )
    gain_map: tuple[tuple[float, float], ...] = _declare(
        (),
        "Gain map",
        "Other gains for ratings, as in 4:1,5:3.",
        "RATING:GAIN,..",
        _gain_map,
        "RATING:GAIN pairs, each rating once and no gain below 0, such as 4:1,5:3",
        control="text",
    )
    item_to_item: bool = _declare(
        False, "Item to item", "A run's user is a seed item.", "", _switch, "true or false", control="switch"
    )
    seed: int = _declare(
        0,
        "Seed",
        "For all that is random.",
        "N",
        _whole(0, MAX_SEED),
        "a whole number from 0 to 2^63",
        control="text",
        scoring=False,
    )
    expected_split: str | None = _declare(
        None,
        "Expected split",
        "The planned shares of an A/B test's arms, as in 90:10 or old=90:new=10. By default they are equal.",
        "A:B",
        parse_split,
        "a share above 0 for each arm, such as 90:10 or old=90:new=10",
        scoring=False,
    )
    allow: tuple[str, ...] = _declare(
        (),
        "Accepted findings",
        "The code of a serious finding to accept, so that a winner is named in spite of it.",
        "CODE",
        _codes,
        "the code of a finding, such as no-overlap",
        scoring=False,
        repeated=True,
    )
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
        chosen: dict[str, Any] = {"ties": "file"} if preset.rules else {}  # a preset is a choice of ties too
        return cls(**chosen | {name: value for rule in preset.rules for name, value in rule.settings.items()} | typed)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return PRESETS[self.preset].rules if self.preset in PRESETS else ()

    @property
    def scoring(self) -> Settings:
        """The settings as a cache's key: those that no score depends on are put back to their defaults."""
        return replace(self, **{name: getattr(Settings, name) for name, one in SETTINGS.items() if not one.scoring})

    def to_dict(self) -> dict[str, Any]:
        """The settings as JSON values, under the names of their flags."""
        values = {field.name.replace("_", "-"): getattr(self, field.name) for field in fields(self)}
        lists = {"tiers": list(self.tiers), "allow": list(self.allow)}
        return values | lists | {"gain-map": {f"{a:.15g}": b for a, b in self.gain_map}}


# It changes how the files are read, and so is a choice of the study's `Job`, which no view can undo.
NEXT_ITEM = Setting(
    "Next item",
    "The truth is a log of events, and each list predicts the event after its step.",
    parse=_switch,
    wanted="true or false",
    control="switch",
)
SETTINGS: dict[str, Setting] = {one.name: one.metadata["setting"] for one in fields(Settings) if one.metadata}
NAMES = tuple(SETTINGS)
PRESET_ONLY = tuple(one.name for one in fields(Settings) if not one.metadata)


def parse_setting(name: str, value: Any) -> Any:
    """Check one setting that the user gave, and return it in its type."""
    if name not in SETTINGS:
        raise InputError(f"There is no setting '{name}'. {suggest(name, NAMES)}")
    return SETTINGS[name].read(name, value)
