import io

import pandas as pd
import pytest

from metrics.inputs import Entry, Upload, guess_kind, preview, read
from tests.inputs.helpers import cells, codes, read_all, read_one, refusal
from tests.inputs.samples import ITEMS, PERSONALIZE, RUN, RUNS, SAMPLES, TRUTHS, json_lines, parquet, workbook

HEADERLESS = ("Elliot", "no header", "TREC", "MyMediaLite", "from pandas", "MovieLens .dat", "MovieLens u.data")


@pytest.mark.parametrize("name", RUNS)
def test_every_run_layout_gives_the_same_lists(name):
    table = read_one(SAMPLES[name].data, "run", SAMPLES[name].file_name)
    roles, order = table.data.column_names, list(range(9))
    if "score" in roles:
        assert sorted(cells(table, "score")) == [0.5] * 3 + [0.75] * 3 + [0.9] * 3
        order.sort(key=cells(table, "score").__getitem__, reverse=True)
    elif "rank" in roles:
        order.sort(key=cells(table, "rank").__getitem__)
    found = {}
    for row in order:
        found.setdefault(cells(table, "user")[row], []).append(cells(table, "item")[row])
    assert found == {"7": ["31", "52", "9"], "8": ["31", "12", "4"], "9": ["12", "9", "52"]}
    assert "snapshot" not in roles


@pytest.mark.parametrize("name", TRUTHS)
def test_every_truth_layout_gives_the_same_ratings(name):
    table = read_one(SAMPLES[name].data, "truth", SAMPLES[name].file_name)
    assert cells(table, "user") == ["7", "7", "8", "9", "9"]
    assert cells(table, "item") == ["52", "9", "4", "31", "12"]
    assert cells(table, "rating") == [5, 3, 4, 2, 4]


@pytest.mark.parametrize("name", SAMPLES)
def test_every_layout_suits_the_uploader(name):
    kind, file_name, data = SAMPLES[name]
    upload, table = Upload(file_name, data), read_one(data, kind, file_name)
    assumed = ["assumed-encoding"] * (name in ("Windows-1252", "MovieLens .dat items"))
    assert codes(table) == assumed + ["assumed-columns"] * any(word in name for word in HEADERLESS)
    assert guess_kind(upload) == (None if name == "Elliot" else kind)
    assert list(preview(upload).rows.columns) == list(preview(upload).headers)
    assert set(table.columns.values()) <= set(table.headers)
    # A picker that sends back what it was shown must change nothing.
    assert read_one(data, kind, file_name, **table.columns).data.equals(table.data)


@pytest.mark.parametrize(
    ("file_name", "system"),
    [("als.csv.gz", "als"), ("batch.json.out", "batch"), ("mf_reg=0.01.tsv", "mf_reg=0.01"), ("bpr.v2", "bpr.v2")],
)
def test_a_system_is_named_for_its_file(file_name, system):
    assert read_one(RUN, name=file_name).system == system


def test_a_system_column_splits_the_file():
    b, a = read_all("Algorithm,user,item,score\nB,u,x,2\nA,u,y,1\nB,v,z,\n")
    assert (b.system, cells(b, "item"), a.system, cells(a, "item")) == ("B", ["x", "z"], "A", ["y"])
    assert [(finding.code, finding.system, finding.count) for finding in b.findings] == [("missing-values", "B", 1)]
    assert not a.findings


def test_one_value_in_the_system_column_keeps_the_given_name():
    (table,) = read(Entry("run", Upload("r.csv", b"model,user,item\nals,u,a\n"), "mine"))
    assert (table.system, table.data.column_names) == ("mine", ["user", "item"])


def test_trec_tags_split_only_when_there_are_several():
    assert [table.system for table in read_all("1 Q0 a 1 2.0 x\n1 Q0 a 1 2.0 y\n")] == ["x", "y"]
    assert read_one("1 Q0 a 1 2.0 x\n").layout == "TREC run"


def test_negative_trec_grades_are_unjudged():
    table = read_one("# note\n1 0 a -1\n# a b c\n1 0 b#2 0\n", "truth")
    assert (cells(table, "item"), cells(table, "rating")) == (["a", "b#2"], [None, 0])
    assert cells(read_one("user,item,rating\n1,a,-1\n", "truth"), "rating") == [-1]


def test_surprise_keeps_its_true_rating():
    table = read_one("uid,iid,r_ui,est,details\n7,31,4.0,3.5,{'was_impossible': False}\n7,52,2,NaN,{}\n", "predictions")
    assert (cells(table, "prediction"), cells(table, "rating"), codes(table)) == ([3.5, None], [4, 2], [])


def test_a_lone_rating_column_is_the_prediction():
    assert read_one("user,item,rating\nu,a,3\n", "predictions").data.column_names == ["user", "item", "prediction"]


def test_personalize_errors_are_reported():
    failed = {"input": {"userId": "5"}, "output": None, "error": "Unknown user"}
    table = read_one(json_lines([failed, *PERSONALIZE]))
    assert (table.data.num_rows, codes(table), table.findings[0].count) == (9, ["failed-rows"], 1)


def test_only_trailing_minus_ones_are_padding():
    table = read_one('{"u": [-1, 4, -1, -1], "v": [-1], "w": [], "x": [5, null]}')
    assert (cells(table, "item"), cells(table, "rank"), codes(table)) == (["-1", "4", "5"], [1, 2, 1], [])


def test_a_mapping_of_scores_has_no_rank():
    assert read_one('{"u": {"a": 1, "b": 2}}').data.column_names == ["user", "item", "score"]


def test_wide_columns_go_by_number_and_may_have_scores():
    table = read_one("user,item_2,item_1,score_1,score_2\nu,b,a,0.9,0.1\nv,,c,0.5,\n")
    assert (cells(table, "item"), cells(table, "score"), codes(table)) == (["a", "b", "c"], [0.9, 0.1, 0.5], [])


def test_ragged_lines_are_lists():
    table = read_one("0 5 6 7 8 9\n1 4\n2 3 2\n", "history")
    assert "".join(cells(table, "user")) == "00000122"
    assert "".join(cells(table, "item")) == "56789432"


def test_ids_with_spaces_are_no_lists():
    assert cells(read_one("user,item\nu,Toy Story\nv,Apollo 13\n"), "item") == ["Toy Story", "Apollo 13"]
    assert cells(read_one("user,items\nu,Toy Story|Up\n"), "item") == ["Toy Story", "Up"]


def test_lists_that_cannot_be_trusted_are_refused():
    assert "line 2" in refusal("user,items\nu,[1 2 ... 8 9]\n")
    assert "not as long" in refusal('user,items,scores\nu,"[1, 2]",[0.5]\n')
    assert "hold scores" in refusal("user,0,1,2\nu,0.1,0.7,0.2\n")


def test_code_in_a_cell_is_only_text():
    assert cells(read_one("user,items\nu,\"['1+1', 'print']\"\n"), "item") == ["1+1", "print"]


def test_a_repeated_json_key_is_reported():
    assert codes(read_one('{"u": {"a": 1, "a": 2}}')) == ["duplicate-rows"]


def test_parquet_keeps_an_index_of_consecutive_users():
    sink = io.BytesIO()
    pd.DataFrame({"items": [[4, 5], [6]]}, index=pd.RangeIndex(1, 3, name="user_id")).to_parquet(sink)
    assert cells(read_one(sink.getvalue()), "user") == ["1", "1", "2"]


def test_a_partitioned_folder_gives_its_keys(tmp_path):
    for system in ("als", "pop"):
        (tmp_path / f"model={system}").mkdir()
        (tmp_path / f"model={system}" / "part-0.parquet").write_bytes(parquet([{"user": 1, "item": 2, "rank": 1}]))
    assert [table.system for table in read_all(tmp_path)] == ["als", "pop"]


def test_a_second_sheet_of_data_is_refused_unless_one_is_named_for_the_table():
    rows = [["user", "item"], [1, 2]]
    assert "'a', 'b' could each be the run" in refusal(workbook(a=rows, b=rows))
    assert codes(read_one(workbook(a=rows, run=rows))) == ["assumed-sheet"]


@pytest.mark.parametrize("name", ITEMS)
def test_every_items_layout_gives_the_same_catalog(name):
    table = read_one(SAMPLES[name].data, "items")
    assert cells(table, "item") == ["31", "52", "9", "12", "4"]
    assert cells(table, "title") == ["Up", "Amélie", "It", "Heat", "Jaws"]
    assert cells(table, "categories") == [["Comedy", "Drama"], ["Comedy"], ["Horror"], ["Crime"], ["Horror"]]


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n7,31 52\n8,4\n",
        "user,item\n7,31|52\n8,4\n",
        "session_type,labels\n7,31 52\n8,4\n",
        '{"input": {"userId": "7", "itemList": ["52", "31"]}, "output": {"recommendedItems": ["31", "52"]}}\n'
        '{"input": {"userId": "8", "itemList": ["4"]}, "output": {"recommendedItems": ["4"]}}\n',
        '{"input": {"itemId": "7"}, "output": {"recommendedItems": ["31", "52"]}}\n'
        '{"input": {"itemId": "8"}, "output": {"recommendedItems": ["4"]}}\n',
        "  user  item\n0    7    31\n1    7    52\n2    8     4\n",
    ],
)
def test_kin_of_the_layouts(text):
    table = read_one(text)
    assert (cells(table, "user"), cells(table, "item")) == (["7", "7", "8"], ["31", "52", "4"])


@pytest.mark.parametrize("text", ['{"A": {"7": [1]}, "B": {"7": [2]}}', "method,user,item\nA,7,1\nB,7,2\n"])
def test_other_ways_to_hold_several_systems(text):
    assert [(table.system, cells(table, "item")) for table in read_all(text)] == [("A", ["1"]), ("B", ["2"])]


def test_a_log_with_one_row_for_each_user_is_not_wide():
    table = read_one("7,52,5,881250949,1\n8,4,3,881250950,0\n", "truth")
    assert (cells(table, "item"), cells(table, "rating")) == (["52", "4"], [5, 3])


def test_a_rating_matrix_is_refused():
    assert "no item column" in refusal("user,31,52,9\n7,,5,3\n8,4,,\n", "truth")
