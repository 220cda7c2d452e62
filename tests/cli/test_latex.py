"""LaTeX tables compile with booktabs alone, whatever text they hold."""

import os
import shutil
import subprocess

import pytest

from dashboard import escape
from dashboard.tables.sheet import Cell, Head, Sheet, to_latex
from metrics.measures.registry import REGISTRY
from tests.replicates.studies import random_files, write
from tests.studies import HOSTILE, hostile, sweep

NAMES = [HOSTILE, 'α=0.5 ρ τ β λ "a"', "[x] ~^_#", "*", r"\end{tabular}", "a\n\nb", "Łęcki", "модель 模型 🙂", "^^5c"]


@pytest.fixture
def compile_latex(tmp_path):
    if not shutil.which("pdflatex") and not os.environ.get("RECSCOPE_NEEDS_LATEX"):
        pytest.skip("pdflatex is not installed")

    def run(body):
        document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
        (tmp_path / "table.tex").write_text(document, encoding="utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "table.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-800:]
        log = (tmp_path / "table.log").read_text(errors="replace")
        assert "Missing character" not in log
        return log

    return run


def test_every_metric_title_and_hostile_names_compile(compile_latex):
    titles = [title for metric in REGISTRY.values() for title in (metric.title, *metric.titles.values())]
    assert not [title for title in titles if "U+" in escape.latex(title)]
    rows = [[Cell(text), Cell("−1", best=True, mark="▲")] for text in (*titles, *NAMES)]
    compile_latex(to_latex(Sheet([Head(HOSTILE, False), Head("α-nDCG ↑")], rows, NAMES)))


def test_every_sign_compiles(compile_latex):
    compile_latex("\n\n".join(escape.latex(f"a{chr(code)}b") for code in range(0x2800)))


def test_the_commands_own_table_compiles(recscope, compile_latex):
    compile_latex(recscope("evaluate", "study", "--all", "--format", "latex").out)


def test_signs_keep_their_meaning():
    assert escape.latex("α e\u0301 a--b") == r"\ensuremath{\alpha} \'e a-{}-b"
    assert escape.latex("模") == r"{\ifdefined\Umathcode 模\else[U+6A21]\fi}"


def test_the_table_of_several_data_sets_compiles(recscope, compile_latex, tmp_path):
    odd = hostile(tmp_path / "50% #1_{a}")
    compile_latex(recscope("evaluate", odd, "study", "--baseline", HOSTILE, "--format", "latex").out)
    compile_latex(recscope("evaluate", sweep(tmp_path / "a"), sweep(tmp_path / "b"), "--format", "latex").out)


def test_three_data_sets_with_seeds_fit_the_page(recscope, compile_latex, tmp_path):
    folders = [write(tmp_path / name, random_files(folds=1)) for name in ("MovieLens", "Gowalla", "Yelp")]
    table = recscope("evaluate", *folders, "-m", "ndcg", "--threshold=5", "--format", "latex").out
    assert "Overfull" not in compile_latex(table)
    truth = random_files(folds=1)["fold=0/truth.csv"]
    assert f"{truth[truth.rating == 5].user.nunique()} users." in table
