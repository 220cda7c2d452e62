"""The same runs under other conventions: other tools' rules, and the luck of ties."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from metrics.analysis.leaderboard import MetricColumn, column_of, leaderboard
from metrics.engine.evaluation import Evaluation
from metrics.measures.spec import Spec, parse_spec
from metrics.study.presets import PRESETS, Rule
from metrics.study.settings import Settings

METRICS = ("ndcg", "map", "precision", "recall", "mrr", "hit_rate")
_RULED = {name for preset in PRESETS.values() for rule in preset.rules for name in rule.settings}


@dataclass(frozen=True)
class Tool:
    """A metric as one tool computes it."""

    preset: str
    title: str
    column: MetricColumn
    swaps: list[tuple[str, str]]  # the first is ahead here, and behind under the defaults


def _columns(
    evaluation: Evaluation, name: str, systems: Sequence[str], rulebooks: list[Sequence[Rule]]
) -> list[MetricColumn]:
    """The metric under the defaults plus each set of rules. k, the threshold and the like stay the user's."""
    plain = replace(evaluation.settings, preset="default", **{key: getattr(Settings, key) for key in _RULED})
    columns = []
    for rules in rulebooks:
        settings = replace(plain, **{key: value for rule in rules for key, value in rule.settings.items()})
        columns.append(column_of(evaluation.raw.under(settings), parse_spec(name, settings, rules), systems))
    return columns


def under_each_tool(evaluation: Evaluation, name: str, systems: Sequence[str]) -> list[Tool]:
    """The defaults first."""

    def compute() -> list[Tool]:
        titles = {"default": "Recscope"} | {key: preset.title for key, preset in PRESETS.items()}
        columns = _columns(evaluation, name, systems, [(), *(preset.rules for preset in PRESETS.values())])
        return [Tool(key, titles[key], c, _swaps(columns[0], c)) for key, c in zip(titles, columns, strict=True)]

    return evaluation.memo.get(("tools", name, evaluation.settings.k, tuple(systems)), compute)


def _swaps(plain: MetricColumn, other: MetricColumn) -> list[tuple[str, str]]:
    before, after = plain.values, other.values
    pairs = permutations([name for name in after if name in before], 2)
    return [(a, b) for a, b in pairs if after[a] - after[b] > 1e-12 and before[b] - before[a] > 1e-12]


def rule_by_rule(evaluation: Evaluation, name: str, system: str, preset: str) -> list[tuple[str, float]]:
    """The default score, then the score as each of the tool's rules that bear on the metric is added."""
    rules = [rule for rule in PRESETS[preset].rules if rule.settings or name in rule.metrics]
    columns = _columns(evaluation, name, [system], [rules[:count] for count in range(len(rules) + 1)])
    texts = ["Recscope's defaults", *(rule.text for rule in rules)]
    return [(text, column.values[system]) for text, column in zip(texts, columns, strict=True)]


def tie_bounds(evaluation: Evaluation, specs: Sequence[Spec], system: str) -> list[tuple[MetricColumn, ...]]:
    """Per metric: with relevant items last among equal scores, as ordered now, and with them first."""
    worst, best = (evaluation.raw.under(replace(evaluation.settings, ties=ties)) for ties in ("worst", "best"))
    return list(zip(*(leaderboard(one, specs, [system]) for one in (worst, evaluation, best)), strict=True))
