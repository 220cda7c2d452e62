"""The kinds of option that a card may have. Each is a control on a page, and a keyword in `result.plot`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from metrics.analysis.view import View
from metrics.analysis.view_state import PAGE_SYSTEM
from metrics.errors import InputError, Unavailable
from metrics.kinds import Kind
from metrics.lacks import lack_of
from metrics.measures.spec import Spec
from metrics.suggest import suggest

Chosen = Mapping[str, Any]  # the values of the card's earlier options


@dataclass(frozen=True, kw_only=True)
class Option:
    """An option with no control of its own. `default` is a value, or a function of the view and the earlier options."""

    default: Any = None

    def usual(self, view: View, chosen: Chosen) -> Any:
        return self.default(view, chosen) if callable(self.default) else self.default

    def read(self, name: str, given: Any, view: View, chosen: Chosen) -> Any:
        """Check the value that was given under this name. None stands for the default."""
        return self.usual(view, chosen) if given is None else given


@dataclass(frozen=True)
class RawTable(Option):
    """A table of the study as it was read, such as the events. The page or `result.plot` supplies it."""

    kind: Kind

    def read(self, name: str, given: Any, view: View, chosen: Chosen) -> Any:
        if given is None:
            raise Unavailable(lack_of(self.kind if view.evaluation.has_raw else "raw data"))
        return given


@dataclass(frozen=True)
class Control(Option):
    """An option that a page lets the reader set. `key` is its name in the URL, which may hold "{earlier_option}"."""

    label: str
    key: str
    help: str | None = None


@dataclass(frozen=True, kw_only=True)
class Switch(Control):
    """On or off. It is on offer only where `when` holds."""

    default: bool = False
    when: Callable[[View, Chosen], bool] = lambda view, chosen: True


@dataclass(frozen=True, kw_only=True)
class NumberInput(Control):
    """A number from `low` to `high`, and a whole one if they are."""

    low: float
    high: float
    slider: bool = False

    def read(self, name: str, given: Any, view: View, chosen: Chosen) -> Any:
        whole = isinstance(self.low, int)
        if given is not None and not (
            isinstance(given, Integral if whole else Real) and self.low <= float(given) <= self.high
        ):
            raise InputError(
                f"{name} cannot be {given!r}. Give a {'whole ' * whole}number from {self.low} to {self.high}."
            )
        return super().read(name, given, view, chosen)


@dataclass(frozen=True)
class MetricPicker(Control):
    """Any metric. The default is the main one."""

    def read(self, name: str, given: Any, view: View, chosen: Chosen) -> Spec:
        return view.spec(super().read(name, given, view, chosen))


@dataclass(frozen=True, kw_only=True)
class Picker(Control):
    """One of some values, each under the words that the page has for it. The default is the first."""

    offer: Mapping[str, Any] | Callable[[View, Chosen], Mapping[str, Any] | Sequence[str]]
    look: Literal["buttons", "menu", "systems"] = "buttons"
    check: Callable[[View, Any], Any] = lambda view, given: given  # the value that a given one is a variant of

    def offered(self, view: View, chosen: Chosen) -> Mapping[str, Any]:
        found = self.offer(view, chosen) if callable(self.offer) else self.offer
        return found if isinstance(found, Mapping) else {name: name for name in found}

    def read(self, name: str, given: Any, view: View, chosen: Chosen) -> Any:
        values = list(self.offered(view, chosen).values())
        if given is None:
            return usual if (usual := self.usual(view, chosen)) in values else values[0]
        if self.check(view, given) in values or (given := str(given)) in values:
            return given
        raise InputError(f"{name} cannot be '{given}'. {suggest(given, list(map(str, values)))}")


def having(view: View, what: str, least: int = 1) -> list[str]:
    """The systems that have a run, say, the leader first. Raises Unavailable if there are fewer than `least`."""
    if len(systems := [name for name in view.order if name in view.systems_with(what)]) < least:
        raise view.needing(what if least == 1 else "two runs")
    return systems


def system_choice(key: str, offer: Callable[[View, Chosen], Sequence[str]], label: str = "System") -> Picker:
    """An option that is one of the offered systems."""
    return Picker(label, PAGE_SYSTEM + key, offer=offer, look="systems")


def two_runs(key: str, label: str) -> dict[str, Any]:
    """The options `system` and `other`: by default the leader, and the baseline or else the runner-up."""

    def first(view: View, chosen: Chosen) -> list[str]:
        return sorted(having(view, "run", 2), key=lambda name: name == chosen.get("other"))

    def second(view: View, chosen: Chosen) -> list[str]:
        return sorted((name for name in having(view, "run") if name != chosen["system"]), key=view.baseline.__ne__)

    return {"system": system_choice(f"{key}-system", first), "other": system_choice(f"{key}-other", second, label)}


def column_choice(key: str, default: Any = None) -> Picker:
    """An option that is a column of the items table."""

    def columns(view: View, chosen: Chosen) -> list[str]:
        if not view.evaluation.metadata.item_columns:
            raise Unavailable(lack_of("items"))
        return list(view.evaluation.metadata.item_columns)

    return Picker("Attribute", key, offer=columns, look="menu", default=default)


RUN = system_choice("run-system", lambda view, _: having(view, "run"))
CHALLENGER = system_choice("challenger", lambda view, _: view.challengers())
