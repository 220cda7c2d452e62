"""SciPy and scikit-learn, wherever they have the metric."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import metrics as sk

from tests.support import evaluate

USERS, ITEMS, K = 12, 40, 7
rng = np.random.default_rng(5)
RATING = rng.integers(1, 6, (USERS, ITEMS))
LIKED = RATING >= 4
SCORE = RATING + rng.normal(0, 2, RATING.shape)
# Rounded, so that there are ties.
PROBABILITY = (1 / (1 + np.exp(3.5 - SCORE))).round(1).clip(0.1, 0.9)
EMBEDDING = rng.normal(size=(ITEMS, 6))
TOP = np.argsort(-SCORE)[:, :K]
EXPOSURE = np.bincount(TOP.ravel())


def pooled(oracle, *tables, **options):
    return oracle(*(table.ravel() for table in tables), **options)


def per_user(oracle, *tables):
    return np.mean([oracle(*rows) for rows in zip(*tables, strict=True)])


YES, LISTED = PROBABILITY >= 0.6, np.argsort(np.argsort(-SCORE)) < K
ORACLES = {
    "mae": partial(pooled, sk.mean_absolute_error, RATING, PROBABILITY),
    "mse": partial(pooled, sk.mean_squared_error, RATING, PROBABILITY),
    "rmse": partial(pooled, sk.root_mean_squared_error, RATING, PROBABILITY),
    "rmse@all": partial(per_user, sk.root_mean_squared_error, RATING, PROBABILITY),
    "accuracy(cut=0.6)": partial(pooled, sk.accuracy_score, LIKED, YES),
    "prediction_precision(cut=0.6)": partial(pooled, sk.precision_score, LIKED, YES),
    "prediction_recall(cut=0.6)": partial(pooled, sk.recall_score, LIKED, YES),
    "prediction_f(cut=0.6,alpha=0.2)": partial(pooled, sk.fbeta_score, LIKED, YES, beta=2),
    "prediction_auc": partial(pooled, sk.roc_auc_score, LIKED, PROBABILITY),
    "gauc": partial(per_user, sk.roc_auc_score, LIKED, PROBABILITY),
    "log_loss": partial(pooled, sk.log_loss, LIKED, PROBABILITY),
    "brier": partial(pooled, sk.brier_score_loss, LIKED, PROBABILITY),
    "spearman": partial(per_user, lambda a, b: stats.spearmanr(a, b).statistic, RATING, PROBABILITY),
    "kendall": partial(per_user, lambda a, b: stats.kendalltau(a, b).statistic, RATING, PROBABILITY),
    "kendall(on=list)@all": partial(per_user, lambda a, b: stats.kendalltau(a, b).statistic, RATING, SCORE),
    "ndpm": partial(per_user, lambda a, b: (1 - stats.somersd(a, b).statistic) / 2, RATING, PROBABILITY),
    "precision": partial(sk.precision_score, LIKED, LISTED, average="samples"),
    "recall": partial(sk.recall_score, LIKED, LISTED, average="samples"),
    "f": partial(sk.f1_score, LIKED, LISTED, average="samples"),
    "item_hit_rate": partial(sk.recall_score, LIKED, LISTED, average="micro"),
    "map@all": partial(per_user, sk.average_precision_score, LIKED, SCORE),
    "auc@all": partial(per_user, sk.roc_auc_score, LIKED, SCORE),
    "auc": partial(per_user, sk.roc_auc_score, LIKED, np.where(LISTED, SCORE, SCORE.min() - 1)),
    "dcg": partial(sk.dcg_score, RATING * LIKED, SCORE, k=K),
    "ndcg": partial(sk.ndcg_score, RATING * LIKED, SCORE, k=K),
    "ndcg(gains=all,gain=exp)@all": partial(sk.ndcg_score, 2**RATING - 1, SCORE),
    "entropy": partial(stats.entropy, EXPOSURE, base=2),
    "inter_user_diversity": lambda: pdist(LISTED, "cosine").mean(),
    "ild": partial(per_user, lambda items: pdist(EMBEDDING[items], "cosine").mean(), TOP),
}


@pytest.fixture(scope="module")
def scores():
    user, item = np.indices(RATING.shape).reshape(2, -1)
    grid = pd.DataFrame({"user": user, "item": item})
    return evaluate(
        list(ORACLES),
        run=grid.assign(score=SCORE.ravel()),
        predictions=grid.assign(prediction=PROBABILITY.ravel()),
        truth=grid.assign(rating=RATING.ravel()),
        items=pd.DataFrame(EMBEDDING).add_prefix("emb_").assign(item=range(ITEMS)),
        threshold=4,
        k=K,
    ).scores.loc["s"]


@pytest.mark.parametrize("text", ORACLES)
def test_it_equals_the_oracle(scores, text):
    assert scores[text] == pytest.approx(ORACLES[text](), rel=1e-10)
