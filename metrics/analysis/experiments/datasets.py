"""The same systems on several data sets. Scores are never pooled across them; only places are averaged."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from metrics.analysis.comparing import Comparison, against_baseline
from metrics.analysis.experiments.sweeps import best_settings, by_model
from metrics.analysis.leaderboard import MetricColumn, leaderboard
from metrics.analysis.wording import counted, inline, listed
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.sources.storage import Location
from metrics.measures.spec import Spec
from metrics.run_key import RunKey
from metrics.stats.significance import TestConfig
from metrics.study.settings import Settings


@dataclass(frozen=True)
class DataSet:
    """What a table needs of one study, so that the study itself can leave memory.

    `columns` and `tests` are keyed by the metric's text. With no `baseline`, the tests set the best against the rest.
    """

    name: str
    systems: Sequence[str]
    users: int
    protocol: Sequence[str]
    columns: Mapping[str, MetricColumn]
    tests: Mapping[str, Sequence[Comparison]]
    baseline: str | None

    def clear_best(self, metric: str) -> str | None:
        """The system that clearly beats every other, if the tests were of the best against the rest."""
        tests = self.tests[metric] if self.baseline is None else ()
        return tests[0].baseline if tests and all(one.standing == "worse" for one in tests) else None


def protocol(evaluation: Evaluation) -> list[str]:
    """What the numbers rest on, for the caption and the file name of an export."""
    settings, segment = evaluation.settings, evaluation.metadata.settings.get("segment")
    relevant = "relevant above 0" if settings.threshold is None else f"relevant from {settings.threshold:g}"
    usual = Settings.of(preset=settings.preset, k=settings.k, threshold=settings.threshold).to_dict()
    changed = [f"{name} {value}" for name, value in settings.to_dict().items() if value != usual[name]]
    preset = [f"preset {settings.preset}"] * (settings.preset != "default")
    users = counted(evaluation.metadata.audience_size, "user")
    return [f"k = {settings.k}", relevant, *preset, *changed, *filter(None, [segment]), users]


def data_set(
    name: str,
    evaluation: Evaluation,
    specs: Mapping[str, Spec],
    systems: Sequence[str],
    baseline: str | None,
    test_config: TestConfig,
) -> DataSet:
    """Score and test one study. If it lacks the baseline, nothing in it is tested."""
    tested = (baseline, test_config) if baseline is not None and baseline in systems else None
    columns = dict(zip(specs, leaderboard(evaluation, [*specs.values()], systems, baseline=tested), strict=True))
    tests = {text: list(column.comparisons.values()) for text, column in columns.items()}
    for text, column in columns.items():
        if baseline is None and column.spec.sign and len(ranked := list(column.values)) > 1:
            tests[text] = against_baseline(evaluation, [column.spec], ranked, ranked[0], test_config)[0]
    return DataSet(name, systems, evaluation.metadata.audience_size, protocol(evaluation), columns, tests, baseline)


def by_best_setting(
    name: str,
    evaluation: Evaluation,
    specs: Mapping[str, Spec],
    systems: Sequence[str],
    baseline: str | None,
    test_config: TestConfig,
) -> DataSet:
    """As `data_set`, but with a row for each model: its best setting in this study, by the first of `specs`."""
    main = next(iter(specs.values()))
    models = {system: RunKey(system).model for system in best_settings(leaderboard(evaluation, [main], systems)[0])}
    baseline = baseline and RunKey(baseline).model
    setting = next((system for system, model in models.items() if model == baseline), baseline)
    scored = data_set(name, evaluation, specs, list(models), setting, test_config)

    def renamed(test: Comparison) -> Comparison:
        return replace(test, system=models[test.system], baseline=models[test.baseline])

    columns = {
        text: MetricColumn(
            column.spec,
            {models[system]: score for system, score in column.scores.items()},
            comparisons={models[system]: renamed(test) for system, test in column.comparisons.items()},
        )
        for text, column in scored.columns.items()
    }
    tests = {text: list(map(renamed, own)) for text, own in scored.tests.items()}
    tried = by_model(systems)
    tuned = [system for system, model in models.items() if len(tried[model]) > 1]
    chosen = f"{listed(tuned, len(tuned))} chosen by {inline(main.label)} on these data, which flatters the score"
    notes = [*[chosen] * bool(tuned), *scored.protocol]
    return DataSet(name, list(models.values()), scored.users, notes, columns, tests, baseline)


def ranked_on(datasets: Sequence[DataSet], metric: str) -> dict[str, MetricColumn]:
    """By name, the data sets that score every system that any of them scores. None if no direction is better."""
    columns = {one.name: one.columns[metric] for one in datasets if metric in one.columns}
    everyone = {system for column in columns.values() for system in column.values}
    return {name: c for name, c in columns.items() if everyone and c.spec.sign and set(c.values) == everyone}


def mean_ranks(datasets: Sequence[DataSet], metric: str) -> dict[str, float]:
    """Each system's mean place over the data sets of `ranked_on`, best first. 1 is best, and ties share."""
    places: dict[str, list[float]] = {}
    for column in ranked_on(datasets, metric).values():
        # Sums in another order differ in the last digits, which breaks no tie.
        texts = [f"{value:z.12g}" for value in column.values.values()]
        for system, text in zip(column.values, texts, strict=True):
            places.setdefault(system, []).append(texts.index(text) + (texts.count(text) + 1) / 2)
    return dict(sorted(((system, fmean(own)) for system, own in places.items()), key=lambda pair: pair[1]))


def all_systems(datasets: Sequence[DataSet]) -> list[str]:
    return list(dict.fromkeys(system for one in datasets for system in one.systems))


def all_metrics(datasets: Sequence[DataSet]) -> list[str]:
    return list(dict.fromkeys(metric for one in datasets for metric in one.columns))


def name_datasets(paths: Sequence[Location]) -> dict[str, Location]:
    """Each study under its last name, or under as much of its path as tells it from the others."""
    whole = [Path(os.path.abspath(p) if isinstance(p, Path) else str(p)) for p in paths]  # noqa: PTH100 (a link keeps its own name)
    if twice := next((path for path, full in zip(paths, whole, strict=True) if whole.count(full) > 1), None):
        raise InputError(f"{twice}: is given twice. Name each data set once.")
    options = [[path.stem if path.suffix in (".zip", ".recscope") else path.name for path in whole]]
    options += [["/".join(path.parts[-up:]) for path in whole] for up in range(1, max(len(p.parts) for p in whole) + 1)]
    own = (next(names[at] for names in options if names.count(names[at]) == 1) for at in range(len(paths)))
    return dict(zip(own, paths, strict=True))


def found_in(study: str, finding: Finding) -> Finding:
    """The finding, for a list in which those of several studies stand together."""
    return replace(finding, summary=f"in {study}, {finding.summary}")
