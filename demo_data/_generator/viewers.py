"""The synthetic viewers, and their true tastes, which no system is shown."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demo_data._generator.films import GENRES, LANGUAGES, STUDIOS, STYLES, Films

VIEWERS = 2000
COLD_SHARE = 0.05
CHANGING_SHARE = 0.3  # of those with a history and a taste of their own

PLANS = {"free": 0.3, "standard": 0.45, "premium": 0.25}
AGE_GROUPS = {"18-24": 0.2, "25-34": 0.32, "35-54": 0.32, "55+": 0.16}
COUNTRIES = {  # share of the viewers, home language, and how strongly they prefer it
    "US": (0.36, "English", 0.5),
    "UK": (0.18, "English", 0.5),
    "Germany": (0.12, "German", 0.8),
    "France": (0.11, "French", 1.2),
    "Mexico": (0.11, "Spanish", 1.0),
    "Japan": (0.12, "Japanese", 2.0),
}


@dataclass(frozen=True, eq=False)
class Taste:
    """Two (viewers, films) arrays: the log-odds of picking a film, and the stars it would get on average."""

    appeal: np.ndarray
    stars: np.ndarray


@dataclass(frozen=True, eq=False)
class Viewers:
    """The tastes `before` and `after` differ only for viewers flagged in `changing`. `cold` ones have no history."""

    table: pd.DataFrame
    activity: np.ndarray
    cold: np.ndarray
    changing: np.ndarray
    before: Taste
    after: Taste


def make_viewers(films: Films, rng: np.random.Generator) -> Viewers:
    """Most mix fame, genre and style. The youngest follow the hits; the oldest keep to a genre and a studio."""
    plan = rng.choice(list(PLANS), VIEWERS, p=list(PLANS.values()))
    age = rng.choice(list(AGE_GROUPS), VIEWERS, p=list(AGE_GROUPS.values()))
    shares, home, preference = (np.array(column) for column in zip(*COUNTRIES.values(), strict=True))
    country = rng.choice(len(COUNTRIES), VIEWERS, p=shares)
    cold = rng.random(VIEWERS) < COLD_SHARE
    changing = ~cold & (age != "18-24") & (rng.random(VIEWERS) < CHANGING_SHARE)

    def by_age(young: float, middle: float, old: float) -> np.ndarray:
        return np.select([age == "18-24", age == "55+"], [young, old], middle)[:, None]

    language = (home[country, None] == np.array(list(LANGUAGES))) * preference[country, None]
    studio = np.eye(len(STUDIOS))[rng.integers(len(STUDIOS), size=VIEWERS)]
    loyalty = by_age(0.3, 1.3, 1.0) * (language @ films.languages.T)
    loyalty += by_age(0.0, 0.4, 2.4) * (studio @ films.studios.T)
    rating_bias = rng.normal(0, 0.35, (VIEWERS, 1))

    def taste(favourites: np.ndarray, style: np.ndarray) -> Taste:
        genre = films.genres.T[favourites[:, 0]] + 0.6 * films.genres.T[favourites[:, 1]]
        match = by_age(0.2, 3.8, 4.6) * genre + by_age(0.05, 0.5, 0.1) * (style @ films.style.T) + loyalty
        match -= match.mean(axis=1, keepdims=True)
        appeal = match + by_age(1.3, 0.7, 0.15) * films.fame
        return Taste(appeal, 3.0 + rating_bias + 0.35 * films.quality + by_age(0.5, 0.0, 0.0) + 0.27 * match)

    genre_shares = np.array([share for share, _, _ in GENRES.values()])
    ranked = np.argsort(-(0.5 * np.log(genre_shares) + rng.gumbel(size=(VIEWERS, len(GENRES)))), axis=1)
    style, new_style = rng.normal(size=(2, VIEWERS, STYLES))
    moved = changing[:, None]
    table = pd.DataFrame(
        {
            "user": np.arange(1, VIEWERS + 1),
            "plan": plan,
            "country": np.array(list(COUNTRIES))[country],
            "age_group": age,
        }
    )
    return Viewers(
        table=table,
        activity=rng.lognormal(0, 0.5, VIEWERS) * np.select([plan == "free", plan == "premium"], [0.6, 1.4], 1.0),
        cold=cold,
        changing=changing,
        before=taste(ranked[:, :2], style),
        after=taste(np.where(moved, ranked[:, 2:4], ranked[:, :2]), np.where(moved, new_style, style)),
    )
