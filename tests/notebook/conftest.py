import pytest

import recscope
from tests.support import DEMO


@pytest.fixture(scope="session")
def demo():
    return recscope.evaluate(DEMO)
