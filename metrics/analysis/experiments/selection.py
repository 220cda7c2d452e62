"""Choosing each model's best setting under conditions, and confirming the choice on other data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from metrics.analysis.comparing import Comparison, against_baseline
from metrics.analysis.experiments.datasets import found_in
from metrics.analysis.experiments.sweeps import by_model
from metrics.analysis.gates import Requirement, check_requirement
from metrics.analysis.leaderboard import MetricColumn, column_of, leaderboard
from metrics.analysis.wording import counted, inline, listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.stats.significance import TestConfig


@dataclass(frozen=True)
class Confirmation:
    """The chosen systems' scores in another study. `against` has the winner against each other chosen system."""

    study: str
    column: MetricColumn
    against: Sequence[Comparison]
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Selection:
    """`eligible` are the systems that meet every condition, best first. `against` has the winner against the rest."""

    column: MetricColumn
    conditions: Sequence[tuple[Requirement, MetricColumn]]
    eligible: Sequence[str]
    against: Sequence[Comparison] = field(default_factory=list)
    confirmation: Confirmation | None = None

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
        return [one.baseline for one in self.against if one.standing != "better"]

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
        if not self.eligible:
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


def _against_the_rest(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], test_config: TestConfig
) -> list[Comparison]:
    """The first system against each of the others."""
    if len(systems) < 2:
        return []
    return [one.reversed() for one in against_baseline(evaluation, [spec], systems, systems[0], test_config)[0]]


def select(
    evaluation: Evaluation, spec: Spec, systems: Sequence[str], where: Sequence[Requirement], test_config: TestConfig
) -> Selection:
    """The best by `spec` of the systems that meet every condition. Raises Unavailable if none has a score."""
    if not spec.sign:
        raise InputError(
            f"Neither direction of {inline(spec.label)} is better, so it cannot choose a winner. Choose another with "
            + argument("metrics")
            + ", and make this one a condition."
        )
    column = column_of(evaluation, spec, systems)
    bounded = leaderboard(evaluation, [evaluation.spec(wanted.metric) for wanted in where], systems)
    gates = [gate for wanted in where for gate in check_requirement(evaluation, wanted, systems)]
    failed = {gate.system for gate in gates if not gate.passed}
    eligible = [system for system in column.values if system not in failed and system not in column.doubts]
    against = _against_the_rest(evaluation, spec, eligible, test_config)
    return Selection(column, list(zip(where, bounded, strict=True)), eligible, against)


def confirm(
    selection: Selection, chosen_on: Evaluation, test: Evaluation, name: str, test_config: TestConfig
) -> Selection:
    """Score the chosen systems in the study `test`, which is called `name`. The choice stays as it is."""
    chosen, spec = list(selection.chosen.values()), test.spec(str(selection.column.spec))
    column = leaderboard(test, [spec], [system for system in chosen if system in test.systems])[0]
    scored = [system for system in chosen if system in column.values]
    findings = [found_in(name, one) for one in test.findings(spec.k) if one.system in (None, *chosen)]
    if lacking := [system for system in chosen if system not in scored]:
        summary = f"{name} has no {inline(spec.label)} for {counted(len(lacking), 'chosen system')}: {listed(lacking)}"
        cure = "Add the run there, under the same name."
        findings.append(Finding("not-confirmed", "warning", summary, action=cure, effect="It has no confirmed score."))
    if _truths(chosen_on) & _truths(test):
        findings.append(_flattered(f"{name} has the truth on which the choice was made", "Confirm on another truth."))
    ours, theirs = chosen_on.settings.to_dict(), test.settings.to_dict()
    if differing := [key for key in ours if key != "k" and ours[key] != theirs[key]]:
        summary, effect = f"{name} has another {listed(differing)}", "The two scores do not measure the same."
        findings.append(
            Finding("settings-differ", "warning", summary, action="Each study kept its own.", effect=effect)
        )
    against = _against_the_rest(test, spec, scored, test_config) if selection.best in scored else []
    return replace(selection, confirmation=Confirmation(name, column, against, findings))


def _truths(evaluation: Evaluation) -> set[str]:
    return {source.digest for source in evaluation.metadata.sources if source.kind == "truth" and source.digest}
