"""The inputs that a metric can need, and what is said when one is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from metrics.errors import Unavailable
from metrics.study.configured import ConfiguredStudy


@dataclass(frozen=True)
class Need:
    words: str
    met: Callable[[ConfiguredStudy, str], bool]


def _run_has(role: str) -> Callable[[ConfiguredStudy, str], bool]:
    return lambda configured, system: role in (configured.study.systems[system].run_roles or ())


def _of_primitive(met: Callable[[ConfiguredStudy, str], bool]) -> Callable[[ConfiguredStudy, str], bool]:
    return lambda configured, _: (
        configured.settings.primitive is not None and met(configured, configured.settings.primitive)
    )


def _has_predictions(configured: ConfiguredStudy, system: str) -> bool:
    return configured.study.systems[system].predictions


def _has_primitive(configured: ConfiguredStudy, _: str) -> bool:
    name = configured.settings.primitive
    return configured.study.history is not None if name is None else name in configured.study.listing_systems


NEEDS = {
    "run": Need("a run", _run_has("item")),
    "scores": Need("a score column in the run", _run_has("score")),
    "snapshots": Need("a snapshot column in the run", _run_has("snapshot")),
    "predictions": Need("predictions", _has_predictions),
    "truth": Need("truth", lambda configured, _: configured.study.truth is not None),
    "truth times": Need(
        "a time column in the truth",
        lambda configured, _: configured.study.truth is None or configured.truth.time is not None,
    ),
    "history": Need("history", lambda configured, _: configured.study.history is not None),
    "known": Need(
        "history or known items", lambda configured, _: bool(configured.study.history or configured.study.known_table)
    ),
    "items": Need("an items table with attributes", lambda configured, _: bool(configured.catalog.described_by)),
    "categories": Need("item categories", lambda configured, _: "categories" in configured.catalog.columns),
    # Which of the three serves depends on an option, so `similarity_of` has the last word.
    "similarity": Need("history, item categories or embeddings", lambda configured, _: True),
    "blocked": Need("blocked items", lambda configured, _: configured.catalog.blocked is not None),
    "events": Need("events", lambda configured, system: system in (configured.study.events or ())),
    "primitive": Need("history or a --primitive system with a run", _has_primitive),
    "primitive scores": Need("a --primitive system with scores", _of_primitive(_run_has("score"))),
    "primitive predictions": Need("a --primitive system with predictions", _of_primitive(_has_predictions)),
    "two runs": Need("a second system's run", lambda configured, _: len(configured.study.listing_systems) > 1),
    "item-to-item": Need("--item-to-item", lambda configured, _: configured.settings.item_to_item),
}


def require(configured: ConfiguredStudy, system: str, needs: Iterable[str]) -> None:
    if lacking := [NEEDS[need].words for need in needs if not NEEDS[need].met(configured, system)]:
        raise Unavailable(f"needs {' and '.join(lacking)}")
