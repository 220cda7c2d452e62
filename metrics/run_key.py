"""What identifies a run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_PARAMETER = re.compile(r"[_,/]([^_,/=][^,/=]*)=([^_,/]*)")

_SEEDED = re.compile(r"(.*?)(?:^|[-_., ]|(?<=[a-z0-9])(?=Seed))(?i:seed)[-_= ]?([0-9]+)(.*)")


@dataclass(frozen=True)
class RunKey:
    """A system's lists or predictions from one training run. Its seed and fold are None if it has only one."""

    system: str
    seed: str | None = None
    fold: str | None = None

    @property
    def replicate(self) -> str:
        """Such as "fold=0,seed=2"; empty with neither."""
        return ",".join(f"{name}={value}" for name, value in (("fold", self.fold), ("seed", self.seed)) if value)

    @property
    def parameters(self) -> dict[str, str]:
        """The `key=value` parts of the name: `als_factors=16_reg=0.1` has factors and reg."""
        return dict(_PARAMETER.findall(self.system.removeprefix(self.model)))

    @property
    def model(self) -> str:
        """The name up to its first parameter: "als" for `als_factors=16_reg=0.1`."""
        # After a comma, a parameter's own name may hold underscores, as learning_rate does.
        first = re.search(r",[^,/=]+=|[_/][^_,/=]+=", self.system)
        return self.system[: first.start()] if first else self.system

    def __str__(self) -> str:
        return f"{self.system} ({self.replicate})" if self.replicate else self.system

    def counterpart(self, runs: Sequence[RunKey]) -> RunKey:
        """Of another system's runs, the one to set beside this: of the same fold, and of the same seed if it has it."""
        return max(runs, key=lambda run: (run.fold == self.fold, run.seed == self.seed))


def replicate_label(text: str) -> str:
    """A seed or fold as it is matched between files: 01 and 1.0 are 1."""
    return whole[1] if (whole := re.fullmatch(r"0*([0-9]+)(?:\.0*)?", text.strip())) else text.strip()


def seed_in_name(system: str) -> tuple[str, str] | None:
    """The rest of a name that seems to hold a seed, and that seed: `bpr_seed1` is seed 1 of bpr."""
    found = _SEEDED.fullmatch(system)
    return ((found[1] + found[3]).strip("-_., ") or "system", replicate_label(found[2])) if found else None


def by_fold(values: Mapping[RunKey, T]) -> dict[str | None, list[T]]:
    """The values of each fold's seeds."""
    folds: dict[str | None, list[T]] = {}
    for run, value in values.items():
        folds.setdefault(run.fold, []).append(value)
    return folds


def by_system(runs: Iterable[RunKey]) -> dict[str, list[RunKey]]:
    systems: dict[str, list[RunKey]] = {}
    for run in runs:
        systems.setdefault(run.system, []).append(run)
    return systems
