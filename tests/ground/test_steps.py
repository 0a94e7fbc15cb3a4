import numpy as np

from sthelix_geo.ground import Surface
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.ground.surface import turn
from tests.support.scenes import GEOD


def test_short_and_long_steps_agree_with_the_exact_geodesic():
    random = np.random.default_rng(0)
    lon = random.uniform(-180, 180, 200)
    lat = random.uniform(-80, 80, 200)
    heading = random.uniform(0, 360, 200)
    length = np.geomspace(10, 1e6, 200)
    to_lon, to_lat, back = GEOD.fwd(lon, lat, heading, length)
    leaving, arriving, found = steps_between(Surface(), lon, lat, to_lon, to_lat)
    np.testing.assert_allclose(found, length, rtol=1e-8)
    np.testing.assert_allclose(turn(leaving - heading), 0, atol=1e-6)
    np.testing.assert_allclose(turn(arriving - back - 180), 0, atol=1e-6)
