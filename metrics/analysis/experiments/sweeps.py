"""A model's settings, read from the names of the systems, and its score along each parameter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from metrics.analysis.standing import Standing
from metrics.run_key import RunKey

Place = tuple[str, ...]  # a value for each of some parameters


@dataclass(frozen=True)
class Sweep:
    """The systems that are settings of one model, each with its parameters."""

    model: str
    settings: Mapping[str, Mapping[str, str]]

    def values(self, parameter: str) -> list[str]:
        """The values that were tried: numbers in rising order, and then words."""
        return sorted({own[parameter] for own in self.settings.values() if parameter in own}, key=_order)

    @property
    def varied(self) -> list[str]:
        """The parameters that were tried at two values or more."""
        names = dict.fromkeys(name for own in self.settings.values() for name in own)
        return [name for name in names if len(self.values(name)) > 1]

    def by_place(self, column: Standing, parameters: Sequence[str]) -> dict[Place, list[str]]:
        """The scored settings at each combination of values of these parameters, best first."""
        places: dict[Place, list[str]] = {}
        for system in column.ranked:
            own = self.settings.get(system, {})
            if all(name in own for name in parameters):
                places.setdefault(tuple(own[name] for name in parameters), []).append(system)
        return dict(sorted(places.items(), key=lambda pair: [_order(value) for value in pair[0]]))

    def is_edge(self, parameter: str, value: str) -> bool:
        """Whether this is the least or greatest of three or more numbers, so that a better one may lie beyond it."""
        numbers = [text for text in self.values(parameter) if math.isfinite(_order(text)[0])]
        return len(numbers) > 2 and value in (numbers[0], numbers[-1])


def _order(value: str) -> tuple[float, str]:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    return math.inf if math.isnan(number) else number, value


def by_model(systems: Iterable[str]) -> dict[str, list[str]]:
    """The systems of each model, in the order given. A name with no parameters is a model of its own."""
    models: dict[str, list[str]] = {}
    for system in systems:
        models.setdefault(RunKey(system).model, []).append(system)
    return models


def sweeps_of(systems: Iterable[str]) -> dict[str, Sweep]:
    """By model, those in which a parameter varies."""
    found = (Sweep(model, {name: RunKey(name).parameters for name in own}) for model, own in by_model(systems).items())
    return {sweep.model: sweep for sweep in found if sweep.varied}


def best_settings(order: Sequence[str]) -> list[str]:
    """Pick each model's first system from a view's `order`, which has the best first."""
    return [own[0] for own in by_model(order).values()]
