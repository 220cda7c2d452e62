"""Files with a plausible wrong reading get the right one, or are refused."""

import json
import struct

import numpy as np
import pyarrow as pa
import pytest

import recscope
from tests.inputs.helpers import cells, read_one, refusal


def ranked(source, kind="run"):
    """The items of a table with one user, best first."""
    table = read_one(source, kind)
    names = table.data.column_names
    keys = cells(table, "rank") if "rank" in names else [-s for s in cells(table, "score")] if "score" in names else []
    return [cells(table, "item")[at] for at in (np.argsort(keys, kind="stable") if keys else range(len(table.data)))]


@pytest.mark.parametrize(
    "text",
    [
        'user_id,item_id,recommendations\n1,5,"[7, 8]"\n',
        "user_id,item_id,rank,top_10\n1,5,40,7 8\n",
        "user_id,item_id,rec_1,rec_2\n1,5,7,8\n",
        "user,title,rank\nu,8,2\nu,7,1\n",
        "user_id,item_id,predictions\n1,5,7|8\n",
        'item_id,similar_items\n5,"[7, 8]"\n',
        "item_id,similar_item_id,score\n5,8,.1\n5,7,.9\n",
        "user,item,predicted_rank\nu,8,2\nu,7,1\n",
        "user,item,pred_position\nu,8,2\nu,7,1\n",
        "user,item,distance_score\nu,7,.1\nu,8,.9\n",
        "user,item,rank_score\nu,7,1\nu,8,2\n",
        "user,item,rank_score\nu,7,.9\nu,8,.2\n",
        "user,item,als_score,distance\nu,8,.1,1\nu,7,.9,2\n",
        "user_id\trec_items\trec_predictions\n1\t[7, 8]\t[0.9, 0.1]\n",
        "qid,docid,docno,rank,score\n1,507,7,0,3.1\n1,88,8,1,2.4\n",
        "User,Recommended Item 1,Predicted Rating 1,Recommended Item 2,Predicted Rating 2\n1,7,4.5,8,4.1\n",
        "user,pred_1,pred_2,movie_1,movie_2\n1,4.5,4.1,7,8\n",
        'user,items\nu,"{7,8}"\n',
    ],
)
def test_the_list_is_read_best_first(text):
    assert ranked(text) == ["7", "8"]


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("user,item,distance_score\nu,7,.9\nu,8,.1\n", "run", "rank=distance_score"),
        ("user,item,als\nu,7,.2\nu,8,.9\nu,9,.5\n", "run", "score=als"),
        ('user,item,output\nu,5,"[7, 8]"\nv,6,"[8, 9]"\n', "run", "'item', 'output'"),
        ('user,items\nu,"{8, 7}"\n', "run", "no order"),
        ("user,item,items\nu,5,7 8\nv,6,8 9\n", "run", "'item', 'items'"),
        ("user,item,gt_rank\nu,5,1\nv,6,40\n", "run", "rank=gt_rank"),
        ({"u": {8, 7}}, "run", "no order"),
        ("1 40 12 7\n2 12 33 40\n", "run", "items or scores"),
        ("user,item,position,reward,propensity\n" + "u,a,1,1,.5\n" * 3 + "u,b,0,1,.5\n", "logged", "line 5"),
    ],
)
def test_two_readings_are_refused(source, kind, words):
    assert words in refusal(source, kind)


def test_a_title_in_a_cell_stays_whole():
    assert ranked("user,ground_truth\nu,Old Town\nv,Up\n", "truth") == ["Old Town", "Up"]
    assert ranked("user,ground_truth\nu,A1 B2\n", "truth") == ["A1", "B2"]


def test_an_item_and_a_category_on_each_line():
    assert cells(read_one("4\tJazz\n4\tSoul\n5\tJazz\n", "items"), "categories") == [["Jazz", "Soul"], ["Jazz"]]


@pytest.mark.parametrize(
    ("ids", "scores", "best_first"),
    [([5, 6, 7], [0.2, 0.9, 0.5], "675"), ([0, 1, 2], [0.1, 0.2, 0.3], "210"), ([7, 5, 6], [0.1, 0.2, 0.3], "756")],
    ids=["unsorted", "every item", "distances"],
)
def test_scores_decide_unless_the_ids_are_in_their_order(ids, scores, best_first):
    assert ranked(recscope.from_arrays(np.array(ids), scores)) == list(best_first)


def test_a_delta_table_is_read_without_the_rows_of_its_deletion_vectors(tmp_path):
    from deltalake import write_deltalake

    write_deltalake(tmp_path, pa.table({"user": [1, 1, 1], "item": [7, 5, 8]}))
    log = tmp_path / "_delta_log"
    (added,) = [a for line in next(log.glob("*.json")).read_text().splitlines() if (a := json.loads(line).get("add"))]
    # As in Delta's protocol: a magic number, and one roaring bitmap with one container, which holds row 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    z85 = "".join(digits[n // 85**p % 85] for n in struct.unpack(">9I", bitmap + b"\0\0") for p in range(4, -1, -1))
    vector = {"storageType": "i", "pathOrInlineDv": z85, "sizeInBytes": len(bitmap), "cardinality": 1}
    features = {f"{side}Features": ["deletionVectors"] for side in ("reader", "writer")}
    actions = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector}},
    ]
    (log / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert ranked(tmp_path) == ["7", "8"]
