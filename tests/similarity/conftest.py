import pytest

import sthelix_geo
from sthelix_geo import synthetic


@pytest.fixture(scope="session")
def helixes():
    """Five helixes of each of nine behaviours."""
    return sthelix_geo.build(synthetic.behaviours(45, seed=1), id_field="name")
