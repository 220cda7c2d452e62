"""Predicted ratings against true ones: as numbers, and as a verdict of relevant or not."""

from __future__ import annotations

from typing import Literal

import numpy as np

from metrics.errors import Unavailable
from metrics.kernels.arrays import Array, divide
from metrics.kernels.order_statistics import count_pairs
from metrics.measures.averaging import Over
from metrics.measures.context import Context
from metrics.measures.options import Number, share
from metrics.measures.outcomes import AucScores, Outcome, Ratio
from metrics.measures.registry import family

metric = family(
    "Rating prediction",
    "Are the predicted ratings right?",
    needs="predictions, truth",
    over=Over.POOL,
    cutoff="none",
    undefined="no judged truth row has a prediction",
)
ERROR = {"direction": "lower", "range": "0 or more", "cutoff": "optional"}
CUT = Number(None, "Predictions from here up mean relevant: by default the threshold, or 0.5 without one.")
TIES = share(0.5, "What a pair with equal predictions earns.")


def _pooled(c: Context, values: Array, link: Literal["ratio", "root"] = "ratio") -> Ratio:
    return Ratio(c.pairs.sum(values), c.pairs.lengths, c.pairs.lengths, link)


def _error(c: Context, power: int, root: bool = False) -> Array | Outcome:
    errors = np.abs(c.pairs.prediction - c.pairs.rating) ** power
    if not c.has_cutoff:
        return _pooled(c, errors, "root" if root else "ratio")
    top = c.pairs.head(c.k)
    mean = top.mean(errors if c.k is None else errors[c.pairs.position < c.k])
    return np.sqrt(mean) if root else mean


@metric(
    "MAE",
    summary="By how much a predicted rating is off, on average.",
    formula=r"\operatorname{mean} |\text{prediction} - \text{rating}|",
    use="When users see the predicted rating. With @k: per user, over the k highest predictions, then the mean.",
    caveat="An error on an item that is never recommended counts as much as one at the top.",
    **ERROR,
    source="Herlocker et al. 2004",
)
def mae(c: Context) -> Array | Outcome:
    return _error(c, 1)


@metric(
    "MSE",
    summary="The average squared error of the predicted ratings.",
    formula=r"\operatorname{mean} (\text{prediction} - \text{rating})^2",
    use="To match a training loss. With @k: per user, over the k highest predictions, then the mean.",
    caveat="It is in squared rating units, and a few large errors dominate it.",
    **ERROR,
    source="Herlocker et al. 2004",
)
def mse(c: Context) -> Array | Outcome:
    return _error(c, 2)


@metric(
    "RMSE",
    summary="By how much a predicted rating is off, with large errors counting extra.",
    formula=r"\sqrt{\operatorname{mean} (\text{prediction} - \text{rating})^2}",
    use="As the usual measure of a rating predictor. With @k: per user, over the k highest predictions, then the mean.",
    caveat="A lower RMSE often does not give better lists.",
    **ERROR,
    source="Herlocker et al. 2004",
)
def rmse(c: Context) -> Array | Outcome:
    return _error(c, 2, root=True)


@metric(
    "Prediction coverage",
    summary="The share of the true ratings for which the system made a prediction.",
    formula=r"\frac{\text{judged rows with a prediction}}{\text{judged rows}}",
    use="Beside any rating error, which speaks only of the pairs that were predicted.",
    caveat="Falling back on a constant reaches 1 without knowing anything.",
    undefined="the truth has no judged row",
    source="Herlocker et al. 2004",
)
def prediction_coverage(c: Context) -> Ratio:
    judged = c.configured.truth.sum(c.configured.judged)
    return Ratio(c.pairs.lengths, judged, judged)


def _says_yes(c: Context, cut: float | None) -> Array:
    return c.pairs.prediction >= (c.configured.prediction_threshold if cut is None else cut)


@metric(
    "Accuracy",
    summary="How often the prediction is right about whether the user likes the item.",
    formula=r"\frac{\text{right yeses} + \text{right noes}}{\text{predictions}}",
    use="When a prediction is turned into a yes or a no.",
    caveat="If nine in ten items are liked, always saying yes scores 0.9.",
    options={"cut": CUT},
    source="Fawcett 2006",
)
def accuracy(c: Context, cut: float | None) -> Ratio:
    return _pooled(c, _says_yes(c, cut) == c.pairs.relevant)


@metric(
    "Prediction precision",
    summary="Of the items predicted to be liked, the share that were.",
    formula=r"\frac{\text{right yeses}}{\text{yeses}}",
    use="When a wrong yes is costly, as in a notification.",
    caveat="Raising the cut improves it by saying yes less often.",
    options={"cut": CUT},
    undefined="no prediction reaches the cut",
    source="Fawcett 2006",
)
def prediction_precision(c: Context, cut: float | None) -> Ratio:
    return prediction_f(c, 1, cut)


@metric(
    "Prediction recall",
    summary="Of the items that were liked, the share predicted to be.",
    formula=r"\frac{\text{right yeses}}{\text{liked items}}",
    use="When a missed yes is costly.",
    caveat="Lowering the cut improves it by saying yes more often.",
    options={"cut": CUT},
    undefined="no relevant truth row has a prediction",
    source="Fawcett 2006",
)
def prediction_recall(c: Context, cut: float | None) -> Ratio:
    return prediction_f(c, 0, cut)


@metric(
    "Prediction F",
    summary="Prediction precision and recall in one number, which is high only if both are.",
    formula=r"\frac{1}{\alpha/\text{precision} + (1-\alpha)/\text{recall}}",
    use="To choose the cut.",
    caveat="It gives no credit for rightly saying no.",
    options={"alpha": share(0.5, "The weight of precision; recall gets the rest."), "cut": CUT},
    undefined="no pair is relevant or predicted to be",
    source="Fawcett 2006",
)
def prediction_f(c: Context, alpha: float, cut: float | None) -> Ratio:
    pairs, yes = c.pairs, _says_yes(c, cut)
    weighted = alpha * pairs.sum(yes) + (1 - alpha) * pairs.sum(pairs.relevant)
    return Ratio(pairs.sum(yes & pairs.relevant), weighted, pairs.lengths)


@metric(
    "Prediction AUC",
    summary="The chance that a liked item gets a higher prediction than a disliked one; 0.5 is a coin toss.",
    formula=r"P(\text{a liked row is predicted above a disliked one}) + \tfrac12 P(\text{tie})",
    use="To judge predictions without choosing a cut.",
    caveat="It compares across users, so knowing who rates generously scores well without ranking anything.",
    options={"ties": TIES},
    undefined="the predicted rows are all relevant or all not; try another threshold",
    source="Hanley and McNeil 1982",
)
def prediction_auc(c: Context, ties: float) -> AucScores:
    prediction, relevant = c.pairs.prediction, c.pairs.relevant
    return AucScores(np.sort(prediction[relevant]), np.sort(prediction[~relevant]), ties)


@metric(
    "Per-user AUC",
    over=Over.AUDIENCE,
    summary="The chance that, of one user's items, a liked one gets a higher prediction than a disliked one.",
    formula=r"\operatorname{mean}_u \text{AUC}_u",
    use="When predictions order each user's own list.",
    caveat="Users whose rated items are all liked or all disliked drop out.",
    options={"ties": TIES},
    undefined="no user has predictions for both a relevant and another item",
    source="Rendle et al. 2009",
)
def gauc(c: Context, ties: float) -> Array:
    counts = count_pairs(c.pairs, c.pairs.relevant, c.pairs.prediction)
    mixed = counts.total - counts.tied_x
    return divide(counts.concordant + ties * (mixed - counts.concordant - counts.discordant), mixed, np.nan)


def _probabilities(c: Context) -> Array:
    if ((c.pairs.prediction < 0) | (c.pairs.prediction > 1)).any():
        raise Unavailable("needs predictions that are probabilities, between 0 and 1")
    return c.pairs.prediction


@metric(
    "Log loss",
    direction="lower",
    range="0 or more",
    summary="How surprised the system is by what happened, given the probabilities that it stated.",
    formula=r"-\operatorname{mean}\left(y \ln \hat p + (1-y) \ln(1 - \hat p)\right), \quad y = [\text{liked}]",
    use="When the probabilities themselves are used, as in bidding.",
    caveat="One confident mistake can outweigh many good calls. Probabilities are clipped at 1e-15.",
    source="Good 1952",
)
def log_loss(c: Context) -> Ratio:
    p = _probabilities(c).clip(1e-15, 1 - 1e-15)
    return _pooled(c, -np.log(np.where(c.pairs.relevant, p, 1 - p)))


@metric(
    "Brier score",
    direction="lower",
    summary="The average squared gap between a stated probability and what happened.",
    formula=r"\operatorname{mean} (\hat p - y)^2, \quad y = [\text{liked}]",
    use="Like log loss, but gentler on confident mistakes.",
    caveat="Where likes are rare, always predicting 0 looks good.",
    source="Brier 1950",
)
def brier(c: Context) -> Ratio:
    return _pooled(c, (_probabilities(c) - c.pairs.relevant) ** 2)
