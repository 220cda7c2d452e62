"""A study in dicts and sets, under the rules that all metrics share."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean


class Missing(Exception):
    """The metric lacks an input."""


def by(key, rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def item_sets(rows):
    return {user: {row["item"] for row in own} for user, own in by("user", rows).items()}


@dataclass
class Plain:
    rows: dict
    threshold: float | None = None
    order: str = "rank"
    ties: str = "file"
    missing: str = "zero"
    no_relevant: str = "skip"
    audience: str = "truth"
    primitive: str | None = None
    tiers: tuple = (0.2, 0.8)
    gain_map: dict | None = None
    item_to_item: bool = False

    def __post_init__(self):
        rows = self.rows
        self.truth = defaultdict(dict)
        # Of repeated rows the highest rating stays, and of those the earliest.
        for row in sorted(rows["truth"], key=lambda r: (r["rating"] is None, -(r["rating"] or 0), r["time"])):
            self.truth[row["user"]].setdefault(row["item"], row)
        self.U = set(self.truth)
        if self.audience == "all":
            self.U |= {row["user"] for run in rows["run"].values() for row in run}
        self.H, self.known = item_sets(rows["history"]), item_sets(rows["history"] + rows["known"])
        self.n, self.n_i = len(self.H), Counter(item for items in self.H.values() for item in items)
        self.I = {row["item"] for kind in ("items", "history", "truth") for row in rows[kind]}
        self.items = {row["item"]: row for row in rows["items"]}
        self.changed_at = {row["user"]: row["changed_at"] for row in rows["users"]}
        judged = [rating for user in self.U for rating in self.ratings(user).values()]
        self.g_max = max(map(self.gain, judged))
        self.neutral = fmean(judged) if len(set(judged)) > 1 else 0
        self.snapshots = {
            system: {
                user: {time: self.ordered(user, part) for time, part in sorted(by("snapshot", own).items())}
                for user, own in by("user", run).items()
            }
            for system, run in rows["run"].items()
        }
        self.predictions = {
            system: {
                user: self.ordered(user, [{"item": row["item"], "score": row["prediction"]} for row in own], "score")
                for user, own in by("user", [row for row in part if row["prediction"] is not None]).items()
            }
            for system, part in rows["predictions"].items()
        }
        self._sims = {}

    def ratings(self, user):
        return {item: row["rating"] for item, row in self.truth[user].items() if row["rating"] is not None}

    def relevant(self, user):
        rated = self.ratings(user).items()
        return {item for item, r in rated if (r > 0 if self.threshold is None else r >= self.threshold)}

    def gain(self, rating):
        return max((self.gain_map or {}).get(rating, rating), 0)

    def ordered(self, user, rows, order=None):
        """Item -> score, best first."""
        order, relevant, ratings = order or self.order, self.relevant(user), self.ratings(user)
        if order != "file":
            if self.ties == "id":
                rows = sorted(rows, key=lambda row: row["item"], reverse=True)
            elif self.ties != "file":
                worth = {item: self.gain(ratings[item]) for item in relevant}
                rows = sorted(rows, key=lambda row: worth.get(row["item"], -1), reverse=self.ties == "best")
            rows = sorted(rows, key=lambda row: math.inf if row["score"] is None else -row["score"])
            if order == "rank" and "rank" in rows[0]:
                rows = sorted(rows, key=lambda row: row["rank"])
        scores = {}
        for row in rows:
            scores.setdefault(row["item"], row["score"])
        return scores

    def latest(self, system, user):
        lists = self.snapshots[system].get(user)
        return lists[max(lists)] if lists else {}

    def categories(self, item):
        return self.values(item, "categories")

    def values(self, item, column):
        cell = self.items.get(item, {}).get(column)
        return set() if cell is None else set(str(cell).lower().split("|"))

    @cached_property
    def all_categories(self):
        return set().union(*map(self.categories, self.items))

    def surprise(self, item):
        return math.log2(self.n / max(self.n_i[item], 1))

    def tier(self, item):
        s = sum(count for count in self.n_i.values() if count > self.n_i[item]) / sum(self.n_i.values())
        return "head" if s < self.tiers[0] else "mid" if s < self.tiers[1] else "tail"

    def _vector(self, item, kind):
        embedded = "emb_0" in self.rows["items"][0]
        if kind == "history":
            return {user: 1 for user, items in self.H.items() if item in items}
        if kind == "category" or (kind == "auto" and not embedded):
            return dict.fromkeys(self.categories(item), 1)
        if not embedded:
            raise Missing
        return {name: value for name, value in self.items.get(item, {}).items() if name.startswith("emb_")}

    def sim(self, i, j, kind):
        if (i, j, kind) not in self._sims:
            a, b = self._vector(i, kind), self._vector(j, kind)
            norms = math.hypot(*a.values()) * math.hypot(*b.values())
            self._sims[i, j, kind] = sum(a[key] * b.get(key, 0) for key in a) / norms if norms else 0
        return self._sims[i, j, kind]


class User:
    """One user's list under one system, cut at `cut` (None for the whole list)."""

    def __init__(self, s, system, name, cut, in_catalog=False):
        self.s, self.system, self.name, self.cut = s, system, name, cut
        self.whole = s.latest(system, name)
        self.L = list(self.whole)[:cut]
        self.k = cut or len(self.L)
        self.rating, self.R = s.ratings(name), s.relevant(name)
        self.H, self.known = s.H.get(name, set()), s.known.get(name, set())
        self.g = {item: s.gain(self.rating[item]) for item in self.R}
        self.hits = [(r, item) for r, item in enumerate(self.L, 1) if item in self.R]
        self.h = len(self.hits)
        self.capped = min(cut or math.inf, len(self.R))
        predicted = s.predictions[system].get(name, {}).items()
        # (prediction, rating, relevant), highest prediction first
        self.pairs = [(p, self.rating[item], item in self.R) for item, p in predicted if item in self.rating]
        self.lists = {time: list(items)[:cut] for time, items in s.snapshots[system].get(name, {}).items()}
        if in_catalog:
            self.L = [item for item in self.L if item in s.I]
            self.lists = {time: [item for item in items if item in s.I] for time, items in self.lists.items()}

    @property
    def P(self):
        s = self.s
        if s.primitive:
            return list(s.latest(s.primitive, self.name))[: self.cut]
        return sorted(set(s.n_i) - self.H, key=lambda item: (-s.n_i[item], item))[: self.k]
