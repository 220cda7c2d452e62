"""What `result.segments()` returns, and `recscope segments` prints."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import pandas as pd

from dashboard import escape
from dashboard.tables.segments import found_sheet, gaps_sheet, how_found, profile_sheet
from dashboard.tables.sheet import WRITERS
from metrics.analysis.against_rest import against_rest, profile
from metrics.analysis.comparing import choose_system
from metrics.analysis.found_segments import find_segments
from metrics.analysis.statements.segments import AgainstRest, FoundFirst, SetApart
from metrics.analysis.user_scores import by_user
from metrics.analysis.view import View
from metrics.errors import InputError, Unavailable
from metrics.messages import as_flag

FOUND = ("kind", "system", "baseline", "conditions", "users", "difference", "low", "high", "p_adjusted")


class Segments:
    """The segments that the search found and, for a result with a segment of its own, that one against the rest.

    It prints as `recscope segments` does.

    Attributes:
        found: A row for each segment: its `kind`, `conditions` and `sentence`, and the figures of the held-out users.
        against_rest: A row for each system: its score `inside` and `outside` the segment, with Welch's test.
        profile: A row for each fact, with the largest standardised difference from the rest first.
    """

    def __init__(self, view: View, system: str | None = None) -> None:
        evaluation = view.evaluation
        try:
            self._view = view = by_user(view)
            self._system = choose_system("system", system, view.systems) if system else view.standing().leader
            has_rest = evaluation.metadata.audience_size < evaluation.everyone.metadata.audience_size
            self._gaps, self._traits = (against_rest(view), profile(evaluation)) if has_rest else ({}, [])
            self._found, self._searched = [], False
            with suppress(
                *[Unavailable] * bool(evaluation.metadata.settings.get("segment"))
            ):  # a segment's own figures stand without a search
                self._found, self._searched = find_segments(view, self._system), True
        except Unavailable as error:
            raise InputError(
                "There are no segments to search: " + f"{error.lack}. " + error.lack.cure_message
            ) from None
        data = self.to_dict()
        self.found = pd.DataFrame(data["found"], columns=[*FOUND, "all_users", "sentence"])
        self.against_rest = pd.DataFrame.from_dict(data.get("against_rest", {}), "index", float).rename_axis("system")
        self.profile = pd.DataFrame(data.get("profile", []))

    def to_dict(self) -> dict[str, Any]:
        """All of it, as `--format json` prints it."""
        view = self._view
        data: dict[str, Any] = {"metric": str(view.metric)}
        data["found"] = [one.to_dict() | {"sentence": view.worded(str(one))} for one in self._found]
        if view.evaluation.conditions:
            data["against_rest"] = {
                name: {key: None if math.isnan(value) else value for key, value in gap.to_dict().items()}
                for name, gap in self._gaps.items()
            }
            data["profile"] = [one.to_dict() for one in self._traits]
        return data | {"findings": [finding.worded(as_flag).to_dict() for finding in view.findings]}

    def _written(self, format: str) -> str:
        """Write the sentences and the tables. CSV holds one table: the segment against the rest, or those found."""
        view, picked, write = self._view, self._view.evaluation.picked_by_scores, WRITERS[format]
        gaps, found = gaps_sheet(self._gaps, view.test_config.level), found_sheet(self._found, view)
        if format == "csv":
            return write(gaps if self._gaps else found)

        def said(*sentences: object) -> str:
            clean = {"table": escape.line, "markdown": escape.markdown, "latex": lambda text: f"% {escape.latex(text)}"}
            return ("\n" if format != "markdown" else "\n\n").join(
                clean[format](view.worded(f"{one}.")) for one in sentences
            ) + "\n"

        parts = [said(AgainstRest(self._gaps, view.test_config.alpha, picked)), write(gaps)] if self._gaps else []
        parts += [said(SetApart(self._traits)), write(profile_sheet(self._traits))] if self._traits else []
        if self._found:
            parts += [said(*self._found), write(found)]
        elif self._searched:
            parts.append(said(FoundFirst([], self._system), how_found(view).removesuffix(".")))
        return "\n".join([*parts, said(f"{view.metric.label}; {'; '.join(view.protocol())}")])

    def __repr__(self) -> str:
        return self._written("table").rstrip()
