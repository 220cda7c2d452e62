"""Choosing each model's best setting under conditions, and confirming the choice on other data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from metrics.analysis.comparing import Comparison
from metrics.analysis.eligibility import Aside
from metrics.analysis.experiments.datasets import found_in
from metrics.analysis.experiments.sweeps import by_model
from metrics.analysis.gates import Requirement, check_requirement
from metrics.analysis.standing import Standing
from metrics.analysis.view import View
from metrics.analysis.wording import counted, inline, listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.messages import argument
from metrics.run_key import RunKey


@dataclass(frozen=True)
class Confirmation:
    """The chosen systems' scores in another study. `against` has the winner against each other chosen system."""

    study: str
    column: Standing
    against: Sequence[Comparison]
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Selection:
    """The choice among a view's systems. `among` is the standing of those that meet every condition, if any does."""

    column: Standing
    conditions: Sequence[tuple[Requirement, Standing]]
    among: Standing | None
    aside: Mapping[str, Aside]  # those that meet every condition and do as well, but may not be called best
    confirmation: Confirmation | None = None

    @property
    def eligible(self) -> list[str]:
        """The systems that meet every condition and may be called best, best first."""
        if self.among is None or self.among.withholding or self.among.unfair:
            return []
        return [name for name in self.among.ranked if name not in self.among.focus.aside]

    @property
    def against(self) -> Sequence[Comparison]:
        """The winner against each other eligible system."""
        return [one for one in self.among.against if one.baseline in self.eligible] if self.among else []

    @property
    def best(self) -> str | None:
        return self.eligible[0] if self.eligible else None

    @property
    def chosen(self) -> dict[str, str]:
        """Each model's best eligible system, best first."""
        return {model: own[0] for model, own in by_model(self.eligible).items()}

    @property
    def level(self) -> list[str]:
        """The eligible systems that the winner does not clearly beat."""
        return [name for name in self.among.level if name in self.eligible] if self.among else []

    def confirmed(self, system: str) -> float | None:
        return self.confirmation.column.values.get(system) if self.confirmation else None

    @property
    def findings(self) -> list[Finding]:
        """About the choice itself. Those about the data come from the evaluation."""
        found = [
            Finding(
                "condition-without-value",
                "warning",
                f"some systems have no {inline(column.spec.label)}",
                len(lacking),
                "system",
                f"They do not meet the condition: {listed(lacking)}.",
                f"The first {column.scores[lacking[0]].reason}.",
            )
            for _, column in self.conditions
            if (lacking := [name for name in self.column.values if name not in column.values])
        ]
        if not self.among:
            found.append(Finding("none-eligible", "warning", "no system meets every condition", action="Loosen one."))
        elif self.confirmation:
            found += self.confirmation.findings
        elif len(self.eligible) > 1:
            cure = "Choose on validation data, and name the test data with " + argument("confirm_on") + "."
            summary = f"the best of {len(self.eligible):,} was chosen on the data that scores it"
            found.append(_flattered(summary, cure))
        return found

    def to_dict(self) -> dict[str, Any]:
        """As `select --format json` prints it, without the findings."""
        values = self.column.values
        chosen = {
            model: {
                "system": system,
                "parameters": RunKey(system).parameters,
                "score": values[system],
                "confirmed": self.confirmed(system),
            }
            for model, system in self.chosen.items()
        }
        return {"best": self.best, "chosen": chosen, "indistinguishable": self.level}


def _flattered(summary: str, cure: str) -> Finding:
    effect = "Until then the score is flattered by the choice: the winner is partly the luckiest."
    return Finding("selection-bias", "warning", summary, action=cure, effect=effect)


def select(view: View, where: Sequence[Requirement] = ()) -> Selection:
    """Choose the best by the main metric of the systems that meet every condition.

    Raises Unavailable if none has a score.
    """
    spec = view.metric
    if not spec.sign:
        raise InputError(
            f"Neither direction of {inline(spec.label)} is better, so it cannot choose a winner. Choose another with "
            + argument("metrics")
            + ", and make this one a condition."
        )
    standing, bounded = view.standing(), [view.standings([wanted.metric])[0] for wanted in where]
    failed = {gate.system for one in where for gate in check_requirement(view, one, view.systems) if not gate.passed}
    meeting = [name for name in view.systems if name in standing.values and name not in failed]
    # A system that is set aside among all stays so among the few that meet the conditions.
    contends = any(name not in standing.focus.aside for name in meeting) or standing.unfair
    among = (view.among(meeting) if failed else view).lead() if meeting and contends else None
    aside = among.passed_over if among else {name: standing.focus.aside[name] for name in meeting}
    return Selection(standing, list(zip(where, bounded, strict=True)), among, aside)


def confirm(selection: Selection, view: View, test: Evaluation, name: str) -> Selection:
    """Score the systems that were chosen in the view in the study `test`, called `name`. The choice stays as it is."""
    chosen, spec, chosen_on = list(selection.chosen.values()), test.spec(str(view.metric)), view.evaluation
    present = [system for system in chosen if system in test.systems]
    there = View(test, present, spec, selection.best or "", view.test_config)
    column = there.standings([spec])[0]
    scored = [system for system in chosen if system in column.values]
    findings = [found_in(name, one) for one in there.findings if one.system in (None, *chosen)]
    if lacking := [system for system in chosen if system not in scored]:
        summary = f"{name} has no {inline(spec.label)} for {counted(len(lacking), 'chosen system')}: {listed(lacking)}"
        cure = "Add the run there, under the same name."
        findings.append(Finding("not-confirmed", "warning", summary, action=cure, effect="It has no confirmed score."))
    if _truths(chosen_on) & _truths(test):
        findings.append(_flattered(f"{name} has the truth on which the choice was made", "Confirm on another truth."))
    ours, theirs = chosen_on.settings.to_dict(), test.settings.to_dict()
    if differing := [key for key in ours if key not in ("k", "allow") and ours[key] != theirs[key]]:
        summary, effect = f"{name} has another {listed(differing)}", "The two scores do not measure the same."
        findings.append(
            Finding("settings-differ", "warning", summary, action="Each study kept its own.", effect=effect)
        )
    tests = replace(there, systems=scored).compare([spec])[0] if selection.best in scored else []
    against = [one.reversed() for one in tests]
    return replace(selection, confirmation=Confirmation(name, column, against, findings))


def _truths(evaluation: Evaluation) -> set[str]:
    return {source.digest for source in evaluation.metadata.sources if source.kind == "truth" and source.digest}
