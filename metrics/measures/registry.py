"""Every metric, declared once. The parser, the menus, the glossary and the reference page all read this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

from metrics.measures.averaging import Over
from metrics.measures.options import Option

Options = Mapping[str, Any]
Direction = Literal["higher", "lower", "neither"]
# list: cut at k unless told otherwise; none: takes no cut-off; optional: means something else with one.
Cutoff = Literal["list", "none", "optional"]
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
# A trait of a metric, or a function that derives it from the options in force.
Trait: TypeAlias = T | Callable[[Options], T]


@dataclass(frozen=True, eq=False)
class Metric:
    """The declaration of a metric: how it is computed, what it needs, and how it is explained.

    `compute(context, **options)` returns a value per user, or an outcome from `metrics.measures.outcomes`.
    """

    name: str
    title: str
    family: str
    compute: Callable[..., Any]
    summary: str  # one plain sentence
    formula: str  # LaTeX
    use: str
    caveat: str
    needs: Trait[str]  # keys of NEEDS, between commas
    over: Trait[Over]
    range: str = "0 to 1"
    direction: Direction = "higher"
    cutoff: Trait[Cutoff] = "list"
    options: Mapping[str, Option] = field(default_factory=dict)
    titles: Mapping[tuple[str, Any], str] = field(default_factory=dict)  # another title for an (option, value)
    aliases: tuple[str, ...] = ()
    empty: Trait[float] = 0.0  # the value of an empty list
    undefined: str = ""  # why there may be no value, where `over` does not say it
    conflict: Callable[[Options], str | None] = lambda _: None  # why these options do not go together
    source: str = ""
    every_slot: bool = False  # whether it sees the items outside the catalogue, though it only describes lists
    own_function: Callable[..., Any] | None = None  # what a user registered

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: option.default for name, option in self.options.items()}


REGISTRY: dict[str, Metric] = {}
FAMILIES: dict[str, str] = {}  # title -> the question that it answers
OWN_FAMILY = "Your own"  # marks the metrics that a user registered, in saved files too


def trait(value: Trait[T], options: Options) -> T:
    return value(options) if callable(value) else value


def lookup(name: str) -> Metric | None:
    return REGISTRY.get(name) or next((metric for metric in REGISTRY.values() if name in metric.aliases), None)


def family(title: str, question: str, **shared: Any) -> Callable[..., Callable[[F], F]]:
    """A decorator that declares the metrics of one family. `shared` holds what most of them have in common."""
    FAMILIES[title] = question

    def metric(label: str, *, name: str = "", **traits: Any) -> Callable[[F], F]:
        def declare(compute: F) -> F:
            declared = Metric(name or compute.__name__, label, title, compute, **shared | traits)
            for word in (declared.name, *declared.aliases):
                if lookup(word):
                    raise ValueError(f"There is already a metric named '{word}'.")
            REGISTRY[declared.name] = declared
            return compute

        return declare

    return metric
