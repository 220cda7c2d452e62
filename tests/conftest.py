from unittest import mock

import pytest

from metrics.measures.registry import FAMILIES, REGISTRY


@pytest.fixture
def own_metrics():
    """Metrics that a test registers are gone after it."""
    with mock.patch.dict(REGISTRY), mock.patch.dict(FAMILIES):
        yield
