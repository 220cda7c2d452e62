"""What identifies a run."""

from __future__ import annotations

import re
from dataclasses import dataclass

_PARAMETER = re.compile(r"[_,/]([^_,/=][^,/=]*)=([^_,/]*)")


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
        first = re.search(r"[_,/][^_,/=]+=", self.system)
        return self.system[: first.start()] if first else self.system

    def __str__(self) -> str:
        return f"{self.system} ({self.replicate})" if self.replicate else self.system
