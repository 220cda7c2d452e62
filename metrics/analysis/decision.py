"""Ship or not: the conditions of a check, and the decision that follows from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from metrics.analysis.comparing import choose_system
from metrics.analysis.defaults import named_baseline
from metrics.analysis.gates import Gate, Margin, Outcome, Requirement, check_findings, check_no_worse, check_requirement
from metrics.analysis.view import View
from metrics.analysis.wording import counted, listed
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.messages import argument, as_flag
from metrics.suggest import suggest

LISTS = ("require", "no_worse", "baseline", "system", "each_segment")


@dataclass(frozen=True)
class Conditions:
    """What a check asks. The fields are the flags of `recscope check`, and the keys of `[check]` in recscope.toml."""

    require: Sequence[Requirement] = ()
    no_worse: Sequence[str] = ()
    baseline: Sequence[str] = ()  # one for all of `no_worse`, or one for each
    system: Sequence[str] = ()
    each_segment: Sequence[str] = ()
    margin: Margin = field(default_factory=Margin)

    @classmethod
    def of(cls, stored: Mapping[str, Any], **given: Any) -> Conditions:
        """Check the conditions of a study's `[check]`. Those that are given take the place of the same keys."""
        values = {key.replace("-", "_"): value for key, value in stored.items()}
        if unknown := next((key for key in values if key not in (*LISTS, "margin")), None):
            raise InputError(f"recscope.toml: [check] has no key '{unknown}'. {suggest(unknown, [*LISTS, 'margin'])}")
        values |= {name: value for name, value in given.items() if value not in (None, [], ())}
        texts: dict[str, Any] = {}
        for name in LISTS:
            value = values.get(name, ())
            texts[name] = [str(one) for one in (value if isinstance(value, list | tuple) else [value])]
        texts["require"] = list(map(Requirement.of, texts["require"]))
        found = cls(**texts, margin=Margin.of(values.get("margin")))
        if not (found.require or found.no_worse):
            cure = (
                "Give "
                + argument("no_worse", "ndcg@10")
                + " or "
                + argument("require")
                + ", or add [check] to recscope.toml."
            )
            raise InputError("There is nothing to check. " + cure)
        if not found.no_worse and (
            idle := "each_segment" if found.each_segment else "margin" if found.margin.given else ""
        ):
            raise InputError(argument(idle) + " is for " + argument("no_worse") + ", which is not given.")
        if found.no_worse and len(found.baseline) not in (0, 1, len(found.no_worse)):
            raise InputError(
                argument("no_worse") + " needs one " + argument("baseline") + " for all conditions, or one for each."
            )
        return found

    @property
    def metrics(self) -> list[str]:
        return [*(wanted.metric for wanted in self.require), *self.no_worse]


@dataclass(frozen=True)
class Decision:
    """The outcome of every condition for every system that was checked."""

    gates: Sequence[Gate]
    findings: Sequence[Finding]

    @property
    def deciding(self) -> list[Gate]:
        """The gates that count: all but those of segments, which count only if they fail."""
        return [gate for gate in self.gates if gate.segment is None or gate.outcome == "fail"]

    @property
    def outcome(self) -> Outcome:
        outcomes = {gate.outcome for gate in self.deciding}
        return "fail" if "fail" in outcomes else "unsure" if "unsure" in outcomes else "pass"

    @property
    def headline(self) -> str:
        """The decision in a sentence."""
        gates = [gate for gate in self.deciding if gate.outcome == self.outcome]
        who = listed(list(dict.fromkeys(gate.system or "the data" for gate in gates)))
        share = f"{len(gates):,} of {counted(len(self.deciding), 'check')}"
        if self.outcome == "pass":
            accepted = listed(list(dict.fromkeys(one.code for one in self.findings if one.accepted)))
            return f"Pass: {who} met every condition" + f", with the serious finding {accepted} accepted" * bool(
                accepted
            )
        return (
            f"Fail: {who} failed {share}"
            if self.outcome == "fail"
            else f"Unsure: too little data to pass {who} on {share}"
        )

    @property
    def about_segments(self) -> list[str]:
        """Sentences on the groups of users that did not fail."""
        groups = [gate for gate in self.gates if gate.segment and gate.outcome != "fail"]
        unsure = list(dict.fromkeys(f"“{gate.segment}”" for gate in groups if gate.outcome == "unsure"))
        passed = {gate.segment for gate in groups} - {gate.segment for gate in self.gates if not gate.passed}
        notes = [f"{counted(len(passed), 'group')} of users passed."] * bool(passed)
        return notes + [f"Too small to tell, which does not fail: {listed(unsure, 20)}."] * bool(unsure)

    def to_dict(self) -> dict[str, Any]:
        """The decision as `check --format json` prints it."""
        conditions, findings = [gate.to_dict() for gate in self.gates], [one.worded(as_flag) for one in self.findings]
        return {"outcome": self.outcome, "conditions": conditions, "findings": [one.to_dict() for one in findings]}


def decide(view: View, conditions: Conditions, baseline: str | None = None) -> Decision:
    """Hold the systems of a view to the conditions.

    `baseline` is the one that the study names. With none there or in the conditions, a name must tell which it is:
    a gate that took the first system might hold the old one to the new.
    """
    loaded = view.evaluation.systems
    systems = [choose_system("system", name, loaded) for name in conditions.system or loaded]
    view = replace(view, systems=loaded, metrics=list(map(view.spec, conditions.metrics)))
    unchecked = [name for name in loaded if name not in systems]
    usual = baseline or (unchecked[0] if len(unchecked) == 1 else named_baseline(unchecked or loaded))
    if conditions.no_worse and not (conditions.baseline or usual):
        raise InputError(
            argument("no_worse") + " needs " + argument("baseline") + ": no system's name says which to beat."
        )
    baselines = [choose_system("baseline", name, loaded) for name in conditions.baseline or filter(None, [usual])]
    involved = [*systems, *(baselines if conditions.no_worse else ())]
    gates = list(check_findings(replace(view, systems=involved)))
    gates += [gate for wanted in conditions.require for gate in check_requirement(view, wanted, systems)]
    for at, text in enumerate(conditions.no_worse):
        against = replace(view, baseline=baselines[at % len(baselines)])
        gates += check_no_worse(against, text, systems, conditions.margin, conditions.each_segment)
    return Decision(gates, [one for one in view.findings if one.system in (None, *involved)])
