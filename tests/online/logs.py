"""Synthetic A/B logs and logs with propensities."""

import numpy as np
import pandas as pd

SHOWN = 10


def ab_log(rng, **arms):
    """A row for each impression. An arm is (users, chance of a click, chance that a click buys, median order)."""
    parts, first = [], 0
    for name, (users, click, buy, order) in arms.items():
        user = np.repeat(np.arange(first, first := first + users), SHOWN)
        clicked = rng.random(len(user)) < click
        revenue = (clicked & (rng.random(len(user)) < buy)) * order * rng.lognormal(0, 0.5, len(user))
        parts.append(pd.DataFrame({"user": user, "item": 0, "variant": name, "clicked": clicked, "revenue": revenue}))
    return pd.concat(parts, ignore_index=True)


def slots(rng, users, chances, rewards, visits=2):
    """Top slots, which show item i with `chances[i]` and then pay with `rewards[i]` times the user's own keenness.

    Keenness averages 1, so a run that always lists item i earns `rewards[i]`.
    """
    user = np.repeat(np.arange(users), visits)
    item = rng.choice(len(chances), len(user), p=chances)
    paid = rng.random(len(user)) < np.array(rewards)[item] * rng.uniform(0, 2, users)[user]
    return pd.DataFrame(
        {"user": user, "item": item, "position": 1, "reward": paid * 1, "propensity": np.array(chances)[item]}
    )


def always(item, users):
    """The run that lists this item for everyone."""
    return pd.DataFrame({"user": range(users), "item": item})
