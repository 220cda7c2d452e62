"""What a recommendation rests on, and whether users believe in it."""

from __future__ import annotations

import numpy as np

from metrics.kernels.arrays import Array, divide
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number, choice
from metrics.measures.outcomes import Score
from metrics.measures.registry import family
from metrics.study.similarity import Reduce, row_sums
from metrics.study.study import DAY

metric = family("Confidence and trust", "Can the lists be believed?", over=Over.LIST)


@metric(
    "Users with history",
    needs="history",
    over=Over.AUDIENCE,
    cutoff="none",
    summary="The share of the audience of whom the training data knows anything.",
    formula=r"\frac{|\{u \in U : H_u \ne \emptyset\}|}{|U|}",
    use="To see how much of the test is a cold start.",
    caveat="It describes the data, so it is the same for every system.",
)
def training_user_coverage(c: Context) -> Array:
    return (c.configured.history.lengths > 0).astype(float)


@metric(
    "Items with history",
    needs="history",
    over=Over.POOL,
    cutoff="none",
    summary="The share of the catalogue of which the training data knows anything.",
    formula=r"\frac{|\{i \in I : n_i > 0\}|}{|I|}",
    use="As the ceiling on the coverage of a purely collaborative system.",
    caveat="It describes the data, so it is the same for every system.",
)
def training_item_coverage(c: Context) -> Score:
    return Score(int(np.count_nonzero(c.catalog.popularity)) / c.catalog.size, c.catalog.size)


def slot_confidence(c: Context, neighbors: int, similarity: str) -> Array:
    def sum_of_largest(sims: Array) -> Array:
        if sims.shape[1] > neighbors:
            sims.sort(axis=1)
        largest = sims[:, -neighbors:]
        return row_sums(np.where(largest > -np.inf, largest, 0))

    def compute() -> Array:
        history = c.configured.history
        total = c.similarity(similarity).to_sets(c.lists, history, Reduce(sum_of_largest, -np.inf))
        return divide(total, np.minimum(history.lengths, neighbors)[c.lists.owner], np.nan).clip(-1, 1)

    return c.shared(("confidence", neighbors, similarity), compute)


@metric(
    "Neighbour confidence",
    needs="run, history",
    range="0 to 1; from −1 with embeddings",
    summary="How strongly the user's own history backs each recommended item.",
    formula=r"\operatorname{mean}_{i \in L}\ \operatorname{mean}_{j \in \text{nearest}(i, H)} \text{sim}(i, j)",
    use="To decide which recommendations are safe to show, or easy to explain.",
    caveat="It rewards more of the same, and is no probability.",
    options={
        "neighbors": Number(5, "How many of the most similar history items back an item.", 1, 1e6, whole=True),
        "similarity": choice("history embedding category auto", "What makes items alike."),
    },
    undefined="no user with a list has a history",
)
def confidence(c: Context, neighbors: int, similarity: str) -> Array:
    return c.lists.mean(slot_confidence(c, neighbors, similarity))


@metric(
    "Familiarity",
    needs="run, known",
    direction="neither",
    summary="The share of the list that the user already knows.",
    formula=r"\frac{|L \cap \text{known}|}{|L|}",
    use="A few familiar items make users trust the rest.",
    caveat="Too many make the list useless. It is 0 for a system that filters all that is known.",
)
def familiarity(c: Context) -> Array:
    return c.lists.mean(c.known)


@metric(
    "Return rate",
    needs="events",
    over=Over.EVENTS,
    cutoff="none",
    summary="The share of the system's users who were active on more than one day.",
    formula=r"\frac{|\{u : \text{events on two or more UTC days}\}|}{|\{u : \text{any event}\}|}",
    use="As trust shown by use.",
    caveat="It grows with the length of the log, and is fair only if users were assigned at random.",
    undefined="no event under this system has a time",
)
def return_rate(c: Context) -> Array:
    events = c.events.where(~np.isnan(c.events.time))
    day = np.floor(events.time / DAY)
    return np.sign(events.reduce(np.maximum, day, np.nan) - events.reduce(np.minimum, day, np.nan))


@metric(
    "Survey trust",
    needs="events",
    over=Over.EVENTS,
    cutoff="none",
    range="the survey's scale",
    summary="How highly users rate the system when they are asked.",
    formula=r"\operatorname{mean}_u \operatorname{mean}(\text{answers of } u)",
    use="As trust shown by asking.",
    caveat="Those who answer surveys are rarely typical.",
    undefined="needs survey events with a value",
)
def survey_trust(c: Context) -> Array:
    if c.events.value is None:
        return np.full(c.configured.user_count, np.nan)
    answered = c.events.of_kind("survey") & ~np.isnan(c.events.value)
    return c.events.where(answered).mean(c.events.value[answered])
