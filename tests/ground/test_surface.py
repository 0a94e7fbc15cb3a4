import numpy as np
import pyproj
import pytest

from sthelix_geo.ground import Surface
from sthelix_geo.ground.surface import azimuth, turn
from tests.support.scenes import GEOD


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("lat", [-90, -60, 0, 33, 89.5])
def test_planes_are_lambert_azimuthal_equal_area(lat):
    surface = Surface()
    random = np.random.default_rng(1)
    lons, lats, _ = GEOD.fwd(
        np.full(50, 10.0), np.full(50, lat), random.uniform(0, 360, 50), random.uniform(0, 4e6, 50)
    )
    plane = surface.planes(np.array([10.0]), np.array([float(lat)]))
    whole = np.array([0, 50])
    points = surface.to_planes(surface.places(lons, lats), whole, plane)
    expected = pyproj.Proj(f"+proj=laea +lat_0={lat} +lon_0=10 +datum=WGS84")(lons, lats)
    np.testing.assert_allclose(points.T, expected, atol=0.01)
    np.testing.assert_allclose(surface.from_planes(points, whole, plane), [lons, lats], atol=1e-7)


def test_angles_are_brought_into_range():
    assert azimuth(np.array([-90, 360, -1e-9])).tolist() == [270, 0, 0]
    assert turn(np.array([270, 180, -180])).tolist() == [-90, 180, 180]
