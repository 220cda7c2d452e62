"""The inputs that a metric can need, and what is said when one is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from metrics.errors import Unavailable
from metrics.study.configured import Scene


@dataclass(frozen=True)
class Need:
    words: str
    met: Callable[[Scene, str], bool]


def _run_has(role: str) -> Callable[[Scene, str], bool]:
    return lambda scene, system: role in (scene.study.systems[system].run_roles or ())


def _of_primitive(met: Callable[[Scene, str], bool]) -> Callable[[Scene, str], bool]:
    return lambda scene, _: scene.settings.primitive is not None and met(scene, scene.settings.primitive)


def _has_predictions(scene: Scene, system: str) -> bool:
    return scene.study.systems[system].predictions


def _has_primitive(scene: Scene, _: str) -> bool:
    name = scene.settings.primitive
    return scene.study.history is not None if name is None else name in scene.study.listing_systems


NEEDS = {
    "run": Need("a run", _run_has("item")),
    "scores": Need("a score column in the run", _run_has("score")),
    "snapshots": Need("a snapshot column in the run", _run_has("snapshot")),
    "predictions": Need("predictions", _has_predictions),
    "truth": Need("truth", lambda scene, _: scene.study.truth is not None),
    "truth times": Need(
        "a time column in the truth", lambda scene, _: scene.study.truth is None or scene.truth.time is not None
    ),
    "history": Need("history", lambda scene, _: scene.study.history is not None),
    "known": Need("history or known items", lambda scene, _: bool(scene.study.history or scene.study.known_table)),
    "items": Need("an items table with attributes", lambda scene, _: bool(scene.catalog.described_by)),
    "categories": Need("item categories", lambda scene, _: "categories" in scene.catalog.columns),
    # Which of the three serves depends on an option, so `similarity_of` has the last word.
    "similarity": Need("history, item categories or embeddings", lambda scene, _: True),
    "blocked": Need("blocked items", lambda scene, _: scene.catalog.blocked is not None),
    "events": Need("events", lambda scene, system: system in (scene.study.events or ())),
    "primitive": Need("history or a --primitive system with a run", _has_primitive),
    "primitive scores": Need("a --primitive system with scores", _of_primitive(_run_has("score"))),
    "primitive predictions": Need("a --primitive system with predictions", _of_primitive(_has_predictions)),
    "two runs": Need("a second system's run", lambda scene, _: len(scene.study.listing_systems) > 1),
    "item-to-item": Need("--item-to-item", lambda scene, _: scene.settings.item_to_item),
}


def require(scene: Scene, system: str, needs: Iterable[str]) -> None:
    if lacking := [NEEDS[need].words for need in needs if not NEEDS[need].met(scene, system)]:
        raise Unavailable(f"needs {' and '.join(lacking)}")
