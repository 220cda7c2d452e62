"""What `result.check()` returns."""

from __future__ import annotations

from typing import Any

from dashboard.tables.decision import decision_markdown, decision_text
from metrics.analysis.decision import Decision


class Check:
    """The decision of a check. It is true only if it passes, and prints as `recscope check` does.

    Attributes:
        outcome: "pass", "fail" or "unsure".
    """

    def __init__(self, decision: Decision) -> None:
        self._decision, self.outcome = decision, decision.outcome

    def __bool__(self) -> bool:
        return self.outcome == "pass"

    def __repr__(self) -> str:
        return decision_text(self._decision)

    def to_markdown(self) -> str:
        """The block for a pull request, as `--format markdown` prints it."""
        return decision_markdown(self._decision)

    def to_dict(self) -> dict[str, Any]:
        """The outcome, the conditions and the findings, as `--format json` prints them."""
        return self._decision.to_dict()
