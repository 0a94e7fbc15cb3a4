import numpy as np
import pytest
import shapely

from sthelix_geo._core.shapes.repair import as_multipolygons, repaired

SQUARE = shapely.box(0, 0, 2, 2)
INVALID = {
    "a bow tie keeps both halves": (shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), 2),
    "parts that overlap are united": (shapely.MultiPolygon([SQUARE, shapely.box(1, 1, 3, 3)]), 7),
    "a hole outside its shell is a part": (shapely.Polygon(SQUARE.exterior, [shapely.box(5, 5, 6, 6).exterior]), 5),
    "a shell drawn again is no hole": (shapely.Polygon(SQUARE.exterior, [SQUARE.exterior]), 4),
}


@pytest.mark.parametrize("case", INVALID)
def test_a_repair_keeps_the_area_that_was_drawn_around(case):
    polygon, area = INVALID[case]
    mended = repaired(polygon)
    assert mended.is_valid and mended.geom_type == "MultiPolygon"
    assert mended.area == area


def test_a_ring_around_nothing_is_dropped():
    assert repaired(shapely.Polygon([(0, 0), (1, 1), (2, 2)])) is None


def test_only_polygons_are_kept():
    point = shapely.Point(0, 0)
    given = np.array([SQUARE, shapely.GeometryCollection([point, SQUARE]), point, shapely.Polygon(), None])
    kept = shapely.MultiPolygon([SQUARE])
    assert as_multipolygons(given).tolist() == [kept, kept, None, None, None]
