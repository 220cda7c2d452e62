"""From a reader's choices to a view. Every door gets its main metric, systems, baseline and test here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from metrics.analysis.comparing import choose_system
from metrics.analysis.defaults import MAIN, each_metric, headline
from metrics.analysis.experiments.sweeps import best_settings
from metrics.analysis.view import View
from metrics.analysis.view_state import STATISTICS, ViewState
from metrics.engine.evaluation import Evaluation
from metrics.errors import InputError
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import Spec
from metrics.messages import argument
from metrics.run_key import RunKey
from metrics.stats.significance import TestConfig

Problems = dict[str, InputError]  # by choice, why it cannot be followed


@contextmanager
def checking(name: str, problems: Problems | None) -> Iterator[None]:
    """Wrap the reading of one choice. With `problems`, a bad one is recorded there and does not raise."""
    try:
        yield
    except InputError as error:
        if problems is None:
            raise
        problems[name] = error


def menu(evaluation: Evaluation) -> dict[str, str]:
    """The metrics on offer: title -> spec."""
    if evaluation.held is not None:
        return {evaluation.spec(text).label: text for text in evaluation.held}
    return {REGISTRY[name].title: text for name, text in each_metric(evaluation.metadata).items()}


def spec_named(evaluation: Evaluation, name: str) -> Spec:
    """Parse a metric that is given by its title in a menu, or as it is typed."""
    titles = {REGISTRY[metric].title: text for metric, text in each_metric(evaluation.metadata).items()}
    return evaluation.spec((titles | menu(evaluation)).get(name, name))


def names_the_headline(evaluation: Evaluation, asked: Sequence[Spec]) -> bool:
    """Whether the metrics begin with the usual ones, so that their order is not the user's."""
    usual = [evaluation.spec(text) for text in headline(evaluation)]
    return list(asked[: len(usual)]) == usual


def main_metric(evaluation: Evaluation, asked: Sequence[Spec] = (), systems: Sequence[str] = ()) -> Spec:
    """Pick the metric to judge by: the first one asked for that has a value, or else nDCG or the next of `MAIN`."""
    offered = asked if asked and not names_the_headline(evaluation, asked) else [*map(evaluation.spec, MAIN)]
    for spec in offered:
        if any(score.value is not None for score in evaluation.scores(spec, systems or evaluation.systems).values()):
            return spec
    return offered[0]


def display_names(texts: Sequence[str], systems: Sequence[str]) -> dict[str, str]:
    """Read each "SYSTEM=TEXT". A model's name will do for a system. Those of systems that are not here are ignored."""
    known = sorted({*systems, *(RunKey(name).model for name in systems)}, key=len, reverse=True)
    found = {}
    for text in texts:
        if "=" not in text:
            raise InputError(argument("display_name") + f" cannot be '{text}'. Give SYSTEM=TEXT, as in 'als=ALS'.")
        if system := next((name for name in known if text.startswith(f"{name}=")), None):
            found[system] = " ".join(text[len(system) + 1 :].split()) or system
    shown = [found.get(name, name) for name in systems]
    if twice := next((text for text in found.values() if shown.count(text) > 1), None):
        raise InputError(f"Two systems would be shown as '{twice}'. Change one with " + argument("display_name") + ".")
    return found


def resolve_view(
    evaluation: Evaluation, choices: ViewState, asked: Sequence[Spec] = (), problems: Problems | None = None
) -> View:
    """Make the view that the choices describe, with a default for each that is absent.

    Args:
        evaluation: The study, under its settings and for its segment.
        choices: Its `system`, `metric`, `baseline`, `best-settings`, `display-name` and statistics are read.
        asked: The metrics that the user named.
        problems: If given, a bad choice goes there and gets its default. Otherwise it raises InputError.
    """
    loaded, statistics, metric, baseline = evaluation.systems, {}, None, choices.get("baseline")
    for name in choices.all("system"):
        with checking("system", problems):
            choose_system("systems", name, loaded)
    systems = [name for name in loaded if name in choices.all("system")] or loaded
    with checking("baseline", problems):
        if baseline and choose_system("baseline", baseline, loaded) not in systems:
            raise InputError(f"The baseline '{baseline}' is not among the systems shown.")
    for name in STATISTICS:
        with checking(name, problems):
            statistics[name] = choices.value(name)
    with checking("metric", problems):
        metric = spec_named(evaluation, chosen) if (chosen := choices.get("metric")) else None
    metric = metric or main_metric(evaluation, asked, systems)
    view = View(evaluation, systems, metric, baseline or "", TestConfig.of(**statistics), asked).among(systems)
    with checking("display-name", problems):
        view = replace(view, display_names=display_names(choices.all("display-name"), loaded))
    if choices.get("best-settings") == "true":
        best = best_settings(view.order)
        view = view.among([name for name in systems if name in (*best, baseline)])
    return view
