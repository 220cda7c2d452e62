"""The same systems on several data sets. Scores are never pooled across them; only places are averaged."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from metrics.analysis.comparing import Comparison, choose_system
from metrics.analysis.experiments import sweeps
from metrics.analysis.experiments.sweeps import best_settings
from metrics.analysis.leaderboard import top
from metrics.analysis.resolving import resolve_view
from metrics.analysis.score_table import ScoreTable
from metrics.analysis.standing import Focus, Standing
from metrics.analysis.view import View
from metrics.analysis.view_state import ViewState
from metrics.analysis.wording import inline, listed
from metrics.errors import InputError
from metrics.findings import Finding
from metrics.inputs.sources.storage import Location
from metrics.measures.spec import Spec
from metrics.run_key import RunKey

T = TypeVar("T")


@dataclass(frozen=True)
class DataSet:
    """What a table needs of one study, so that the study itself can leave memory.

    `columns` are keyed by the metric's text. With no `baseline`, their tests set the leader against the rest.
    """

    name: str
    systems: Sequence[str]
    protocol: Sequence[str]
    columns: Mapping[str, Standing]
    baseline: str | None
    display_names: Mapping[str, str]

    def tests(self, metric: str) -> list[Comparison]:
        """Each system's test against the baseline, or else against the leader."""
        column = self.columns[metric]
        return [*column.comparisons.values(), *(one.reversed() for one in column.against)]


def data_set(name: str, view: View, specs: Mapping[str, Spec], baseline: str | None, by_model: bool = False) -> DataSet:
    """Score and test one study. If it lacks the baseline, nothing in it is tested.

    With `by_model`, a model has one row, which holds its best setting in this study by the view's main metric.
    """
    rows, protocol, named = {system: system for system in view.systems}, [], baseline
    if by_model:
        best, named = best_settings(view.order), baseline and RunKey(baseline).model
        rows = {system: RunKey(system).model for system in view.systems if system in best}
        baseline = next((system for system, model in rows.items() if model == named), named)
        if tuned := [system for system, model in rows.items() if len(sweeps.by_model(view.systems)[model]) > 1]:
            label = inline(view.metric.label)
            protocol = [f"{listed(tuned, len(tuned))} chosen by {label} on these data, which flatters the score"]
    view = view.among(list(rows))
    view = replace(view, baseline=baseline or view.baseline)
    columns = {text: view.standings([spec], tested=baseline in view.systems)[0] for text, spec in specs.items()}
    if baseline is None:
        columns = {text: view.lead(one.spec) if one.values else one for text, one in columns.items()}
    protocol += view.protocol(list(columns.values()))
    columns = {text: _renamed(one, rows) for text, one in columns.items()}
    return DataSet(name, list(rows.values()), protocol, columns, named, view.display_names)


def _renamed(standing: Standing, names: Mapping[str, str]) -> Standing:
    def test(one: Comparison) -> Comparison:
        return replace(one, system=names[one.system], baseline=names[one.baseline])

    def keyed(values: Mapping[str, T]) -> dict[str, T]:
        return {names[system]: value for system, value in values.items()}

    focus = standing.focus
    return replace(
        standing,
        scores=keyed(standing.scores),
        focus=Focus([names[system] for system in focus.order], names.get(focus.baseline, ""), keyed(focus.aside)),
        comparisons=keyed({system: test(one) for system, one in standing.comparisons.items()}),
        against=[*map(test, standing.against)],
    )


def data_set_of(name: str, scored: ScoreTable, baseline: str | None, by_model: bool) -> DataSet:
    """Make the data set of some scores, under their study's own choices. `baseline` replaces the study's."""
    choices = ViewState.of(scored.comparing | {"baseline": None, "display_name": scored.view.all("display-name")})
    view = resolve_view(scored.evaluation, choices, list(scored.specs.values()))
    return data_set(name, view, scored.specs, baseline or scored.comparing.get("baseline"), by_model)


def check_baselines(datasets: Sequence[DataSet]) -> None:
    """Refuse a baseline that is in none of the data sets."""
    for named in filter(None, (one.baseline for one in datasets)):
        choose_system("baseline", named, all_systems(datasets))


def ranked_on(datasets: Sequence[DataSet], metric: str) -> dict[str, Standing]:
    """By name, the data sets that score every system that any of them scores, and whose standing allows a winner."""
    columns = {one.name: one.columns[metric] for one in datasets if metric in one.columns}
    everyone = {system for column in columns.values() for system in column.values}
    fair = {name: one for name, one in columns.items() if one.spec.sign and not (one.withholding or one.unfair)}
    return {name: one for name, one in fair.items() if everyone and set(one.values) == everyone}


def best_ranked(datasets: Sequence[DataSet], metric: str) -> tuple[str, ...]:
    """The systems with the best mean rank, of those that no data set sets aside."""
    aside = {name for one in ranked_on(datasets, metric).values() for name in one.focus.aside}
    return top({n: rank for n, rank in mean_ranks(datasets, metric).items() if n not in aside}, "{:.2f}".format, -1)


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
