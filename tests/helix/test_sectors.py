import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sthelix_geo._core.shapes.distance import signed_distance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helix.sectors import sector_areas
from tests.support.scenes import awkward, wedge_areas


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 4, 8, 36, 37]))
def test_sector_areas_equal_wedge_intersections(seed, sectors):
    shapes = np.array([awkward(seed), awkward(seed + 1).reverse()])
    expected = [wedge_areas(shape, sectors) for shape in shapes]
    np.testing.assert_allclose(sector_areas(Rings.of_polygons(shapes), sectors), expected, atol=1e-8)


@given(st.integers(0, 10**6))
def test_signed_distance_equals_shapely(seed):
    shape, xy = awkward(seed), np.random.default_rng(seed).normal(0, 5, (30, 2))
    expected = shapely.distance(shape.boundary, shapely.points(xy)) * np.where(shapely.contains_xy(shape, xy), -1, 1)
    np.testing.assert_allclose(signed_distance(xy, Rings.of_polygons(np.array([shape]))), expected, atol=1e-9)
