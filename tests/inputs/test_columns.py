"""Roles, and the tables other than runs and truths."""

import pytest

from metrics.inputs import Upload, first_rows, guess_kind, preview
from tests.inputs.helpers import cells, codes, read_one, refusal


def test_two_likely_columns_are_refused_until_one_is_chosen():
    text = "user,movie_id,product_id\nu,a,b\n"
    assert 'column="item=HEADER"' in refusal(text)
    assert preview(Upload("f.csv", text.encode())).rows.to_numpy().tolist() == [["u", "a", "b"]]
    assert cells(read_one(text, item="Product ID"), "item") == ["b"]


def test_unknown_headers_can_be_named():
    text = "who,what,how\nu,a,1\n"
    assert "'who', 'what', 'how'" in refusal(text)
    assert "'who', 'what', 'how'" in refusal(text, user="nobody")
    assert cells(read_one(text, user="who", item="what", score="how"), "score") == [1]
    assert codes(read_one(text, user="who", item="what")) == ["unused-columns"]


def test_a_file_with_no_header_offers_numbers():
    table = read_one("a,u,1\nb,u,2\n", "truth", user="2", item="1", rating="3")
    assert (table.headers, cells(table, "item"), codes(table)) == (("1", "2", "3"), ["a", "b"], [])


def test_ids_that_look_like_headers_are_data():
    assert cells(read_one("user_1,item_1,0.5\nuser_2,item,0.4\n"), "user") == ["user_1", "user_2"]


@pytest.mark.parametrize(
    "text",
    [
        "movieId,title,genres\n1,Toy Story,Animation|Comedy\n2,Up,(no genres listed)\n",
        "1::Toy Story::Animation|Comedy\n2::Up::\n",
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tToy Story\tAnimation Comedy\n2\tUp\t\n",
        "id,name,categories\n1,Toy Story,\"['Animation', 'Comedy']\"\n2,Up,[]\n",
        'item,title,genres\n1,Toy Story,"Animation, Comedy"\n2,Up,\n',
        '{"1": {"title": "Toy Story", "genres": ["Animation", "Comedy"]}, "2": {"title": "Up"}}',
        "1|Toy Story|01-Jan-1995||x|0|0|0|1|0|1" + "|0" * 13 + "\n2|Up|||x" + "|0" * 19 + "\n",
    ],
)
def test_items(text):
    table = read_one(text, "items")
    assert (cells(table, "item"), cells(table, "title")) == (["1", "2"], ["Toy Story", "Up"])
    assert cells(table, "categories") == [["Animation", "Comedy"], []]


def test_a_tab_separated_title_may_hold_quotation_marks():
    assert cells(read_one('item\ttitle\n1\t"Weird Al\n2\tUp\n', "items"), "title") == ['"Weird Al', "Up"]


@pytest.mark.parametrize("text", ["item,emb_1,emb_0\na,2,1\nb,,\n", 'item,embedding\na,"[1.0, 2]"\nb,\n'])
def test_embeddings(text):
    table = read_one(text, "items")
    assert (cells(table, "embedding"), table.attributes) == ([[1, 2], [0, 0]], None)


def test_embeddings_must_be_alike():
    assert "line 3" in refusal("item,embedding\na,1 2\nb,1 2 3\n", "items")


def test_attributes_keep_their_kind():
    table = read_one(",user,age,zip,likes,plan\n0,u,31,01234,a|b,free\n1,,5,1,,x\n2,v,,99999,,\n", "users")
    assert table.attributes.to_pydict() == {
        "age": [31, None],
        "zip": ["01234", "99999"],
        "likes": ["a|b", None],
        "plan": ["free", None],
    }


@pytest.mark.parametrize("text", ["a\nb\n", "item_id\na\nb\n", "item,blocked\na,YES\nc,no\nd,\nb,1\n", '["a", "b"]'])
def test_blocked_lists(text):
    table = read_one(text, "blocked")
    assert (table.data.to_pydict(), codes(table)) == ({"item": ["a", "b"]}, [])


def test_nothing_blocked_is_fine_but_a_doubtful_flag_is_not():
    assert read_one("item\n", "blocked").data.num_rows == 0
    assert "'maybe' is neither" in refusal("item,blocked\na,maybe\n", "items")


def test_events():
    table = read_one("user,item,time,event,model,value\nu,a,1,Click,A,\nu,,2,survey,A,4\nu,,3,view,A,\n", "events")
    assert (cells(table, "event"), cells(table, "item")) == (["click", "survey", "view"], ["a", None, None])
    assert (cells(table, "system"), cells(table, "value"), codes(table)) == (["A"] * 3, [None, 4, None], [])
    assert "no system column" in refusal("user,item,time,event\nu,a,1,click\n", "events")


def test_events_go_by_their_usual_names_and_others_are_reported():
    rows = "".join(f"u,a,{n},{e},A\n" for n, e in enumerate(("Clicks", "buy", "page_view", "share", "share")))
    table = read_one("user,item,time,event,system\n" + rows, "events")
    assert cells(table, "event") == ["click", "purchase", "view", "share", "share"]
    assert [(finding.code, finding.count) for finding in table.findings] == [("unknown-events", 2)]


def test_a_row_for_each_category():
    table = read_one("item,category\na,X\nb,Y\na,Z\n", "items")
    assert (cells(table, "item"), cells(table, "categories")) == (["a", "b"], [["X", "Z"], ["Y"]])


def test_interleaving_log():
    table = read_one("user,impression,item,team,clicked\nu,1,a,als,true\nu,1,b,pop,0\n", "interleaving")
    assert (cells(table, "team"), cells(table, "clicked")) == (["als", "pop"], [True, False])


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("train.csv", "user,item\nu,a", "history"),
        ("test.csv", "user,item,rating\nu,a,1", "truth"),
        ("als.csv", "query_id,item_id,rating\nu,a,0.9", None),
        ("als.csv", "Kunde,Film,Punkte,Platz\n7,31,0.9,1", None),
        ("test_als.csv", "user,item,rank\nu,a,1", "run"),
        ("most_popular_items.csv", "user,item,score\nu,a,1", "run"),
        ("svd.csv", "uid,iid,r_ui,est\nu,a,1,2", "predictions"),
        ("movies.dat", "1::Up::Drama", "items"),
        ("a.csv", "item,title\n1,Up", "items"),
        ("a.csv", "user,age\n1,30", "users"),
        ("a.csv", "user,item,time,event,system\nu,a,1,click,x", "events"),
        ("a.csv", "user,impression,item,team,clicked\nu,1,a,x,1", "interleaving"),
        ("blocklist.txt", "a\nb", "blocked"),
        ("truth.csv", "", "truth"),
    ],
)
def test_guess_kind(name, text, kind):
    assert guess_kind(Upload(name, text.encode())) == kind


def test_the_first_rows_are_shown_as_they_were_understood():
    shown = first_rows(read_one("stars,userId,movieId,ts\n4,7.0,31,86400\n5,8,52,\n3,9,4,0\n", "truth"), 2)
    assert shown[["user", "item", "rating"]].to_numpy().tolist() == [["7", "31", 4], ["8", "52", 5]]
    assert [str(time) for time in shown["time"]] == ["1970-01-02 00:00:00+00:00", "NaT"]
