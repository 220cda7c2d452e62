"""How many users an interleaving test and an A/B test need, under simulated clicks."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from metrics.interleaving.click_models import CLICK_MODELS
from metrics.interleaving.mixing import FIRST, SECOND, Mixer

SLOTS = 2_000_000  # list positions to simulate; every user gets at least four lists
BLOCK_SLOTS = 100_000
NOISE_LIMIT = 3.0  # standard errors; a smaller lead may be due to the random order of picks alone
LEAST_EFFECT = 1e-7  # anything smaller would take more users than there are people

Attraction = Callable[[np.ndarray, np.ndarray], np.ndarray]  # users, their padded lists -> chances of a click

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Signal:
    """What one user adds to a test.

    Attributes:
        effect: The mean lead of the system over the baseline.
        null_spread: The standard deviation of that lead if the systems were equally good.
        spread: Its standard deviation as they are.
        noise: The standard error of `effect` that comes from simulating only so many drafts.
    """

    effect: float
    null_spread: float
    spread: float
    noise: float = 0.0

    @property
    def digits(self) -> int:
        """The significant digits that `users` deserves: two, or one if the simulation leaves it more than 5% unsure."""
        return 1 if 2 * self.noise > 0.05 * abs(self.effect) else 2

    def power(self, users: float, alpha: float) -> float:
        """The chance of a significant two-sided result, by the normal approximation."""
        if self.effect == 0:
            return alpha if self.null_spread else 0.0
        bar, shift = _NORMAL.inv_cdf(1 - alpha / 2) * self.null_spread, abs(self.effect) * math.sqrt(users)
        if self.spread == 0:
            return float(shift > bar)
        return _NORMAL.cdf((shift - bar) / self.spread) + _NORMAL.cdf((-shift - bar) / self.spread)

    def users(self, power: float, alpha: float) -> int | None:
        """How many users (two or more) reach that power; None if the systems do not differ."""
        if self.effect == 0:
            return None
        reach = _NORMAL.inv_cdf(1 - alpha / 2) * self.null_spread + _NORMAL.inv_cdf(power) * self.spread
        return max(2, math.ceil((max(reach, 0) / self.effect) ** 2))


def ab_signals(baseline: np.ndarray, system: np.ndarray, attraction: Attraction) -> dict[str, Signal]:
    """For each click model, a test of clicks per user in which half the users get each system."""
    users = np.arange(len(baseline))
    arms = [attraction(users, lists) for lists in (baseline, system)]
    signals = {}
    for name, model in CLICK_MODELS.items():
        moments = [model.clicks(arm) for arm in arms]
        effect = float(moments[1][0].mean() - moments[0][0].mean())
        spread = math.sqrt(2 * sum(variance.mean() + mean.var() for mean, variance in moments))
        signals[name] = Signal(effect if abs(effect) > LEAST_EFFECT else 0.0, spread, spread)
    return signals


def interleaving_signals(
    baseline: np.ndarray, system: np.ndarray, attraction: Attraction, mix: Mixer, k: int, rng: np.random.Generator
) -> dict[str, Signal]:
    """For each click model, a sign test in which each user sees one interleaved list.

    Every draft is made twice with the same random numbers, once with each system as the first team. That cancels
    much of the noise, and makes the result the same for either order of the pair.
    """
    k = min(k, baseline.shape[1] + system.shape[1])
    drafts = max(2, SLOTS // (2 * k * len(baseline)))
    users = np.tile(np.arange(len(baseline)), drafts)
    odds = {name: np.zeros((2, len(users))) for name in CLICK_MODELS}
    step = max(1, BLOCK_SLOTS // k)
    for start in range(0, len(users), step):
        block, seed = users[start : start + step], rng.integers(2**63)
        for first, second, direction in ((baseline, system, 1), (system, baseline, -1)):
            items, teams = mix(first[block], second[block], k, np.random.default_rng(seed))
            chances, side = attraction(block, items), (teams == SECOND).astype(np.int8) - (teams == FIRST)
            for name, model in CLICK_MODELS.items():
                odds[name][:, start : start + step] += np.array(model.outcomes(chances, side))[::direction] / 2

    signals = {}
    for name, (won, lost) in odds.items():
        lead = (won - lost).reshape(drafts, -1)
        noise = math.sqrt(lead.var(axis=0, ddof=1).mean() / lead.size)
        effect = float(lead.mean()) if abs(lead.mean()) > max(NOISE_LIMIT * noise, LEAST_EFFECT) else 0.0
        decided = float((won + lost).mean())
        signals[name] = Signal(effect, math.sqrt(decided), math.sqrt(max(decided - effect**2, 0)), noise)
    return signals
