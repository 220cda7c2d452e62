"""Roles and layouts that only the words of a header, the values or the rest of the study can show."""

import csv
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import metrics
from metrics.errors import InputError
from metrics.inputs import Entry, Upload, read
from metrics.messages import as_flag, worded
from tests.inputs.helpers import cells, codes, read_all, read_one, refusal
from tests.inputs.samples import parquet


def pairs(table):
    return [f"{user}:{item}" for user, item in zip(cells(table, "user"), cells(table, "item"), strict=True)]


def evaluate(metric, **texts):
    inputs = {
        kind: Upload(f"{kind}.csv", text.encode()) if isinstance(text, str) and "\n" in text else text
        for kind, text in texts.items()
    }
    return metrics.evaluate(metrics=[metric], **inputs)


@pytest.mark.parametrize("header", ["als_score", "scoreALS", "svd_pred", "estimated_rating", "click_prob"])
def test_the_models_column_wins_over_the_true_rating(header):
    text = f"user,item,rating,{header}\nu,a,5,0.1\nu,b,1,0.9\n"
    assert cells(read_one(text), "score") == [0.1, 0.9]
    table = read_one(text, "predictions")
    assert (cells(table, "prediction"), cells(table, "rating")) == ([0.1, 0.9], [5, 1])
    assert codes(table) == ["assumed-columns"]


@pytest.mark.parametrize("header", ["rating_count", "year", "true_score", "timestamp"])
def test_a_fact_beside_the_rating_is_not_the_score(header):
    assert cells(read_one(f"user,item,rating,{header}\nu,a,4.3,7\nu,b,1.1,9\n"), "score") == [4.3, 1.1]


@pytest.mark.parametrize(
    ("text", "kind", "rivals"),
    [
        ("user,item,rating,als\nu,a,5,0.1\n", "run", "'rating', 'als'"),
        ("user,item,als_score,bpr_score\nu,a,5,0.1\n", "run", "'als_score', 'bpr_score'"),
        ("user,item,is_click,is_like\nu,a,1,0\n", "truth", "'is_click', 'is_like'"),
    ],
)
def test_two_readings_are_refused_by_name(text, kind, rivals):
    with pytest.raises(InputError, match=rivals) as caught:
        read_all(text, kind)
    assert "Choose with --column " in worded(caught.value.message, as_flag)


@pytest.mark.parametrize("header", ["is_click", "relevance_score", "purchased", "kauf"])
def test_a_label_under_another_name_is_used_and_reported(header):
    table = read_one(f"user,item,date,{header}\nu,a,20220422,1\nu,b,20220422,0\n", "truth")
    assert (cells(table, "rating"), codes(table)) == ([1, 0], ["assumed-columns"])
    assert "rating" not in read_one(f"user,item,{header}\nu,a,1\nu,b,0\n", "truth", rating="").columns


def test_labels_may_be_listed_beside_the_items():
    assert cells(read_one('user,items,labels\nu,"[1, 2]","[0, 1]"\n', "truth"), "rating") == [0, 1]


def test_a_rare_label_is_found():
    assert sum(cells(read_one("user,item,kauf\n" + "u,a,0\n" * 5000 + "u,b,1\n", "truth"), "rating")) == 1


def test_a_score_with_a_rival_is_checked_too():
    with pytest.raises(InputError, match="equals the truth's ratings"):
        evaluate("mrr@2", run="user,item,score,pred\nu,a,5,0\nu,b,3,1\n", truth="user,item,rating\nu,a,5\nu,b,3\n")


def test_a_flag_that_is_no_label_is_only_named():
    table = read_one("user,item,is_weekend\nu,a,1\nu,b,0\n", "truth")
    assert "rating" not in table.columns
    assert [(finding.code, finding.level) for finding in table.findings] == [("unused-columns", "warning")]


@pytest.mark.parametrize(("kind", "metric"), [("run", "mrr@2"), ("predictions", "rmse")])
@pytest.mark.parametrize("header", ["user,item,rating\n", ""])
def test_an_assumed_score_that_equals_the_truth_is_refused_until_confirmed(kind, metric, header):
    truth, own = "user,item,rating\nu,a,5\nu,b,3\n", f"{header}u,a,5\nu,b,3\nu,c,1\n"
    with pytest.raises(InputError, match="equals the truth's ratings"):
        evaluate(metric, truth=truth, **{kind: own})
    confirmed = {f"{kind}.{'score' if kind == 'run' else 'prediction'}": "rating" if header else "3"}
    assert evaluate(metric, truth=truth, column=confirmed, **{kind: own}).scores.iloc[0, 0] == (kind == "run")


@pytest.mark.parametrize(
    ("values", "role"),
    [("3 1 2", "rank"), ("1 2 7", "rank"), ("0 2 3", "rank"), ("3 2 1", "score"), ("40 90 10", "score")],
)
def test_whole_numbers_with_no_header(values, role):
    text = "".join(f"{user},{item},{value}\n" for user in "78" for item, value in enumerate(values.split(), 30))
    assert read_one(text).columns[role] == "3"


def test_whole_numbers_that_could_be_either_are_refused():
    text = "7,31,2\n7,52,5\n7,9,6\n"
    assert 'column="rank=3" or column="score=3"' in refusal(text)
    assert cells(read_one(text, rank="3"), "rank") == [2, 5, 6]


@pytest.mark.parametrize("pad", ["-1", "[PAD]"])
def test_padding_is_no_item_unless_another_table_knows_it(pad):
    run = f"user,item,rank\nu,{pad},2\nu,5,1\nv,6,1\nv,{pad},2\n"
    assert evaluate("aggregate_diversity@2", run=run).scores.iloc[0, 0] == 2
    assert evaluate("mrr@2", run=run, truth=f"user,item\nu,{pad}\n").scores.iloc[0, 0] == 0.5
    inside = f"user,item,rank\nu,{pad},1\nu,5,2\n"
    assert evaluate("mrr@2", run=inside, truth="user,item\nu,5\n").scores.iloc[0, 0] == 0.5


SAME_PAIRS = {
    "user-then-items lines": "7 31 52\n8 4\n",
    "a header after a hash": "# item user\n31 7\n52 7\n4 8\n",
    "a header after a hash, over tabs": "# item user\n31\t7\n52\t7\n4\t8\n",
    "pandas' numbered header": "0,1,2\n7,31,1\n7,52,1\n8,4,1\n",
    "spaces in headers and dates": "User ID\tItem\tTime\n"
    + "7\t31\t@\n7\t52\t@\n8\t4\t@\n".replace("@", "2024-03-13 10:00"),
    "MatrixMarket": "%%MatrixMarket matrix coordinate real general\n%\n8 52 3\n7 31 1\n7 52 1\n8 4 1\n",
    "ARFF": "@relation r\n@attribute item numeric\n@attribute 'user' numeric\n@data\n31,7\n% note\n'52', 7\n4,8\n",
    "Spotify": "team_info,my team,team@example.org\n\n7, 31, 52\n\n8, 4\n",
    "bytes": "user,item\nb'7',b'31'\nb'7',b'52'\nb'8',b'4'\n",
    "bytes in a list": "user,items\n7,\"[b'31', b'52']\"\n8,[b'4']\n",
    "tensors": "user,item\n7,tensor(31)\n7,\"tensor(52, device='cuda:0')\"\n8,np.int64(4)\n",
    "tensors in a list": 'user,items\n7,"[tensor(31), tensor(52)]"\n8,[tensor(4)]\n',
    "padding in a list": "user,items\n7,31 52 [PAD]\n8,4 [PAD] [PAD]\n",
    "padding in a quoted list": "user,items\n7,\"['31', '52', '[PAD]']\"\n8,['4']\n",
    "pairs across columns": "7,31,0.9,52,0.8\n8,4,0.7\n",
    "whole scores after colons": "7\t[31:40,52:30]\n8\t[4:40]\n",
    "scores after colons, between spaces": "7 31:0.9 52:0.8\n8 4:0.7\n",
    "Python literals": "{'user': 7, 'items': [31, 52]}\n{'user': 8, 'items': [4], 'seen': None}\n",
    "qid and pid": "qid\tpid\n7\t31\n7\t52\n8\t4\n",
    "ids by their words": "src_user_id,target_item_id_x\n7,31\n7,52\n8,4\n",
    "decimal ids": parquet(
        pa.table({"user": [7, 7, 8], "item": pa.array(map(Decimal, (31, 52, 4)), pa.decimal128(38, 9))})
    ),
}


@pytest.mark.parametrize("kind", ["run", "truth"])
@pytest.mark.parametrize("name", SAME_PAIRS)
def test_ordinary_files(name, kind):
    assert pairs(read_one(SAME_PAIRS[name], kind)) == ["7:31", "7:52", "8:4"]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("0,1,2\n0,5,3\n1,4,2\n", ["0:1", "0:5", "1:4"]),
        ("0 1 2\n1 4\n", ["0:1", "0:2", "1:4"]),
        ("7,31,5\n7,52\n8,4,3\n", ["7:31", "7:52", "8:4"]),
        ("7,31,5\n8,52\n9,4,3\n", ["7:31", "8:52", "9:4"]),
        ("user,item\n# 5,a\n", ["# 5:a"]),
        ("user,items\n7,movie:1 movie:2\n", ["7:movie:1", "7:movie:2"]),
        ("user,recommendation,score\nu,Red Sky,2\nu,Blue Lake,1\n", ["u:Red Sky", "u:Blue Lake"]),
        ('{"u": {"news": 1, "score": 2}, "v": {"user": 0.5}}', ["u:news", "u:score", "v:user"]),
        (parquet(pa.table({"user": [7], "item": pa.array([Decimal(0)], pa.decimal128(38, 9))})), ["7:0"]),
    ],
    ids=range(9),
)
def test_files_that_resemble_another_layout(text, meant):
    assert pairs(read_one(text, "truth")) == meant


@pytest.mark.parametrize("first", [True, False])
def test_one_long_line_does_not_widen_the_others(first):
    heavy, others = ["0 " + " ".join(map(str, range(30_000))) + "\n"], [f"{user} 5\n" for user in range(1, 30_000)]
    assert read_one("".join(heavy + others if first else others + heavy), "truth").data.num_rows == 59_999


@pytest.mark.parametrize("text", ["1 [2,1,3]\n2 [1,2]\n", "1 [0,1,0]\n2 [0,1]\n"])
def test_minds_lists_are_not_taken_for_items(text):
    with pytest.raises(InputError, match="MIND"):
        metrics.evaluate({"s": Upload("r.txt", text.encode())}, truth={"1": ["2"]})
    assert cells(read_one(f"user items\n{text}"), "user") == list("11122")


def test_surprises_tuples():
    row = ("7", "52", 4.0, 3.0, {"was_impossible": False})
    for source in ([row], [namedtuple("Prediction", "uid iid r_ui est details")(*row)], repr([row])):
        table = read_one(source, "predictions")
        assert (cells(table, "rating"), cells(table, "prediction")) == ([4], [3])


@pytest.mark.parametrize(
    "text",
    [
        "1\tA\n2\tA|B\n",
        "movie_id,title,Action,Biopic,Drama\n1,x,1,0,0\n2,y,1,1,0\n",
        "item,genre_A,genre_B\n1,1,0\n2,1,1\n",
        "1\t10\n2\t10\t11\n",
    ],
)
def test_categories_in_other_layouts(text):
    first, second = cells(read_one(text, "items"), "categories")
    assert (len(first), len(set(second)), second[:1]) == (1, 2, first)


def test_backslash_escaped_quotes():
    text = '"ISBN";"Book-Title"\n"01";"The \\"Odd\\"; One"\n"02";"\\"Up\\""\n'
    assert cells(read_one(text, "items"), "title") == ['The "Odd"; One', '"Up"']


def test_periods_are_the_times_at_which_they_start():
    frame = pd.DataFrame({"user": [1, 2], "item": [1, 2], "time": pd.PeriodIndex(["1970-02", None], freq="M")})
    for source in (frame, frame.to_parquet()):
        assert cells(read_one(source, "truth"), "time") == [31 * 86400, None]


def test_polars_and_duckdb():
    import duckdb
    import polars

    frame = polars.DataFrame({"user": ["7", "8"], "items": [["31", "52"], ["4"]]})
    relation = duckdb.sql("select * from (values (7, 31), (7, 52), (8, 4)) rows(user_id, item_id)")
    for source in (frame, frame.lazy(), relation):
        assert pairs(read_one(source)) == ["7:31", "7:52", "8:4"]
        assert metrics.evaluate(source, truth={7: [52]}, metrics=["mrr@2"]).scores.iloc[0, 0] == 0.5


def test_a_delta_table_is_read_without_its_deleted_rows(tmp_path, monkeypatch):
    from deltalake import write_deltalake

    for item in (31, 52):
        write_deltalake(tmp_path, pa.table({"user": [7], "item": [item]}), mode="overwrite")
    assert pairs(read_one(tmp_path)) == ["7:52"]
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "recscope[delta]" in refusal(tmp_path)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_parts_with_no_header_keep_their_folders_apart(tmp_path):
    write(tmp_path, {"model=als/part-0.csv": "7,52,2\n7,9,1\n", "model=pop/part-0.csv": "7,9,2\n7,52,1\n"})
    found = [(table.system, cells(table, "score")) for table in read_all(tmp_path)]
    assert found == [("als", [2, 1]), ("pop", [2, 1])]


@pytest.mark.parametrize("pattern", ["recs-00000000000{}.csv", "train-0000{}-of-00002.csv"])
def test_shards(tmp_path, pattern):
    write(tmp_path, {pattern.format(at): f"user,item\n{at},5\n" for at in (0, 1)} | {"README.md": "Notes"})
    assert pairs(read_one(tmp_path)) == ["0:5", "1:5"]
    write(tmp_path, {"test-00000-of-00001.csv": "user,item\n1,2\n"})
    assert "not the parts of one table" in refusal(tmp_path)


def test_a_missing_shard_is_refused(tmp_path):
    assert "1 of its 2 shards" in refusal(write(tmp_path, {"train-00000-of-00002.csv": "user,item\n1,2\n"}))


@pytest.mark.parametrize(("title", "encoding"), [("Człowiek z żelaza, Łódź", "cp1250"), ("Kış Uykusu, Dağ", "cp1254")])
def test_an_encoding_is_detected_or_given(title, encoding):
    upload = Upload("f.csv", f"item\ttitle\n1\t{title}\n".encode(encoding))
    (detected,), (given,) = read(Entry("items", upload)), read(Entry("items", upload, encoding=encoding))
    assert (cells(detected, "title"), codes(detected)) == ([title], ["assumed-encoding"])
    assert detected.findings[0].level == "warning" and title in detected.findings[0].action
    assert (cells(given, "title"), codes(given)) == ([title], [])


def test_the_encoding_keyword_holds_for_files_that_are_not_utf8():
    run = Upload("run.csv", "user,Stück\nu,č\n".encode("cp852"))
    options = {"run": run, "truth": "user,item\nu,č\n", "column": "item=Stück"}
    assert evaluate("mrr@1", encoding="cp852", **options).scores.iloc[0, 0] == 1
    with pytest.raises(InputError, match="cannot be read as klingon"):
        evaluate("mrr@1", encoding="klingon", **options)


def test_the_csv_modules_limit_is_left_alone():
    code = "import csv; before = csv.field_size_limit(); import metrics; assert csv.field_size_limit() == before"
    subprocess.run([sys.executable, "-c", code], check=True)
    before, items = csv.field_size_limit(), " ".join(map(str, range(100_000)))
    assert read_one(f'user, items\nu, "{items}"\n').data.num_rows == 100_000
    assert csv.field_size_limit() == before < len(items)
