import numpy as np

from sthelix_geo.ground import Ground
from sthelix_geo.track.map_units import metres_per_unit


def test_a_degree_has_its_length_on_the_ground():
    scale = metres_per_unit(Ground(4326), np.array([[0.0, 0.0], [180.0, 60.0], [0.0, 90.0]]))
    np.testing.assert_allclose(scale[:, 1], 111_200, rtol=0.01)
    np.testing.assert_allclose(scale[:2, 0], [111_200, 55_600], rtol=0.01)
    assert scale[2, 0] > 0
