import pytest

import sthelix_geo as sx
from tests.support.input_files import fire


@pytest.fixture(scope="session")
def old():
    """The result that is there first. It has two outlines."""
    return sx.build(fire(2))


@pytest.fixture(scope="session")
def new():
    """The result that replaces it. It has four."""
    return sx.build(fire(4))
