"""Metrics as people type them: `ndcg(gain=exp)@10`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from metrics.errors import InputError, Unavailable
from metrics.measures.averaging import Over, average
from metrics.measures.context import Context
from metrics.measures.needs import require
from metrics.measures.options import write_value
from metrics.measures.outcomes import Outcome, Score
from metrics.measures.registry import REGISTRY, Metric, lookup, trait
from metrics.study.presets import Rule
from metrics.study.settings import MAX_K, Settings
from metrics.suggest import suggest

_SPEC = re.compile(r"\s*(?P<name>[\w-]+)\s*(?:\((?P<options>.*)\))?\s*(?:@\s*(?P<k>\S+))?\s*", re.DOTALL)
_OPTION = re.compile(r"""\s*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|'([^']*)'\s*|([^,]*))(?:,|$)""")


@dataclass(frozen=True)
class Spec:
    """A metric with every option and its cut-off settled. `k` is None for the whole list, or no cut-off."""

    metric: Metric
    values: tuple[tuple[str, Any], ...]
    k: int | None
    has_cutoff: bool  # whether a cut-off applies at all
    typed: tuple[str, ...] = field(default=(), compare=False)

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.values)

    @property
    def needs(self) -> list[str]:
        return [need.strip() for need in trait(self.metric.needs, self.options).split(",")]

    @property
    def over(self) -> Over:
        return trait(self.metric.over, self.options)

    @property
    def undefined(self) -> str:
        """Why the metric may lack a value though all its inputs are there."""
        return self.metric.undefined or f"there are no {self.over.value}"

    @property
    def sign(self) -> int:
        """1 if higher is better, −1 if lower is, 0 if neither."""
        return {"higher": 1, "lower": -1, "neither": 0}[self.metric.direction]

    @property
    def describes_lists(self) -> bool:
        """Whether it describes the listed items, as novelty does, and judges them by no truth, log or blocklist."""
        needs, own = set(self.needs), self.metric.every_slot or self.metric.own_function
        return bool(needs & {"run", "snapshots"}) and not (needs & {"truth", "logged", "blocked"} or own)

    @property
    def rests_on_predicted_rows(self) -> bool:
        """Whether it scores only the truth rows that a system predicts, so that skipping hard ones would pay."""
        return set(self.needs) == {"predictions", "truth"} and self.metric.name != "prediction_coverage"

    @property
    def checked_depth(self) -> int | None:
        """For a metric of blocked items, how deep the lists outside the audience must be checked; otherwise None."""
        return (self.k or MAX_K) if "blocked" in self.needs else None

    def _write(self, names: Sequence[str]) -> str:
        options = ",".join(f"{name}={write_value(value)}" for name, value in self.values if name in names)
        return (
            self.metric.name + (f"({options})" if options else "") + (f"@{self.k or 'all'}" if self.has_cutoff else "")
        )

    @property
    def key(self) -> str:
        """The spec with every option spelt out, so that it means the same under any preset."""
        return self._write([name for name, value in self.values if value is not None])

    def __str__(self) -> str:
        return self._write(self.typed)

    @property
    def label(self) -> str:
        """The name for people: "nDCG@10"."""
        titled = {name: title for (name, value), title in self.metric.titles.items() if (name, value) in self.values}
        words = [
            name.replace("_", " ") if value is True else f"{name.replace('_', ' ')} {write_value(value)}"
            for name, value in self.values
            if name in self.typed and name not in titled
        ]
        if {"column", "value"} <= set(self.typed):
            words = [f"{self.options['column']}: {self.options['value']}"]
        words += ["whole list"] if self.has_cutoff and self.k is None else []
        title = next(iter(titled.values()), self.metric.title)
        return title + (f"@{self.k}" if self.k else "") + (f" ({', '.join(words)})" if words else "")

    def at(self, k: int | None) -> Spec:
        return replace(self, k=k, has_cutoff=True)

    def compute(self, context: Context) -> Outcome:
        options = self.options
        try:
            require(context.configured, context.run, self.needs)
            context = context.in_catalog if self.describes_lists else context
            arguments = {name + "_" * keyword.iskeyword(name): value for name, value in options.items()}
            # Overflow is caught as infinity, and becomes a reason.
            with np.errstate(over="ignore"):
                result = self.metric.compute(context, **arguments)
        except Unavailable as error:
            return Score(None, 0, error.lack)
        return average(context, result, self.over, trait(self.metric.empty, options))


@dataclass(frozen=True)
class JointSpec(Spec):
    """A metric scored on users or rows that the other runs have a say in. `alone` is the metric itself."""

    @classmethod
    def of(cls, spec: Spec, *more: Any) -> Self:
        return cls(spec.metric, spec.values, spec.k, spec.has_cutoff, spec.typed, *more)

    @property
    def alone(self) -> Spec:
        return Spec(self.metric, self.values, self.k, self.has_cutoff, self.typed)

    @property
    def needs(self) -> list[str]:
        return [*super().needs, "two runs"]  # so that its answer is cached with all runs in its key


def write_spec(name: str, k: int | str | None = None, /, **options: Any) -> str:
    """The text of a spec, with values quoted where they must be."""
    written = ",".join(f"{option}={write_value(value)}" for option, value in options.items())
    return name + (f"({written})" if written else "") + (f"@{k}" if k else "")


def parse_spec(text: str, settings: Settings, rules: Sequence[Rule] | None = None) -> Spec:
    """Read a metric such as `ndcg@10`. Typed options win over the preset's `rules`, and those over defaults."""
    if not isinstance(text, str) or not (parts := _SPEC.fullmatch(text)):
        raise InputError(f"Cannot read the metric '{text}'. Write name, name@k or name(option=value,...)@k.")
    name = parts["name"].lower().replace("-", "_")
    if (metric := lookup(name)) is None:
        names = [word for known in REGISTRY.values() for word in (known.name, *known.aliases)]
        raise InputError(f"There is no metric '{parts['name']}'. {suggest(name, names, 'See `recscope metrics`.')}")
    typed = _parse_options(text, metric, parts["options"] or "")
    options = metric.defaults
    for rule in settings.rules if rules is None else rules:
        options |= rule.options if metric.name in rule.metrics else {}
    options |= typed
    if problem := metric.conflict(options):
        under = f" under the preset {settings.preset}" if settings.rules else ""
        raise InputError(f"'{text}'{under}: {problem}")
    k, has_cutoff = _parse_cutoff(text, trait(metric.cutoff, options), parts["k"], settings.k)
    return Spec(metric, tuple(options.items()), k, has_cutoff, tuple(typed))


def _parse_options(text: str, metric: Metric, body: str) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    at = 0
    while body[at:].strip():
        if not (found := _OPTION.match(body, at)):
            raise InputError(f"'{text}': cannot read '{body[at:].strip()}'. Write each option as name=value.")
        name, at = found[1].lower(), found.end()
        value = found[2].replace('""', '"') if found[2] is not None else found[3] or (found[4] or "").strip()
        if name not in metric.options:
            hint = suggest(name, metric.options) if metric.options else "It takes none."
            raise InputError(f"'{text}': {metric.name} has no option '{found[1]}'. {hint}")
        if name in typed:
            raise InputError(f"'{text}': the option {name} is given twice. Keep one.")
        try:
            typed[name] = metric.options[name].parse(value)
        except ValueError:
            raise InputError(f"'{text}': {name} cannot be '{value}'. Give {metric.options[name].allowed}.") from None
    return typed


def _parse_cutoff(text: str, kind: str, typed: str | None, default: int) -> tuple[int | None, bool]:
    if typed is None:
        return (default, True) if kind == "list" else (None, False)
    if typed.lower() == "all":
        return None, kind != "none"
    if not re.fullmatch(r"[0-9]{1,9}", typed) or not 1 <= int(typed) <= MAX_K:
        raise InputError(f"'{text}': the cut-off cannot be '{typed}'. Give a whole number from 1 to {MAX_K:,}, or all.")
    if kind == "none":
        raise InputError(f"'{text}': this metric takes no cut-off with these options. Leave out @{typed}.")
    return int(typed), True
