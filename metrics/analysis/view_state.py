"""A view: all that a reader has chosen, as one value. Links, kept studies and saved evaluations store it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from metrics.errors import InputError
from metrics.stats.significance import CORRECTIONS, TESTS, TestConfig
from metrics.study import settings
from metrics.study.settings import Setting

# The fields of `TestConfig`, which checks them.
STATISTICS = {
    "test": Setting("Test", "The test: two-sided, and paired by user.", choices=tuple(TESTS), control="menu"),
    "correction": Setting(
        "Correction",
        "For several tests: Holm's, Benjamini–Hochberg or none.",
        choices=tuple(CORRECTIONS),
        control="menu",
    ),
    "alpha": Setting(
        "Alpha",
        "The level of tests and intervals: how often chance may pass for a difference.",
        "X",
        float,
        control="text",
    ),
}
# Choices go by their URL parameters, which are the names of the command line's flags.
SETTINGS = tuple(name.replace("_", "-") for name in settings.NAMES)
REPEATED = tuple(name for name, setting in settings.SETTINGS.items() if setting.repeated)
SEVERAL = (*REPEATED, "segment")  # the flags that hold a list
FLAGS = (*SETTINGS, *STATISTICS, "baseline", "segment")
NAMES = (*FLAGS, "system", "best-settings", "display-name", "metric", "add", "id", "q", "present", "screen")
PAGE = "page."  # starts the name of a control inside a page
PAGE_SYSTEM = f"{PAGE}system-"  # starts that of a control that picks a system


def is_choice(name: str) -> bool:
    return name in NAMES or name.startswith(PAGE)


def as_text(value: Any) -> str:
    """A value as a URL has it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):  # tiers, or a gain map
        return ",".join(":".join(map(as_text, part)) if isinstance(part, tuple) else as_text(part) for part in value)
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def renamed_in(condition: str, old: str, new: str) -> str:
    """Give a system its new name in a segment's condition on scores, such as "ndcg@10 of ease == 0"."""
    return re.sub(rf"(?<= of ){re.escape(old)}(?=\s*(?:[<>]|[=!]?=|$))", lambda _: new, condition)


@dataclass(frozen=True)
class ViewState:
    """Each choice as the texts that a URL has for it. A choice that is absent takes its default.

    It may name what the study lacks, such as a system that was removed. Whoever shows it must say so.
    """

    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> ViewState:
        """From values under flags' or keywords' names. Names that are no choice are ignored."""
        return cls().changed(
            {name if name.startswith(PAGE) else name.replace("_", "-"): v for name, v in values.items()}
        )

    def changed(self, values: Mapping[str, Any]) -> ViewState:
        """A list gives a choice several values. None or a blank puts it back to its default."""
        choices = dict(self.choices)
        for name, value in values.items():
            several = isinstance(value, list) or (name in SEVERAL and isinstance(value, tuple))
            texts = (as_text(part) for part in (value if several else [value]) if part is not None)
            choices[name] = tuple(dict.fromkeys(filter(None, texts)))
        return ViewState({name: texts for name, texts in choices.items() if texts and is_choice(name)})

    def __or__(self, other: ViewState) -> ViewState:
        return ViewState({**self.choices, **other.choices})

    def without(self, names: Iterable[str]) -> ViewState:
        return self.changed(dict.fromkeys(names))

    def all(self, name: str) -> list[str]:
        return list(self.choices.get(name, ()))

    def get(self, name: str) -> str | None:
        return self.choices[name][-1] if name in self.choices else None

    def renamed(self, old: str, new: str) -> ViewState:
        """The same view after a system gets a new name."""
        names = [n for n in self.choices if n in ("system", "baseline", "primitive") or n.startswith(PAGE_SYSTEM)]
        moved = {name: [new if text == old else text for text in self.choices[name]] for name in names}
        moved["segment"] = [renamed_in(text, old, new) for text in self.all("segment")]
        moved["display-name"] = [
            new + text.removeprefix(old) if text.startswith(f"{old}=") else text for text in self.all("display-name")
        ]
        return self.changed(moved)

    def value(self, name: str) -> Any:
        """A flag's value in its own type; None if it is not chosen. A bad one raises InputError."""
        if (text := self.get(name)) is None:
            return None
        if name in STATISTICS:
            with suppress(ValueError):
                text = STATISTICS[name].parse(text)
            return getattr(TestConfig.of(**{name: text}), name)
        given = self.all(name) if name in SEVERAL else text
        return settings.parse_setting(name.replace("-", "_"), given) if name in SETTINGS else text

    def to_dict(self) -> dict[str, list[str]]:
        return {name: list(texts) for name, texts in self.choices.items()}

    def to_toml(self, unusable: Collection[str] = ()) -> dict[str, Any]:
        """The flags under their own names, where commands read them, and all else in a table `view`.

        The `unusable` choices, which would make a command fail, go into that table too.
        """
        flags = {}
        for name in (name for name in FLAGS if name in self.choices and name not in unusable):
            try:
                value = self.value(name)
                flags[name] = (
                    self.all(name) if name in SEVERAL else self.get(name) if isinstance(value, tuple) else value
                )
            except InputError:
                continue
        return flags | {"view": self.without(flags).to_dict()}
