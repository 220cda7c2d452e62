"""The glossary's search."""

import pytest

from metrics.analysis.glossary import entries
from metrics.measures.registry import REGISTRY
from metrics.measures.spec import parse_spec
from metrics.study.settings import Settings

VARIANTS = ["ndcg(gain=exp)@5", "auc@all", "auc(among=listed)@all", "attribute_share(column=genre,value='A (b)')"]


def test_any_printed_name_finds_its_metric_first():
    for text in (*REGISTRY, *VARIANTS):
        spec = parse_spec(text, Settings())
        for printed in (spec.label, f"{spec.label} ↑", spec.label.upper(), str(spec), spec.key):
            assert entries(printed)[0]["name"] == spec.metric.name, printed


@pytest.mark.parametrize(("search", "names"), [("", list(REGISTRY)), ("zzz@10", [])])
def test_everything_and_nothing(search, names):
    assert [found["name"] for found in entries(search)] == names
