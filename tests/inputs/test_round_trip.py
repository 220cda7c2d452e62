"""A random study, written in every layout, is read back as it was."""

import gzip
import json
import random

import pandas as pd
import pytest

from tests.inputs.helpers import cells, read_one
from tests.inputs.samples import feather, json_lines, parquet, workbook, zipped


def random_lists(seed):
    """Each user's items with their scores, best first. The lists differ in length."""
    rng = random.Random(seed)
    spell = rng.choice([str, "i{}".format, "{:07}".format])
    lists = {}
    for at, user in enumerate(rng.sample(range(2, 900), rng.randint(3, 12))):
        items = rng.sample(range(2, 900), (7, 3)[at] if at < 2 else rng.randint(1, 7))
        scores = sorted(rng.sample(range(1, 10_000, 2), len(items)), reverse=True)
        lists[str(user)] = {spell(item): score / 10_000 for item, score in zip(items, scores, strict=True)}
    return lists


def records(lists):
    rows = [
        {"user": user, "item": item, "score": score, "rank": rank}
        for user, scored in lists.items()
        for rank, (item, score) in enumerate(scored.items(), 1)
    ]
    return random.Random(0).sample(rows, len(rows))


def long(header, pattern):
    return lambda lists: header + "".join(pattern.format(**row) + "\n" for row in records(lists))


def by_user(header, line):
    return lambda lists: header + "".join(line(user, scored) + "\n" for user, scored in lists.items())


def nested(lists):
    return [{"user": u, "recs": [{"item": i, "score": s} for i, s in scored.items()]} for u, scored in lists.items()]


CSV = long("user,item,score\n", "{user},{item},{score}")
WRITERS = {
    "CSV": CSV,
    "ranks": long("userId\tmovieId\trank\n", "{user}\t{item}\t{rank}"),
    "a model's own header": long("user,item,rating,als_score\n", "{user},{item},{rank},{score}"),
    "no header": long("", "{user}\t{item}\t{score}"),
    "no header, ranks": long("", "{user},{item},{rank}"),
    "numbered header": long("0,1,2\n", "{user},{item},{score}"),
    "commented header": long("# item user score\n", "{item} {user} {score}"),
    "MovieLens": long("", "{user}::{item}::{score}::978300760"),
    "TREC": long("", "{user} Q0 {item} {rank} {score} als"),
    "MatrixMarket": long("%%MatrixMarket matrix coordinate real general\n900 900 1\n", "{user} {item} {score}"),
    "ARFF": long(
        "@relation r\n@attribute user x\n@attribute item x\n@attribute rank x\n@data\n", "{user},{item},{rank}"
    ),
    "semicolons": lambda lists: CSV(lists).replace(",", ";").replace(".", ","),
    "UTF-16": lambda lists: CSV(lists).encode("utf-16"),
    "gzip": lambda lists: gzip.compress(CSV(lists).encode()),
    "user-then-items lines": by_user("", lambda user, scored: " ".join([user, *scored])),
    "Spotify": by_user("team_info,a,b\n", lambda user, scored: ", ".join([user, *scored])),
    "Kaggle": by_user("customer_id,prediction\n", lambda user, scored: f"{user},{' '.join(scored)}"),
    "Python lists": by_user("user,items\n", lambda user, scored: f'{user},"{list(scored)}"'),
    "Python pairs": by_user("user,items\n", lambda user, scored: f'{user},"{list(scored.items())}"'),
    "MyMediaLite": by_user("", lambda u, scored: f"{u}\t[{','.join(f'{i}:{s}' for i, s in scored.items())}]"),
    "pairs in columns": by_user("", lambda u, scored: ",".join([u, *(f"{i},{s}" for i, s in scored.items())])),
    "wide": by_user("user,r1,r2,r3,r4,r5,r6,r7\n", lambda u, scored: ",".join([u, *scored, *["-1"] * 7][:8])),
    "ranx": json.dumps,
    "Python literal": repr,
    "mapping": dict,
    "JSON lines": lambda lists: json_lines(records(lists)),
    "nested JSON lines": lambda lists: json_lines(nested(lists)),
    "Parquet": lambda lists: parquet(records(lists)),
    "nested Parquet": lambda lists: parquet(nested(lists)),
    "shards": lambda lists: zipped({f"recs-0000{at}.parquet": parquet(records(lists)[at::2]) for at in (0, 1)}),
    "Feather": lambda lists: feather(records(lists)),
    "xlsx": lambda lists: workbook(run=[list(records(lists)[0]), *(list(row.values()) for row in records(lists))]),
    "DataFrame": lambda lists: pd.DataFrame(records(lists)),
}


@pytest.mark.parametrize("layout", WRITERS)
def test_a_run_and_a_truth_come_back(layout):
    for seed in range(6):
        lists = random_lists(seed)
        source = WRITERS[layout](lists)
        run, found = read_one(source), {}
        order = cells(run, "rank") if "rank" in run.columns else [-score for score in cells(run, "score")]
        for _, user, item in sorted(zip(order, cells(run, "user"), cells(run, "item"), strict=True)):
            found.setdefault(user, []).append(item)
        assert found == {user: list(scored) for user, scored in lists.items()}, seed
        truth = read_one(source, "truth")
        held_out = sorted(zip(cells(truth, "user"), cells(truth, "item"), strict=True))
        assert held_out == sorted((user, item) for user in lists for item in lists[user]), seed
