import pytest

import sthelix_geo
from sthelix_geo import synthetic


@pytest.fixture(scope="module")
def scene():
    return sthelix_geo.build(synthetic.scene(5), id_field="name")
