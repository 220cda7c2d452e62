"""Cards that say whether a difference is real."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from dashboard.cards.card import Card, View
from dashboard.charts.bars import forest
from dashboard.charts.style import Axis
from dashboard.tables.matrix import Matrix
from dashboard.tables.scores import MARKS, comparison_sheet
from dashboard.tables.sheet import Sheet
from metrics.analysis.comparing import Comparison, against_baseline, all_pairs
from metrics.analysis.wording import formatter, inline, listed, number, percent
from metrics.errors import Unavailable
from metrics.lacks import lack_of
from metrics.measures.spec import Spec

SHADES = {"better": 0.8, "higher": 0.8, "worse": -0.8, "lower": -0.8}


def _compared(view: View, specs: Sequence[Spec]) -> list[list[Comparison]]:
    if len(view.systems) < 2:
        raise Unavailable(lack_of("two systems"))
    compared = against_baseline(view.evaluation, specs, view.systems, view.baseline, view.test_config)
    usable = [[one for one in row if not math.isnan(one.difference.estimate)] for row in compared]
    if not any(usable):
        scores = view.evaluation.scores(specs[0], [view.baseline, *view.systems])
        lacks = [replace(score.lack, system=system) for system, score in scores.items() if score.lack]
        raise Unavailable(lacks[0] if lacks else "no user has a value under two systems")
    return [sorted(row, key=lambda one: -one.difference.estimate * (one.spec.sign or 1)) for row in usable if row]


def _who_beats(row: Sequence[Comparison]) -> str:
    first = row[0]
    where = f"{first.baseline} on {inline(first.spec.label)}"
    if all(one.standing == "untested" for one in row):
        return f"{first.system} differs from {where} by {number(first.difference.estimate, signed=True)}, untested"
    if not first.spec.sign:
        differing = [one.system for one in row if one.significant]
        return f"{listed(differing) or 'Nothing'} clearly differ{'s' * (len(differing) < 2)} from {where}"
    if better := [one.system for one in row if one.standing == "better"]:
        return f"{listed(better)} clearly beat{'s' * (len(better) == 1)} {where}"
    return f"Nothing clearly beats {where}"


def versus_baseline(view: View) -> Card:
    row = _compared(view, [view.metric])[0]
    reading = (
        f"Each bar is the {view.test_config.level} interval of the difference from {view.baseline}. A filled marker, "
        "with ▲ for better or ▼ for worse, is more than chance after correcting for the number of systems."
    )
    unclear = [one.difference for one in row if one.standing == "unclear" and one.difference.detectable > 0]
    if unclear and not any(one.standing == "better" for one in row):
        difference = unclear[0]
        share = f" ({percent(difference.detectable / abs(difference.base))})" if difference.base else ""
        size = number(difference.detectable) + share
        reading += f" With {difference.users:,} users, a true difference of {size} would likely have shown."
    if all(one.standing == "untested" for one in row):
        reading = f"{view.metric.label} has no per-user values to test by, so these differences have no interval."
    axis = Axis(f"Difference in {inline(view.metric.label)}")
    return Card(_who_beats(row), reading, forest({one.system: one for one in row}, view.palette, axis))


def differences(view: View, specs: Sequence[Spec]) -> Card:
    compared = _compared(view, specs)
    tested = [one for row in compared for one in row if one.standing != "untested"]
    if not tested:
        heading = "These differences cannot be tested"
    elif len(tested) == 1:
        chance = "is more than chance" if tested[0].significant else "could be chance"
        heading = f"The difference in {inline(tested[0].spec.label)} {chance}"
    else:
        clear = sum(one.significant for one in tested)
        where = f" in {inline(tested[0].spec.label)}" if len(compared) == 1 else ""
        heading = f"{clear} of {len(tested)} tested differences{where} are more than chance"
    reading = "Wins, ties and losses count users. Beside “unclear” is the smallest difference that would show."
    sheet = comparison_sheet({str(row[0].spec): row for row in compared}, view.test_config)
    if len(compared) == 1:
        sheet = Sheet(sheet.heads[1:], [row[1:] for row in sheet.rows], sheet.notes)
    return Card(heading, reading, sheet)


def each_against_each(view: View) -> Card:
    systems = list(view.column(view.metric).values)
    if len(systems) < 2:
        raise Unavailable(lack_of("two systems"))
    pairs = all_pairs(view.evaluation, view.metric, systems, view.test_config)
    write = formatter([one.difference.estimate for one in pairs.values()], 2, signed=True)
    crowded = len(systems) > 12

    def text(one: Comparison | None) -> str:
        if one is None:
            return ""
        mark = MARKS.get(one.standing, "*" if one.significant else "")
        return (mark or "·") if crowded and one.standing != "untested" else f"{write(one.difference.estimate)} {mark}"

    grid = [[pairs.get((row, column)) for column in systems] for row in systems]
    shades = [[SHADES.get(one.standing, 0) if one else 0 for one in row] for row in grid]
    matrix = Matrix(systems, systems, [[text(one) for one in row] for row in grid], shades, systems=True)
    clear = sum(one.significant for one in pairs.values()) // 2
    heading = f"{clear} of {len(pairs) // 2} pairs clearly differ on {inline(view.metric.label)}"
    if all(one.standing == "untested" for one in pairs.values()):
        heading = f"The differences in {inline(view.metric.label)} cannot be tested"
    reading = (
        "Row minus column. ▲ (blue): the row is clearly better; ▼ (orange): clearly worse. "
        "Correcting for all pairs is stricter than for one baseline."
    )
    return Card(heading, reading, [matrix])
