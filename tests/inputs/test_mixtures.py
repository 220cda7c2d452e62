"""Tables that hold several in one are refused by the column that divides them, and their look-alikes are read."""

import numpy as np
import pandas as pd
import pytest

from metrics.engine.executors import partitioned
from metrics.engine.executors.spill import SpillExecutor
from metrics.engine.job import make_job
from metrics.engine.starting import start
from metrics.errors import InputError
from metrics.inputs.columns import mixtures
from tests.inputs.helpers import read_all, refusal


def lists(copies, users=30, length=5, catalog=20):
    """`copies` lists for each user, one after the other in the file. `part` says which."""
    rng, count = np.random.default_rng(0), copies * users
    return pd.DataFrame(
        {
            "user": np.tile(np.repeat(range(users), length), copies),
            "item": np.concatenate([rng.choice(catalog, length, replace=False) for _ in range(count)]),
            "rank": np.tile(range(1, length + 1), count),
            "score": rng.random(count * length),
            "part": np.repeat(range(copies), users * length),
        }
    )


def csv(rows):
    return rows.replace(" ", "\n")


MIXTURES = [
    ("truth", "split", csv("user,item,rating,split u,a,4,train u,b,5,test")),
    ("truth", "is_test", csv("user,item,is_test u,a,0 u,b,1")),
    ("truth", "x_label", csv("user,item,rating,x_label u,a,4,0 u,b,5,1 u,c,5,2")),
    ("truth", "teil", csv("user,item,rating,teil u,a,4,Train u,b,5,Test")),
    ("truth", "seed", csv("user,item,seed u,a,1 u,b,2")),
    ("truth", "aspect", csv("user,item,rating,aspect u,a,4,food u,a,2,view u,b,5,food u,b,1,view")),
    ("history", "split", csv("user,item,split u,a,train u,b,test")),
    ("known", "set", csv("user,item,set u,a,train u,b,test")),
    ("predictions", "split", csv("user,item,rating,prediction,split u,a,4,3.9,train u,b,5,3.1,test")),
    ("predictions", "lr", csv("user,item,prediction,lr u,a,3.9,x v,a,3.1,x u,a,3.5,y v,a,3.2,y")),
    ("run", "day", csv("user,item,score,day u,a,.9,1 u,b,.8,1 u,c,.9,2 u,d,.8,2")),
    ("run", "shelf", csv("user,item,rank,shelf u,a,1,new u,b,2,new u,c,1,top u,d,2,top")),
    (
        "run",
        "h",
        csv("user,item,score,a,b,c,d,e,h u,x,.9,,,,,,p u,y,.8,,,,,,p u,y,.7,,,,,,q u,z,.1,,,,,,q"),
    ),
    ("users", "month", csv("user,month,plan u,1,free v,1,free u,2,free v,2,free")),
    ("items", "genre", csv("item,title,genre 1,Up,Comedy 1,Up,Drama 2,It,Comedy 2,It,Drama")),
    ("events", "experiment", csv("user,item,time,event,system,experiment u,a,1,click,s,x v,a,1,click,s,y")),
    ("logged", "exp_id", csv("user,item,position,reward,propensity,exp_id u,a,1,1,.5,1 v,a,1,1,.5,2")),
]
LOOK_ALIKES = [
    ("truth", csv("user,item,split u,a,test u,b,test")),
    ("truth", csv("user,item,rating,time,device u,a,4,1,tv u,a,5,2,phone u,b,4,1,tv u,b,5,2,phone")),
    ("truth", csv("user,item,session_id u,a,1 u,a,2 u,b,1 u,b,2")),
    ("truth", csv("user,item,rating,val u,a,1,.1 u,b,1,.2 u,c,1,.3 u,d,1,.4")),
    ("truth", csv("user,item,category u,a,train u,b,plane")),
    ("history", csv("user,item,split u,a,train u,b,valid")),
    ("history", csv("user,item,action u,a,view u,a,buy u,b,view u,b,buy")),
    ("run", csv("user,item,score,request_id u,a,.9,1 u,b,.8,1 v,a,.9,2")),
    ("run", csv("user,item,rank,request_id u,a,1,1 u,b,2,2")),
    ("run", csv("user,item,rank,genre u,a,1,x u,b,1,y u,c,3,z u,d,4,x")),
    ("run", csv("user,item,score,tag u,a,.9,x u,a,.9,y u,b,.8,x u,b,.8,y")),
    ("run", csv("user,item,score,row u,a,.9,1 u,a,.7,2 u,b,.8,3 v,b,.8,4 v,a,.1,5")),
    ("run", csv("user,item,score,date u,a,.9,2024-01-01 u,b,.8,2024-02-01 u,c,.7,2024-01-01 u,d,.6,2024-02-01")),
    ("items", csv("item,title,year 1,Up,2009 1,Up,2010 2,It,2017 3,Heat,1995")),
]


@pytest.mark.parametrize(("kind", "header", "text"), MIXTURES, ids=[f"{kind} {name}" for kind, name, _ in MIXTURES])
def test_a_mixture_is_refused_by_its_column(kind, header, text):
    assert f"told apart by the column '{header}'" in refusal(text, kind)


@pytest.mark.parametrize(("kind", "text"), LOOK_ALIKES)
def test_a_column_that_divides_nothing_is_let_be(kind, text):
    assert read_all(text, kind)[0].data.num_rows == text.count("\n")


@pytest.mark.parametrize("order", ["rank", "score"])
@pytest.mark.parametrize("copies", [2, 60])
def test_the_column_may_have_any_number_of_values(order, copies):
    run = lists(copies).assign(part=lambda run: run["part"] * 1000 + run["user"])[["user", "item", order, "part"]]
    assert "'part'" in refusal(run.sample(frac=1, random_state=0))


def test_repeats_in_the_truth_must_differ_more_often_than_by_chance():
    truth = lists(2, users=200, catalog=100)[["user", "item", "part"]].replace({"part": {0: "x", 1: "y"}})
    assert "'part'" in refusal(truth, "truth")
    assert read_all(truth.assign(part=np.random.default_rng(0).choice(list("xy"), len(truth))), "truth")


def test_two_columns_may_divide_a_run_together():
    run = lists(4).assign(lr=lambda run: run["part"] // 2, reg=lambda run: run["part"] % 2).drop(columns="part")
    assert "'lr', 'reg'" in refusal(run)


def test_the_cures_work():
    assert [table.system for table in read_all(lists(2), system="part")] == ["0", "1"]
    truth = csv("user,item,seed u,a,1 u,b,2")
    assert [len(read_all(truth, "truth", fold=fold)) for fold in ("seed", "")] == [2, 1]


@pytest.mark.parametrize("sampled", [100, 100_000])
def test_a_column_that_changes_only_between_chunks(tmp_path, monkeypatch, sampled):
    monkeypatch.setattr(partitioned, "CHUNK_ROWS", 150)
    monkeypatch.setattr(mixtures, "SAMPLE_ROWS", sampled)
    lists(3).to_parquet(path := tmp_path / "run.parquet", row_group_size=150)
    with pytest.raises(InputError) as caught:
        start(make_job(run=path), executor=SpillExecutor())
    assert str(caught.value) == refusal(path)
