import numpy as np
import pyproj
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo.ground import Ground
from sthelix_geo.ground.measure import Draped
from tests.support.scenes import table

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.mark.parametrize(
    "box", [(0, 60, 40, 70), (-180, 80, 180, 90), (-170, -5, 100, 5), (-180, -10, 180, 12), (3, 3, 3.001, 3.001)]
)
def test_long_edges_are_straight_in_their_own_crs(box):
    shape = shapely.box(*box)
    cylinder = pyproj.Proj("+proj=cea +datum=WGS84")
    (west, east), (south, north) = cylinder(box[::2], box[1::2])
    area = Draped.polygons(np.array([shape]), Ground(4326)).centres()[0][0]
    assert area == pytest.approx((east - west) * (north - south), rel=5e-4)


def test_holes_and_parts_weigh_in_the_centre_of_mass():
    shape = shapely.box(0, 0, 10, 10).difference(shapely.box(1, 1, 4, 6)).union(shapely.box(20, 0, 22, 3))
    outline = sx.build(table([shape]), input_crs="local").outlines.iloc[0]
    assert (outline.area_m2, outline.lon, outline.lat) == pytest.approx(
        (shape.area, shape.centroid.x, shape.centroid.y)
    )
