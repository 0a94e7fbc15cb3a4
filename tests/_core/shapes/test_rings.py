import numpy as np
import shapely

from sthelix_geo._core.shapes.rings import Rings
from tests.support.scenes import awkward

# Its hole touches the shell at the first vertex, so it ends where it began although it has two rings.
TOUCHING = shapely.Polygon([(0, 0), (9, 0), (9, 9), (0, 9)], [[(0, 0), (4, 2), (2, 4)]])
SHAPES = np.array([TOUCHING, shapely.box(0, 0, 1, 2, ccw=False), *map(awkward, range(12))])


def test_areas_centroids_and_bounds_agree_with_geos():
    rings = Rings.of_polygons(SHAPES)
    areas, centroids = rings.moments()
    np.testing.assert_allclose(areas, shapely.area(SHAPES))
    np.testing.assert_allclose(centroids, shapely.get_coordinates(shapely.centroid(SHAPES)), atol=1e-12)
    np.testing.assert_array_equal(np.hstack(rings.bounds()), shapely.bounds(SHAPES))


def test_shells_run_anticlockwise_and_holes_clockwise():
    assert Rings.of_polygons(SHAPES[:2]).ring_areas().tolist() == [81, -6, 2]


def test_shapes_are_taken_with_all_their_rings():
    taken = Rings.of_polygons(SHAPES).take(np.array([1, 0]))
    assert taken.first.tolist() == [0, 1, 3]
    assert taken.ring_areas().tolist() == [2, 81, -6]


def test_each_shape_is_densified_to_its_own_step():
    lines = np.array([shapely.LineString([(0, 0), (3, 0)]), None, shapely.LineString([(9, 0), (13, 0)])])
    dense = Rings.of_lines(lines).densified(np.array([1.0, 1, 3]))
    assert dense.xy[:, 0].tolist() == [0, 1, 2, 3, 9, 11, 13]
    assert dense.offsets.tolist() == [0, 4, 4, 7]
