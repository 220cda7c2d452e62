"""One tiny run and its truth, written in every layout.

SAMPLES maps a layout's name to a Sample. Each run gives users 7, 8 and 9 the lists in LISTS, and each truth holds
RATINGS, so any run against any truth scores NDCG_AT_3. Each items table holds CATALOG, and each set of predictions
is off by 0.5 on every rating.
"""

import bz2
import gzip
import io
import json
import math
import zipfile
from typing import NamedTuple

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

LISTS = {7: [31, 52, 9], 8: [31, 12, 4], 9: [12, 9, 52]}
SCORES = [0.9, 0.75, 0.5]
RATINGS = [(7, 52, 5), (7, 9, 3), (8, 4, 4), (9, 31, 2), (9, 12, 4)]
CATALOG = [(31, "Up", "Comedy|Drama"), (52, "Amélie", "Comedy"), (9, "It", "Horror"), (12, "Heat", "Crime")]
CATALOG += [(4, "Jaws", "Horror")]
SECOND = 1 / math.log2(3)  # the discount at rank 2; it is 1/2 at rank 3
NDCG_AT_3 = ((5 * SECOND + 3 / 2) / (5 + 3 * SECOND) + (4 / 2) / 4 + 4 / (4 + 2 * SECOND)) / 3

IN_ORDER = [(user, item, SCORES[at], at + 1) for user, items in LISTS.items() for at, item in enumerate(items)]
SHUFFLED = [IN_ORDER[at] for at in (1, 8, 5, 4, 6, 0, 2, 3, 7)]


class Sample(NamedTuple):
    kind: str
    file_name: str
    data: bytes


def rows(header, pattern, source=SHUFFLED):
    """A run with a line for each {u}ser, {i}tem, {s}core and {r}ank."""
    return header + "".join(pattern.format(u=u, i=i, s=s, r=r, r0=r - 1) + "\n" for u, i, s, r in source)


def lists(header, pattern):
    """A run with a line for each {u}ser, whose items are {a}, {b} and {c}."""
    return header + "".join(pattern.format(u=u, a=a, b=b, c=c) + "\n" for u, (a, b, c) in LISTS.items())


def ratings(header, pattern):
    return header + "".join(pattern.format(u=u, i=i, r=r, p=r - 0.5) + "\n" for u, i, r in RATINGS)


def catalog(header, pattern):
    return header + "".join(pattern.format(i=i, t=t, g=g) + "\n" for i, t, g in CATALOG)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(records, **options):
    sink = io.BytesIO()
    pq.write_table(records if isinstance(records, pa.Table) else pa.Table.from_pylist(records), sink, **options)
    return sink.getvalue()


def feather(records):
    sink, table = io.BytesIO(), pa.Table.from_pylist(records)
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def zipped(files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return sink.getvalue()


def workbook(**sheets):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(sink)
    return sink.getvalue()


RUN = rows("user,item,score\n", "{u},{i},{s}")
TRUTH = ratings("user,item,rating\n", "{u},{i},{r}")
RECORDS = [{"user_id": u, "item_id": i, "score": s, "rank": r} for u, i, s, r in SHUFFLED]
SCORED = {user: list(zip(items, SCORES, strict=True)) for user, items in LISTS.items()}
SPARK = [{"userId": u, "recommendations": [{"movieId": i, "rating": s} for i, s in SCORED[u]]} for u in LISTS]
LENSKIT = [{"user_id": u, "items": [{"item_id": i, "score": s} for i, s in SCORED[u]]} for u in LISTS]
PERSONALIZE = [
    {
        "input": {"userId": str(u)},
        "output": {"recommendedItems": list(map(str, items)), "scores": SCORES},
        "error": None,
    }
    for u, items in LISTS.items()
]

RUNS = {
    "plain": ("run.csv", RUN),
    "RecTools": ("reco.csv", rows("user_id,item_id,score,rank\n", "{u},{i},{s},{r}")),
    "Microsoft Recommenders": ("top_k.csv", rows("userID,itemID,prediction\n", "{u},{i},{s}")),
    "Elliot": ("ItemKNN_nn=40_sim=cosine.tsv", rows("", "{u}\t{i}\t{s}")),
    "no header, ranks": ("run.csv", rows("", "{u},{i},{r}", IN_ORDER)),
    "no header, rank and score": ("run.txt", rows("", "{u} {i} {r} {s}", IN_ORDER)),
    "TREC run": ("run.txt", rows("# made by als\n", "{u} Q0  {i} 0 {s} als")),
    "TREC run with remarks": ("run.trec", rows("", "{u}\tQ0\t{i}\t{r}\t {s}\tals and more")),
    "TREC run with commas": ("run.csv", rows("", "{u},Q0,{i},{r},{s},als")),
    "ranx run": ("run.json", json.dumps({user: dict(pairs[::-1]) for user, pairs in SCORED.items()})),
    "JSON of lists": ("run.json", json.dumps(LISTS)),
    "JSON of pairs": ("run.json", json.dumps(SCORED, indent=2)),
    "JSON records": ("run.json", json.dumps(RECORDS)),
    "JSON records in a wrapper": ("run.json", json.dumps({"version": 2, "results": RECORDS})),
    "JSON columns": ("run.json", json.dumps({k: dict(enumerate(r[k] for r in RECORDS)) for k in RECORDS[0]})),
    "JSON by index": ("run.json", json.dumps(dict(enumerate(RECORDS)))),
    "JSON lines": ("run.jsonl", json_lines(RECORDS)),
    "JSON lines of users": ("run.jsonl", json_lines({user: items} for user, items in LISTS.items())),
    "Spark JSON lines": ("run.jsonl", json_lines(SPARK)),
    "Amazon Personalize": ("batch.json.out", json_lines(PERSONALIZE)),
    "Kaggle submission": ("submission.csv", lists("customer_id,prediction\n", "{u},{a} {b} {c}")),
    "lists under rating": ("run.csv", lists("user,rating\n", "{u},{a} {b} {c}")),
    "NumPy floats": ("run.csv", lists("user,recs\n", "{u},[{a}. {b}. {c}. -1.]")),
    "a row of units": ("run.csv", rows("user,item,score\n-,,(points)\n", "{u},{i},{s}")),
    "Markdown": ("run.txt", rows("| user | item | score |\n|---|---|--:|\n", "| {u} | {i} | {s} |")),
    "Python lists": ("run.csv", lists("user_id,items\n", '{u},"[{a}, {b}, {c}]"')),
    "Python strings": ("run.csv", lists("user_id,item_id\n", "{u},\"['{a}', '{b}', '{c}']\"")),
    "Python pairs": ("run.csv", lists("user,recs\n", '{u},"[({a}, 0.9), ({b}, 0.75), ({c}, 0.5)]"')),
    "Python dictionaries": ("run.csv", lists("user,recs\n", '{u},"{{{c}: 0.5, {b}: 0.75, {a}: 0.9}}"')),
    "NumPy arrays": ("run.csv", lists("user_id,recs\n", '{u},"[ {a}  {b}\n {c}]"')),
    "NumPy scalars": ("run.csv", lists("user,recs\n", '{u},"[np.int64({a}), np.int64({b}), np.int64({c})]"')),
    "lists with scores": ("run.tsv", lists("user\titems\tscores\n", "{u}\t{a},{b},{c}\t0.9,0.75,0.5")),
    "MyMediaLite": ("run.txt", lists("", "{u}\t[{a}:0.9,{b}:0.75,{c}:0.5]")),
    "wide": ("run.csv", lists("user,rec_1,rec_2,rec_3,rec_4\n", "{u},{a},{b},{c},-1")),
    "wide from pandas": ("run.csv", lists(",0,1,2,3\n", "{u},{a},{b},{c}.0,")),
    "wide, no header": ("run.txt", lists("", "{u} {a} {b} {c} -1")),
    "no score, no rank": ("run.csv", rows("user,item\n", "{u},{i}", IN_ORDER)),
    "ranks from 0": ("run.csv", rows("user,item,rank\n", "{u},{i},{r0}")),
    "pandas index and float ids": ("run.csv", rows(",user_id,item_id,score\n", "{r},{u}.0,{i}.0,{s}")),
    "semicolons": ("run.csv", rows("\ufeffUser ID;Item ID;Score\r\n", "{u};{i};{s}\r").replace(".", ",")),
    "title and padding": ("run.csv", rows("March run\n\nUSER , ITEM ,SCORE\n", " {u} , {i} ,{s}") + ",,\n\n"),
    "old Mac line ends": ("run.csv", RUN.replace("\n", "\r")),
    "UTF-16": ("run.txt", RUN.replace(",", "\t").encode("utf-16")),
    "Windows-1252": ("run.csv", rows("user,item,score,title\n", "{u},{i},{s},Amélie").encode("cp1252")),
    "a time on every row": ("run.csv", rows("user,item,score,timestamp\n", "{u},{i},{s},2024-03-01 10:00:0{r}")),
    "one system named": ("run.dat", rows("model,user,item,score\n", "als,{u},{i},{s}")),
    "Parquet": ("run.parquet", parquet(RECORDS)),
    "LensKit": ("recs.parquet", parquet(LENSKIT)),
    "Spark parts": (
        "als.zip",
        zipped(
            {"als/_SUCCESS": "", "als/part-0.parquet": parquet(SPARK[:2]), "als/part-1.parquet": parquet(SPARK[2:])}
        ),
    ),
    "Feather": ("run.feather", feather(RECORDS)),
    "xlsx": ("run.xlsx", workbook(notes=[["Made in March"]], run=[[], ["user", "item", "score", "rank"], *SHUFFLED])),
    "gzip": ("run.csv.gz", gzip.compress(RUN.encode(), mtime=0)),
    "bzip2": ("run.csv.bz2", bz2.compress(RUN.encode())),
    "zip of one table": ("run.zip", zipped({"run.csv": RUN, "__MACOSX/._run.csv": "x"})),
}
TRUTHS = {
    "plain truth": ("truth.csv", TRUTH),
    "RecTools truth": ("test.csv", ratings("user_id,item_id,weight,datetime\n", "{u},{i},{r},2024-03-01")),
    "Elliot truth": ("test.tsv", ratings("", "{u}\t{i}\t{r}")),
    "RecBole": ("test.inter", ratings("user_id:token\titem_id:token\trating:float\n", "{u}\t{i}\t{r}")),
    "MovieLens .dat": ("test.dat", ratings("", "{u}::{i}::{r}::978300760")),
    "MovieLens u.data": ("u1.test", ratings("", "{u}\t{i}\t{r}\t881250949")),
    "MovieLens CSV": ("test.csv", ratings("userId,movieId,rating,timestamp\n", "{u},{i},{r}.0,964982703")),
    "TREC qrels": ("qrels.txt", ratings("", "{u} 0 {i} {r}")),
    "BEIR qrels": ("qrels.tsv", ratings("query-id\tcorpus-id\tscore\n", "{u}\t{i}\t{r}")),
    "ranx qrels": ("qrels.json", '{"7": {"52": 5, "9": 3}, "8": {"4": 4}, "9": {"31": 2, "12": 4}}'),
}
ITEMS = {
    "plain items": ("items.csv", catalog("item,title,categories\n", "{i},{t},{g}")),
    "MovieLens movies.csv": ("movies.csv", catalog("movieId,title,genres\n", "{i},{t},{g}")),
    "MovieLens .dat items": ("movies.dat", catalog("", "{i}::{t}::{g}").encode("latin-1")),
    "RecBole items": (
        "ml.item",
        catalog("item_id:token\tmovie_title:token_seq\tclass:token_seq\n", "{i}\t{t}\t{g}").replace("|", " "),
    ),
    "RecTools features": (
        "items.csv",
        catalog("id,feature,value\n", "{i},title,{t}\n{i},genre,{g}").replace("|", "\n31,genre,"),
    ),
}
PREDICTIONS = {
    "Surprise": ("svd.csv", ratings("uid,iid,r_ui,est,details\n", "{u},{i},{r},{p},{{'was_impossible': False}}")),
    "Microsoft predictions": ("predictions.csv", ratings("userID,itemID,prediction\n", "{u},{i},{p}")),
}
SAMPLES = {
    name: Sample(kind, file_name, data if isinstance(data, bytes) else data.encode())
    for kind, group in (("run", RUNS), ("truth", TRUTHS), ("items", ITEMS), ("predictions", PREDICTIONS))
    for name, (file_name, data) in group.items()
}
# These two hold the systems A and B, each with LISTS.
SEVERAL_SYSTEMS = Sample(
    "run", "runs.csv", rows("Algorithm,user,rank,item,score\n", "A,{u},{r},{i},{s}\nB,{u},{r},{i},{s}").encode()
)
ZIPPED_STUDY = Sample("study", "study.zip", zipped({"truth.csv": TRUTH, "runs/A.csv": RUN, "runs/B.csv": RUN}))
