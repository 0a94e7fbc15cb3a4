import numpy as np
import pytest
import shapely

from sthelix_geo._core.shapes.distance import farthest_advance, signed_distance
from sthelix_geo._core.shapes.rings import Rings
from tests.support.scenes import awkward, lobe, star

pytestmark = pytest.mark.usefixtures("kernels")


def advance(old, new):
    rings = Rings.of_polygons(np.array([old, new]))
    (length,), (ends,) = farthest_advance(rings, np.array([1]), np.zeros(1))
    return length, ends


@pytest.mark.parametrize("seed", range(4))
def test_distances_agree_with_geos(seed):
    shape = awkward(seed)
    points = np.random.default_rng(seed).normal(0, 4, (100, 2))
    sign = np.where(shapely.contains_xy(shape, points), -1, 1)
    expected = sign * shapely.distance(shape.boundary, shapely.points(points))
    np.testing.assert_allclose(signed_distance(points, Rings.of_polygons(np.array([shape]))), expected, atol=1e-12)


def test_a_lobe_advances_from_the_old_edge_to_its_tip():
    length, ends = advance(star(100), star(100 + 40 * lobe(90)))
    assert length == pytest.approx(40)
    assert ends == pytest.approx([100, 0, 140, 0], abs=1e-6)


@pytest.mark.parametrize(("radius", "expected"), [(130, 30), (80, 0)])
def test_even_growth_and_shrinking_have_no_direction(radius, expected):
    length, ends = advance(star(100), star(radius))
    assert length == pytest.approx(expected)
    assert np.isnan(ends[0])
