"""The synthetic catalogue. Every title and studio is put together at random from the words below."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demo_data._generator.covers import cover

FILMS = 1000
STYLES = 6  # hidden dimensions of taste that no attribute shows, and only other viewers' choices reveal
BLOCKED_FAME_RANKS = [14, 90, 150, 260, 420, 700]

# Each genre's share of the catalogue, and the adjectives and nouns of its titles.
GENRES = {
    "Drama": (
        16,
        "Quiet Borrowed Distant Unspoken Ordinary Patient",
        "Orchard Inheritance Harvest Tenant Promise Ferry",
    ),
    "Comedy": (
        14,
        "Accidental Reluctant Spare Overdue Unqualified Second-Best",
        "Uncle Honeymoon Landlord Picnic Mayor Llama",
    ),
    "Action": (
        11,
        "Iron Rogue Burning Armoured Relentless Outgunned",
        "Convoy Extraction Payload Pursuit Barricade Courier",
    ),
    "Thriller": (
        10,
        "Silent Missing Sealed Nameless Sleepless Redacted",
        "Witness Dossier Passenger Informant Signal Defector",
    ),
    "Romance": (
        9,
        "Tender Moonlit Unsent Belated Barefoot Lingering",
        "Letter Waltz Postcard Serenade Rendezvous Duet",
    ),
    "Sci-Fi": (8, "Orbital Parallel Cloned Drifting Frozen Infinite", "Colony Relay Android Meridian Beacon Paradox"),
    "Crime": (7, "Crooked Counterfeit Stolen Unmarked Dirty Pawned", "Alibi Ledger Syndicate Getaway Precinct Ransom"),
    "Horror": (6, "Hollow Whispering Buried Pale Rotting Unblinking", "Cellar Lodger Scarecrow Lullaby Marsh Chapel"),
    "Fantasy": (6, "Enchanted Gilded Banished Winged Emerald Ashen", "Crown Alchemist Citadel Griffin Oracle Lantern"),
    "Animation": (5, "Tiny Clockwork Paper Runaway Marvellous Woolly", "Otter Balloon Robot Hedgehog Teapot Puffin"),
    "Documentary": (
        5,
        "Vanishing Untold Living Uncharted Forgotten Restless",
        "Glacier Archive Reef Beekeeper Railway Delta",
    ),
    "Western": (3, "Dusty Lonesome Lawless Sunburnt Branded Weary", "Marshal Mesa Stagecoach Drover Canyon Homestead"),
}
PLACES = ["Avelmoor", "Port Sable", "Kestrel Bay", "Marrow Creek", "Veloria", "Tarn Hill", "Old Corvin", "Lindmere"]
TITLES = ["The {adjective} {noun}", "{adjective} {noun}", "The {noun} of {place}", "The {place} {noun}"]
STUDIOS = ["Amberlode", "Blue Heronry", "Cinderwick", "Foxmantle", "Halcyard", "Northquill", "Paper Comet", "Saltgrove"]
LANGUAGES = {"English": 0.64, "French": 0.09, "German": 0.07, "Japanese": 0.11, "Spanish": 0.09}


@dataclass(frozen=True, eq=False)
class Films:
    """What the service publishes (`table`, and its columns as indicators), and what no system is told."""

    table: pd.DataFrame
    genres: np.ndarray
    studios: np.ndarray
    languages: np.ndarray
    fame: np.ndarray
    quality: np.ndarray
    style: np.ndarray

    @property
    def features(self) -> np.ndarray:
        """All that a content-based system may know of each film."""
        return np.hstack([self.genres, 0.7 * self.studios, 0.7 * self.languages])


def make_films(rng: np.random.Generator) -> Films:
    """Films of one to three genres, whose fame has a long tail."""
    names = np.array(list(GENRES))
    shares = np.array([share for share, _, _ in GENRES.values()])
    drawn = np.argsort(-(np.log(shares) + rng.gumbel(size=(FILMS, len(names)))), axis=1)
    counts = rng.choice([1, 2, 3], FILMS, p=[0.35, 0.45, 0.2])
    genres = np.argsort(drawn, axis=1) < counts[:, None]
    studio = rng.integers(len(STUDIOS), size=FILMS)
    language = rng.choice(len(LANGUAGES), FILMS, p=list(LANGUAGES.values()))
    quality = rng.normal(size=FILMS)

    fame_score = rng.normal(size=FILMS) + 0.4 * quality + 0.8 * (language == 0)
    fame_rank = np.argsort(np.argsort(-fame_score))
    fame = -np.log(fame_rank + 10.0) - 1.5 * fame_rank / FILMS
    table = pd.DataFrame(
        {
            "item": np.arange(1, FILMS + 1),
            "title": _titles(names[drawn[:, 0]], rng),
            "categories": ["|".join(names[row[:count]]) for row, count in zip(drawn, counts, strict=True)],
            "year": 2024 - np.minimum(rng.exponential(6 + fame_rank / 80), 64).astype(int),
            "studio": np.array(STUDIOS)[studio],
            "language": np.array(list(LANGUAGES))[language],
            "blocked": np.where(np.isin(fame_rank, BLOCKED_FAME_RANKS), "yes", "no"),
        }
    )
    age = 2024 - table["year"]
    table.insert(6, "price", np.select([age < 2, age < 6, age < 15], [5.99, 3.99, 2.99], 1.99))  # of a rental
    painter = rng.spawn(1)[0]
    return Films(
        table=table.assign(image=[cover(genre / len(names), painter) for genre in drawn[:, 0]]),
        genres=genres / np.sqrt(counts)[:, None],
        studios=np.eye(len(STUDIOS))[studio],
        languages=np.eye(len(LANGUAGES))[language],
        fame=fame - fame.mean(),
        quality=quality,
        style=rng.normal(size=(FILMS, STYLES)),
    )


def _titles(main_genres: np.ndarray, rng: np.random.Generator) -> list[str]:
    titles: dict[str, None] = {}
    for count, genre in enumerate(main_genres):
        _, adjectives, nouns = GENRES[genre]
        while len(titles) == count:  # until it is a new one
            pattern = TITLES[rng.integers(len(TITLES))]
            adjective, noun, place = (rng.choice(words) for words in (adjectives.split(), nouns.split(), PLACES))
            title = pattern.format(adjective=adjective, noun=noun, place=place)
            titles[f"{title} II" if title in titles else title] = None
    return list(titles)
