"""The simulated online tests: an A/B test of all six systems, two of them interleaved, and a log with propensities."""

from __future__ import annotations

import numpy as np
import pandas as pd

from demo_data._generator.viewers import VIEWERS, Taste
from demo_data._generator.viewing import DAY, FORTNIGHT, HOUR, SNAPSHOTS
from metrics.interleaving.mixing import team_draft

SHOWN = 10
PERSISTENCE = 0.8  # the chance that a viewer reads on to the next film
DAYS = 7
START = int(SNAPSHOTS[-1]) + FORTNIGHT
TEAMS = ("item-knn", "factors")
INTERLEAVED_VIEWERS = 600
LOGGED_SLOTS, LOGGED_VISITS = 3, 2
INCUMBENT, EXPLORATION = "popularity", 0.7


def make_events(
    lists: dict[str, np.ndarray], taste: Taste, prices: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """A week in which each viewer gets one system's latest list. Those who watch a film return more often."""
    names = np.array(list(lists))
    arm = rng.permutation(VIEWERS) % len(names)
    shown = np.stack(list(lists.values()))[arm, np.arange(VIEWERS), :SHOWN]
    first_day = rng.integers(3, size=VIEWERS)
    satisfied = np.zeros(VIEWERS, dtype=bool)
    last_visit = np.zeros(VIEWERS, dtype=np.int64)
    parts = []
    for day in range(DAYS):
        returns = (day > first_day) & (rng.random(VIEWERS) < np.where(satisfied, 0.35, 0.08))
        user = np.flatnonzero((day == first_day) | returns)
        last_visit[user] = START + day * DAY + rng.integers(8 * HOUR, 22 * HOUR, size=len(user))
        clicked = _clicks(taste, user, shown[user], rng)
        viewed = clicked & (rng.random(clicked.shape) < 0.65)
        bought = viewed & (rng.random(clicked.shape) < 0.12 * (taste.stars[user[:, None], shown[user]] - 2))
        satisfied[user] |= viewed.any(axis=1)
        steps = {"impression": np.ones_like(clicked), "click": clicked, "view": viewed, "purchase": bought}
        for step, (event, happened) in enumerate(steps.items()):
            row, place = np.nonzero(happened)
            who = user[row]
            time = last_visit[who] + (60 * place + 15 * step if step else 0)
            columns = {"user": who, "item": shown[who, place], "time": time, "event": event}
            columns |= {"value": prices[shown[who, place]]} if event == "purchase" else {}
            parts.append(pd.DataFrame({**columns, "session": day + 1, "position": place + 1}))

    asked = np.flatnonzero(rng.random(VIEWERS) < 0.4)
    satisfaction = taste.stars[asked[:, None], shown[asked]].mean(axis=1) + 0.5 * satisfied[asked] - 0.4
    answer = np.clip(np.rint(satisfaction + rng.normal(0, 0.6, len(asked))), 1, 5)
    session = (last_visit[asked] - START) // DAY + 1
    survey = {"user": asked, "time": last_visit[asked] + 900, "event": "survey", "session": session, "value": answer}
    events = pd.concat([*parts, pd.DataFrame(survey)]).astype({"item": "Int64", "position": "Int64"})
    events["value"] = events.pop("value")
    events.insert(4, "system", names[arm[events["user"]]])
    return events.sort_values(["time", "user", "position"], ignore_index=True)


def make_interleaving(lists: dict[str, np.ndarray], taste: Taste, rng: np.random.Generator) -> pd.DataFrame:
    """Team-draft lists, drawn afresh for each of a viewer's visits, in the order in which they were served."""
    viewers = rng.choice(VIEWERS, INTERLEAVED_VIEWERS, replace=False)
    user = rng.permutation(np.repeat(viewers, rng.geometric(0.3, len(viewers))))
    items, teams = team_draft(lists[TEAMS[0]][user], lists[TEAMS[1]][user], SHOWN, rng)
    return pd.DataFrame(
        {
            "user": np.repeat(user, SHOWN),
            "impression": np.repeat(np.arange(1, len(user) + 1), SHOWN),
            "item": items.ravel(),
            "team": np.array(TEAMS)[teams.ravel()],
            "clicked": _clicks(taste, user, items, rng).ravel().astype(int),
        }
    )


def make_logged(lists: dict[str, np.ndarray], taste: Taste, rng: np.random.Generator) -> pd.DataFrame:
    """The top slots of a service that runs the incumbent, but fills most slots from a run drawn at random."""
    chances = EXPLORATION / len(lists) + (1 - EXPLORATION) * (np.array(list(lists)) == INCUMBENT)
    user = np.repeat(np.arange(VIEWERS), LOGGED_VISITS)
    offered = np.stack([own[user, :LOGGED_SLOTS] for own in lists.values()], axis=-1)
    drawn = rng.choice(len(lists), (len(user), LOGGED_SLOTS, 1), p=chances)
    items = np.take_along_axis(offered, drawn, axis=-1)
    return pd.DataFrame(
        {
            "user": np.repeat(user, LOGGED_SLOTS),
            "item": items.ravel(),
            "position": np.tile(np.arange(1, LOGGED_SLOTS + 1), len(user)),
            "reward": _clicks(taste, user, items[..., 0], rng).ravel().astype(int),
            "propensity": ((offered == items) @ chances).round(6).ravel(),  # several runs may offer the same film
        }
    )


def _clicks(taste: Taste, user: np.ndarray, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A viewer reads down the list until they tire of it, and clicks on what appeals to them."""
    read = np.arange(items.shape[1]) < rng.geometric(1 - PERSISTENCE, (len(user), 1))
    appeal = taste.appeal[user[:, None], items] / taste.appeal.std(axis=1)[user, None]
    return read & (rng.random(items.shape) < 0.02 + 0.4 / (1 + np.exp(-1.5 * (appeal - 2.5))))
