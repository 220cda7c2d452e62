"""Tables and reports: right numbers, and users' text stays text."""

import csv
import hashlib
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from dashboard import escape
from dashboard.charts.names import short_names
from tests import studies


def test_latex_is_booktabs_with_the_best_in_bold_and_significance_marks(recscope):
    Path("study/recscope.toml").write_text("alpha = 0.1")
    out = recscope("evaluate", "study", "-m", "mrr@2", "--baseline", "poor", "--format", "latex").out
    lines = [" ".join(line.split()) for line in out.splitlines() if not line.startswith("%")]
    assert lines == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"System & MRR@2 $\uparrow$ \\",
        r"\midrule",
        r"good & \textbf{0.8333}$^{\uparrow}$ \\",
        r"poor & 0.1667 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_markdown_and_csv(recscope):
    assert "| good   | **0.8333** |" in recscope("evaluate", "study", "-m", "mrr", "--format", "markdown").out
    table = pd.read_csv(io.StringIO(recscope("evaluate", "study", "-m", "mrr", "-m", "mae", "--format", "csv").out))
    assert list(table) == ["system", "mrr", "mae"] and table["mae"].isna().all()
    assert table["mrr"].tolist() == pytest.approx([5 / 6, 1 / 6])
    compared = pd.read_csv(io.StringIO(recscope("compare", "study", "-m", "mrr", "--format", "csv").out))
    assert compared.loc[0, ["difference", "lift", "losses"]].tolist() == pytest.approx([-2 / 3, -0.8, 3])


@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet", "scores.xlsx"])
def test_per_user_scores_keep_their_ids(recscope, name):
    assert recscope("evaluate", "study", "-m", "mrr", "--per-user", name).status == 0
    if name.endswith("xlsx"):
        rows = list(openpyxl.load_workbook(name).active.values)[1:]
    else:
        frame = pd.read_csv(name, dtype={"user": str}) if name.endswith("csv") else pd.read_parquet(name)
        rows = list(frame.itertuples(index=False, name=None))
    assert rows[:4] == [("007", "good", 1), ("008", "good", 1), ("009", "good", 0.5), ("007", "poor", 0.5)]


def test_no_cell_is_a_formula(recscope):
    studies.hostile(Path("odd"))
    out = recscope("evaluate", "odd", "--format", "csv", "--per-user", "scores.csv").out
    for text in (out, Path("scores.csv").read_text()):
        assert "'=cmd" in [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    recscope("evaluate", "odd", "--per-user", "scores.xlsx")
    cells = [cell for row in openpyxl.load_workbook("scores.xlsx").active for cell in row if cell.value == "=cmd"]
    assert cells and all(cell.data_type == "s" for cell in cells)


def test_escapes():
    assert [escape.spreadsheet(text) for text in ("=A1", " +1", "@x", "-2+3", "-7", "a=b")] == [
        "'=A1",
        "' +1",
        "'@x",
        "'-2+3",
        "-7",
        "a=b",
    ]
    assert escape.latex(r"[a]_1 & 5% \input{x}") == r"{[}a{]}\_1 \& 5\% {\textbackslash}input\{x\}"
    assert escape.markdown("a|b\n![i](x) <b> k_1") == r"a\|b \!\[i\](x) \<b\> k_1"
    assert escape.chart("<a href=x>%{y}$") == "&lt;a href=x&gt;%&#123;y}&#36;"
    assert escape.line("a\x1b[2Jb") == "a [2Jb"


def test_long_names_lose_only_what_they_share():
    names = [f"als_factors=64_lr={lr}_negatives=uniform_seed=1" for lr in (0.1, 0.01)]
    assert list(short_names([*names, "popular"]).values()) == ["als…lr=0.1…", "als…lr=0.01…"]


def test_the_report_holds_the_method_and_no_user_unless_asked(recscope):
    assert recscope("report", "study", "-o", "plain.html").status == 0
    assert recscope("report", "study", "-o", "full.html", "--per-user").status == 0
    plain, full = (Path(name).read_text() for name in ("plain.html", "full.html"))
    assert hashlib.sha256(Path("study/truth.csv").read_bytes()).hexdigest() in plain
    assert "paired t-test" in plain and "ndcg(gain=linear" in plain
    assert ">007<" in full and ">007<" not in plain


@pytest.mark.parametrize(
    "make", [studies.hostile, studies.one_row, studies.only_predictions, studies.only_events, studies.no_overlap]
)
def test_a_report_is_written_for_any_study(recscope, make):
    assert recscope("report", make(Path("odd")), "-o", "r.html", "--per-user", "--title", "<img src=t>").status == 0
    assert "<img" not in Path("r.html").read_text().split("<script>")[0]


def test_lists_to_serve_keep_their_ids_exact(recscope):
    ids = ["-2xK_a", "=1+1", "+7", "@me"]
    pd.DataFrame({"user": "-u", "item": ids}).to_csv("odd.csv", index=False)
    command = ["interleave", "build", "--run", "a=odd.csv", "--run", "b=odd.csv"]
    recscope(*command, "-o", "mixed.tsv")
    for lists in (pd.read_csv(io.StringIO(recscope(*command).out)), pd.read_csv("mixed.tsv", sep="\t")):
        assert (lists["item"].tolist(), set(lists["user"])) == (ids, {"-u"})
