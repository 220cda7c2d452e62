"""Ids, numbers and times as people save them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.inputs.helpers import cells, codes, read_one, refusal
from tests.inputs.samples import workbook

MARCH_13 = 1710288000  # 2024-03-13 00:00 UTC: 19,795 days of 86,400 seconds


def column(header, values, separator="\t"):
    return f"user{separator}item{separator}{header}\n" + "".join(f"u{separator}a{separator}{v}\n" for v in values)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[(text, text) for text in ("007", "NA", "null", "1.10", "12E5", "0x1F", "#tag", "9007199254740993", "9" * 30)],
        ("7.0", "7"),
        ("7.", "7"),
        (" 7\u00a0", "7"),
        ('="007"', "007"),
        ("1e+05", "100000"),
        ("7.000000000000000000e+00", "7"),
        ("1,234", "1234"),
        ("e\u0301", "é"),
    ],
)
def test_ids(written, meant):
    assert cells(read_one(f"user\titem\nu\t{written}\nu\t7\n"), "item") == [meant, "7"]


def test_long_ids_survive_json():
    table = read_one('{"u": [9007199254740993, 18446744073709551617, 7.0, "007"]}')
    assert cells(table, "item") == ["9007199254740993", "18446744073709551617", "7", "007"]


@pytest.mark.parametrize(
    "source",
    [
        "user,item\nu,1.23E+15\n",
        "user;item\nu;1,23457E+11\n",
        "user,item\nu,9007199254740992.0\n",
        pd.DataFrame({"user": [1], "item": [2.0**53]}),
        pd.DataFrame({"user": [1], "item": np.float32([2**24])}),
        workbook(run=[["user", "item"], [1, 1234567890123450000]]),
    ],
    ids=range(6),
)
def test_rounded_ids_are_refused(source):
    assert "Export the ids again as text" in refusal(source)


@pytest.mark.parametrize("last", ["5", "007", "0x1F", "-0", "9" * 30])
@pytest.mark.parametrize("repeat", [1, 50])
def test_the_fast_paths_for_long_columns_keep_every_id(last, repeat):
    ids = [str(row // repeat % 999) for row in range(120_000)] + [last]
    table = read_one(pa.table({"user": pa.chunked_array([ids[:70_000], ids[70_000:]]), "item": ids}))
    assert cells(table, "user") == cells(table, "item") == ids


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["0,5", "1.234,5", "1,234"], [0.5, 1234.5, 1.234]),
        (["0.5", "1,234.5", "1,234"], [0.5, 1234.5, 1234]),
        (["1\u00a0234,5", "1e-3"], [1234.5, 0.001]),
        (["−2", "(3)", "4-", "+5", "５", "50%"], [-2, -3, -4, 5, 5, 0.5]),
        (["inf", "-Infinity", "n/a", "NaN", ""], [np.inf, -np.inf, None, None, None]),
        (["Yes", "no", "TRUE"], [1, 0, 1]),
        (["0.500000001", "tensor(0.25)"], [0.500000001, 0.25]),
    ],
)
def test_numbers(written, meant):
    assert cells(read_one(column("score", written)), "score") == meant


def test_a_bad_number_is_placed():
    message = refusal('Title here\n\nuser,item,score,note\nu,a,1,"two\nlines"\n\nu,b,high,\n', name="s.csv")
    assert message.startswith("s.csv, line 7, column 'score': 'high' is not a number")
    assert "infinity" in refusal(column("rating", ["inf"]), "truth")
    assert "decimals or thousands" in refusal(column("score", ["1,234", "999"]))


@pytest.mark.parametrize(
    "written",
    [
        *("1710288000", "1710288000000", "1710288000000000000", "1.710288E+09", "1,710,288,000", "20240313"),
        *("2024-03-13", "2024-03-13T00:00:00Z", "2024-03-13 05:30:00+05:30", "2024-03-12 19:00:00 -0500"),
        *("13/03/2024", "3/13/2024", "13.03.24", "2024/03/13", "13 Mar 2024", "March 13, 2024", "13-Mar-24"),
        *("3/13/2024 12:00:00 AM", "2024-03-13 00:00:00 UTC", "Wed, 13 Mar 2024 02:00:00 GMT+2", "45364"),
    ],
)
def test_times(written):
    assert cells(read_one(column("time", [written, ""]), "truth"), "time") == [MARCH_13, None]


def test_one_date_settles_the_order_of_the_others():
    assert cells(read_one(column("time", ["12/03/2024", "13/03/2024"]), "truth"), "time")[0] == MARCH_13 - 86400


def test_times_with_and_without_a_zone_mix():
    table = read_one(column("time", ["2024-03-13T01:00:00+01:00", "2024-03-13 00:00:00"]), "truth")
    assert cells(table, "time") == [MARCH_13, MARCH_13]


@pytest.mark.parametrize("written", ["01/02/2024", "soon", "10:30", "2024-13-01", "31/02/2024", "March 13"])
def test_doubtful_times_are_refused_and_can_be_left_out(written):
    assert "line 2" in refusal(column("time", [written]), "truth")
    assert read_one(column("time", [written]), "truth", time="").data.column_names == ["user", "item"]


def test_day_numbers_are_reported():
    assert codes(read_one(column("time", ["45364"]), "truth")) == ["assumed-dates"]


def test_blanks():
    table = read_one("user,item,score,rank\nu,a,,1\nu,,1,2\n,b,1,3\nu,c,2,\n,,,\n")
    assert (cells(table, "item"), cells(table, "score"), cells(table, "rank")) == (["a", "c"], [None, 2], [1, None])
    assert [(finding.code, finding.count) for finding in table.findings] == [("missing-values", n) for n in (2, 1, 1)]
    assert not read_one("user,item,rating\nu,a,\n", "truth").findings
    assert "snapshot is blank" in refusal("user,item,snapshot\nu,a,\n")


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nuser;item;score\nu;a;2\nv;b;1\n",
        "# Exported: today\n# Source: x, y\nuser,item,score\nu,a,2\n# note\n   \nv,b,1",
        'user, item, score\n"u", "a", 2\n"v", "b", 1\n',
        "user,item,score,\nu,a,2,\nv,b,1,\n",
        "user,item,score\nu,a,2,\nv,b,1,\n",
        "user,item,score\nu,a,2\nuser,item,score\nv,b,1\n",
        "Details,,Values\nuser,item,score\nu,a,2\nv,b,1\nTotal,,3\n",
        "```csv\nuser|item|score\nu|a|2\nv|b|1\n```\n",
        '"user" "item" "score"\n"1" "u" "a" 2\n"2" "v" "b" 1\n',
        '// note\n[{"user": "u", "item": "a", "score": 2}, {"score": "1", "item": "b", "user": "v"},]',
    ],
)
def test_clutter_changes_nothing(text):
    table = read_one(text)
    assert (cells(table, "user"), cells(table, "item"), cells(table, "score")) == (["u", "v"], ["a", "b"], [2, 1])
