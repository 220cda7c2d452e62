"""The decision of a check: as lines for a log, as a table, and as a block for a pull request."""

from __future__ import annotations

from dashboard import escape
from dashboard.tables.sheet import Cell, Head, Sheet, to_markdown
from metrics.analysis.decision import Decision
from metrics.analysis.gates import Gate
from metrics.analysis.wording import counted, in_brief
from metrics.messages import as_flag

SIGNS = {"pass": "✓", "fail": "✕", "unsure": "?"}
EMOJI = {"pass": "✅", "fail": "❌", "unsure": "❔"}  # for a pull request; a browser may have no font for them


def _condition(gate: Gate) -> str:
    return gate.condition + f", for {gate.segment}" * bool(gate.segment)


def decision_sheet(decision: Decision, signs: dict[str, str] = SIGNS) -> Sheet:
    """A row for each gate that counts, with those that did not pass first."""
    rows = [
        [
            Cell(f"{signs[gate.outcome]} {gate.outcome.capitalize()}"),
            Cell(gate.system or "All", system=bool(gate.system)),
            Cell(_condition(gate)),
            Cell(gate.detail),
        ]
        for gate in sorted(decision.deciding, key=lambda gate: (gate.passed, gate.outcome))
    ]
    heads = [Head(text, False) for text in ("Result", "System", "Condition", "What the data says")]
    return Sheet(heads, rows, decision.about_segments)


def decision_text(decision: Decision) -> str:
    """A line for each gate that counts. The decision comes last, where the reader of a log looks."""
    lines = [
        f"{g.outcome.upper()}  {g.system or 'all systems'}: {_condition(g)}. {g.detail}" for g in decision.deciding
    ]
    return "\n".join(map(escape.line, [*lines, *decision.about_segments, "", f"{decision.headline}."]))


def decision_markdown(decision: Decision) -> str:
    """The decision first, then a row for each condition, with the warnings about the data folded away."""
    blocks = [
        f"### {EMOJI[decision.outcome]} {escape.markdown(decision.headline)}",
        to_markdown(decision_sheet(decision, EMOJI)).rstrip(),
    ]
    if warnings := in_brief(one.worded(as_flag) for one in decision.findings if one.level != "info"):
        lines = "\n".join(f"- {escape.markdown(one.message)}" for one in warnings)
        blocks.append(
            f"<details><summary>{counted(len(warnings), 'warning')} about the data</summary>\n\n{lines}\n\n</details>"
        )
    return "\n\n".join(blocks) + "\n"
