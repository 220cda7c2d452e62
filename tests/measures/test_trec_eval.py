"""What trec_eval publishes for its own test files."""

from pathlib import Path

import pytest

import metrics
from tests.support import SHARED_DATA

FOLDER = SHARED_DATA / "trec_eval"
SPECS = ["map@all", "gmap@all", "r_precision", "bpref@all", "mrr@all", "infap@all", "ndcg@all", "ndcg@10", "aip@all"]
# Run, qrels and threshold; the figures that versions 9.0.8 and 10 share; and the last one by version.
PUBLISHED = {
    "out.test.a": (
        ("results.test", "qrels.test", None),
        [0.1785, 0.1051, 0.2174, 0.1981, 0.4064, 0.1785, 0.4021, 0.3016],
        {"trec_eval9": 0.1958, "trec_eval": 0.1962},
    ),
    "out.test.aql": (
        ("results.test", "qrels.rel_level", 2),
        [0.1667, 0.0210, 0.1688, 0.1571, 0.3520, 0.1792, 0.3894, 0.2656],
        {"trec_eval9": 0.1804, "trec_eval": 0.1817},
    ),
    "out.test.aqc": (
        ("results.trunc", "qrels.test", None),
        [0.1016, 0.0045, 0.1819, 0.1510, 0.1667, 0.1016, 0.2105, 0.1717],
        {"trec_eval9": 0.1268, "trec_eval": 0.1268},
    ),
}


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the test files of trec_eval are not here")
@pytest.mark.parametrize("preset", ["trec_eval", "trec_eval9"])
@pytest.mark.parametrize("output", PUBLISHED)
def test_the_published_figures(output, preset):
    (run, qrels, threshold), shared, last = PUBLISHED[output]
    result = metrics.evaluate(
        Path(FOLDER, run), truth=Path(FOLDER, qrels), metrics=SPECS, threshold=threshold, preset=preset
    )
    assert result.scores.iloc[0].tolist() == pytest.approx([*shared, last[preset]], abs=6e-5)
