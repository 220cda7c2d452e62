"""What a run would have earned, estimated from another system's log and its propensities."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array
from metrics.kernels.ragged import Ragged, Sets
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number
from metrics.measures.outcomes import Ratio, Tally
from metrics.measures.overlap import Overlap
from metrics.measures.registry import family
from metrics.study.study import Logged

metric = family(
    "Off-policy estimates",
    "What would the lists have earned, by another system's log?",
    needs="run, logged",
    over=Over.LOGGED,
    cutoff="none",
    range="in the unit of the rewards",
    undefined="none of these users is in the log",
)
HIGHEST_CHANCE = 2  # where no reward is above 1, a prediction above this is on another scale


@dataclass(eq=False)
class Matches(Ragged):
    """The rows of the log whose item the run lists at the same position. All others have a weight of 0."""

    row: Array
    reward: Array
    weight: Array


def _log(c: Context) -> Logged:
    assert c.study.logged is not None
    return c.study.logged


def _chosen(c: Context) -> tuple[Array, Array]:
    """Flags the logged slots that the run fills too, and gives the index in its lists of each of those."""
    log, lists = _log(c), c.ranking.lists
    filled = log.place < np.repeat(lists.lengths, log.lengths)
    return filled, (np.repeat(lists.starts, log.lengths) + log.place)[filled]


def matches(c: Context) -> Matches:
    def compute() -> Matches:
        log, (same, slots) = _log(c), _chosen(c)
        same[same.copy()] = c.ranking.lists.item[slots] == log.item[same]
        rows = np.flatnonzero(same)
        return Matches(np.searchsorted(rows, log.offsets), rows, log.reward[rows], 1 / log.propensity[rows])

    return c.shared("logged matches", compute)


def _overlap(c: Context) -> Array:
    def compute() -> Array:
        log, own = _log(c), matches(c)
        sums = own.sum(own.weight), own.sum(own.weight**2), log.sum(log.reward != 0)
        return np.column_stack([log.lengths, own.lengths, *sums])

    return c.shared("logged overlap", compute)


def total_overlap(c: Context) -> Overlap:
    return Overlap.of(_overlap(c)[c.configured.segment])


def _per_row(c: Context, earned: Array) -> Ratio:
    rows = _log(c).lengths
    return Ratio(np.where(rows > 0, earned, np.nan), rows, rows, overlap=_overlap(c))


@metric(
    "IPS",
    summary="The reward per slot that the run would have earned: logged rewards, weighted by inverse propensity.",
    formula=r"\frac{1}{n} \sum w\, r, \quad w = \frac{[\text{the run lists the item there}]}{\text{propensity}}",
    use="To judge a run before it goes live, if the live system chose at random and logged its chances.",
    caveat="It is unbiased, but a few rows with small propensities can decide it. See the effective sample size.",
    options={
        "clip": Number(
            None, "The greatest weight. A cap steadies the estimate, and pulls it towards 0.", 0, open_low=True
        )
    },
    source="Horvitz and Thompson 1952; Li et al. 2018",
)
def ips(c: Context, clip: float | None) -> Ratio:
    own = matches(c)
    return _per_row(c, own.sum(np.minimum(own.weight, clip or np.inf) * own.reward))


@metric(
    "SNIPS",
    summary="IPS divided by the mean weight: the weighted mean reward of the rows that the run matches.",
    formula=r"\frac{\sum w\, r}{\sum w}",
    use="In place of IPS when the weights vary widely. It stays within the range of the rewards.",
    caveat="It is slightly biased, and takes the slots that the log cannot show to be like the others.",
    undefined="the run matches no row of the log",
    source="Swaminathan and Joachims 2015",
)
def snips(c: Context) -> Ratio:
    own = matches(c)
    estimate = _per_row(c, own.sum(own.weight * own.reward))
    return Ratio(estimate.numerator, own.sum(own.weight), estimate.rows, overlap=estimate.overlap)


def predicted_rewards(c: Context) -> Array:
    """For each logged slot, the prediction for the run's item there: NaN if it has none, and 0 if there is no item."""

    def compute() -> Array:
        predicted, lists = c.configured.predicted(c.run).lists, c.ranking.lists
        assert predicted.score is not None
        if c.study.top_reward <= 1 and (predicted.score > HIGHEST_CHANCE).any():
            raise Unavailable("needs predictions of the reward, which is at most 1; these look like ratings")
        pairs = Sets.of(predicted.owner, predicted.item, len(predicted))
        scores = np.full(pairs.size + 1, np.nan)
        scores[pairs.find(predicted.owner, predicted.item)] = predicted.score
        filled, slots = _chosen(c)
        rewards = np.zeros(len(filled))
        rewards[filled] = scores[pairs.find(lists.owner, lists.item)][slots]
        return rewards

    return c.shared("predicted rewards", compute)


@metric(
    "Doubly robust estimate",
    needs="run, logged, predictions",
    summary="The reward per slot that the system's own predictions promise, corrected by IPS on their errors.",
    formula=r"\frac{1}{n} \sum q(u, \text{the run's item}) + w\, (r - q(u, i))",
    use="When the predictions estimate the reward. The better they do, the steadier it is beside IPS.",
    caveat="The predictions must not be fitted on this log. A missing one counts as 0, which is IPS for that slot.",
    source="Dudík, Langford and Li 2011",
)
def doubly_robust(c: Context) -> Ratio:
    log, own, predicted = _log(c), matches(c), np.nan_to_num(predicted_rewards(c))
    return _per_row(c, log.sum(predicted) + own.sum(own.weight * (own.reward - predicted[own.row])))


@metric(
    "Effective sample size",
    range="0 to the rows of the log",
    summary="How many rows of equal weight would tell as much about the run as the log does.",
    formula=r"\frac{(\sum w)^2}{\sum w^2}",
    use="Before any off-policy estimate. Below 100 there is too little overlap to tell.",
    caveat="It rates the estimate and not the system, and it cannot see items that the log never shows.",
    source="Kish 1965",
    direction="neither",
)
def effective_sample_size(c: Context) -> Tally:
    sums = np.array(total_overlap(c))
    return Tally(sums, int(sums[0]), lambda tally: Overlap(*tally.counts).effective_rows if tally.size else np.nan)


@metric(
    "Logged reward",
    needs="logged",
    direction="neither",
    summary="The reward per slot that the logging system did earn. It is the same for every run.",
    formula=r"\frac{1}{n} \sum r",
    use="As the figure that an off-policy estimate must beat.",
    caveat="A system that explores earns less than it would with its best lists.",
)
def logged_reward(c: Context) -> Ratio:
    log = _log(c)
    return Ratio(log.reduce(np.add, log.reward, np.nan), log.lengths, log.lengths)
