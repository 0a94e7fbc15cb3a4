import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helix.sectors import sector_areas
from tests.support.scenes import awkward, wedge_areas


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 4, 8, 36, 37]))
def test_sector_areas_equal_wedge_intersections(seed, sectors):
    shapes = np.array([awkward(seed), awkward(seed + 1).reverse()])
    expected = [wedge_areas(shape, sectors) for shape in shapes]
    np.testing.assert_allclose(sector_areas(Rings.of_polygons(shapes), sectors), expected, atol=1e-8)
