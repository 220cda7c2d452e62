"""The statement about seeds for a random experiment, and its reader."""

import re

import numpy as np
import pandas as pd
from scipy import stats

from dashboard.cards.card import Card
from metrics.analysis.statements.replicates import TrainingLuck, training_luck
from tests.analysis.helpers import evaluation, hitting, liking_a, view_of
from tests.analysis.readers import NUMBER, agrees, reads

USERS, SEEDS = 200, 3


def replicate_cards(seed):
    """The card's body is each system's hits, by seed and user."""
    rng = np.random.default_rng(seed)
    gap, luck = (0, 0.03, 0.4)[seed % 3], (0, 0.1)[seed % 2]
    hits = {
        name: rng.random((SEEDS, USERS)) < chance + rng.normal(0, luck, (SEEDS, 1))
        for name, chance in {"new": 0.3 + gap, "old": 0.3}.items()
    }
    runs = {n: pd.concat(hitting(row).assign(seed=at) for at, row in enumerate(own)) for n, own in hits.items()}
    found = evaluation(runs, truth=liking_a(USERS))
    (comparisons,) = view_of(found, baseline="old").compare([found.spec("hit_rate")])
    yield Card(training_luck(comparisons), "", hits)


@reads(TrainingLuck)
def _(statement, hits, study):
    text, scores = str(statement), {name: own.mean(axis=1) for name, own in hits.items()}
    sds, gap = {name: own.std(ddof=1) for name, own in scores.items()}, abs(scores["new"].mean() - scores["old"].mean())
    sd, whose, said_gap = re.search(rf"sd ({NUMBER}) for (\w+), against a gap of ({NUMBER})", text).groups()
    assert agrees(sd, max(sds.values())) and agrees(sd, sds[whose]) and agrees(said_gap, gap)
    assert ("differ more than" in text) == (max(sds.values()) > gap)

    # The test of docs/replicates.md, written out.
    terms = [((hits["new"].mean(axis=0) - hits["old"].mean(axis=0)).var(ddof=1) / USERS, 0, USERS)]
    for name, own in hits.items():
        residuals = own - own.mean(axis=0) - own.mean(axis=1, keepdims=True) + own.mean()
        noise = (residuals**2).sum() / (USERS - 1) / (SEEDS - 1) / (USERS * SEEDS)
        terms += [(sds[name] ** 2 / SEEDS, noise, SEEDS)] * int(sds[name] ** 2 / SEEDS > noise)
    variance = sum(whole - noise for whole, noise, _ in terms)
    df = max(1, variance**2 / sum(whole**2 / (count - 1) for whole, _, count in terms))
    assert ("settle" in text) == (2 * stats.t.sf(gap / variance**0.5, df) >= 0.05)
    if "settle" in text and variance > 3 * terms[0][0]:
        assert "More seeds would do most" in text
