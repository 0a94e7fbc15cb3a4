"""Tracks give the same patterns anywhere on Earth."""

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.ground.surface import Surface, turn
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import (
    kinds,
)

GEOD = pyproj.Geod(ellps="WGS84")


@pytest.mark.parametrize(("lon", "lat", "crs"), [(180, 60, 4326), (0, 90, 3413), (-74, 40.7, 2263), (20, 70, 3857)])
def test_the_same_walks_anywhere_in_any_crs(lon, lat, crs):
    flat = walks(6, crs="local", seed=5)
    placed = flat.set_crs(f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84", allow_override=True).to_crs(crs)
    expected, found = (sg.patterns(source, id_field="id") for source in (flat, placed))
    assert kinds(found) == kinds(expected)
    for field in ("angle_deg", "length_m", "duration_s"):
        np.testing.assert_allclose(found.segments[field], expected.segments[field], atol=1e-3)
    np.testing.assert_allclose(found.tracks.step_m, expected.tracks.step_m, atol=1e-4)
    assert (shapely.length(found.tracks.geometry.to_numpy()) < 1000).all()


def test_short_steps_agree_with_proj():
    random = np.random.default_rng(0)
    lon, lat, heading = random.uniform([-180, -89.99, 0], [180, 89.99, 360], (5000, 3)).T
    length = 10 ** random.uniform(0, 4, 5000)
    to_lon, to_lat, back = GEOD.fwd(lon, lat, heading, length)
    leaving, arriving, found = steps_between(Surface(), lon, lat, to_lon, to_lat)
    np.testing.assert_allclose(found, length, rtol=1e-9, atol=1e-8)
    assert np.abs(turn(leaving - heading)).max() < 1e-5 and np.abs(turn(arriving - back - 180)).max() < 1e-5


def test_a_geodesic_round_the_world_is_straight():
    lon, lat, _ = GEOD.fwd(*np.broadcast_arrays(170.0, 10.0, 50.0, np.arange(600) * 50_000.0))
    ship = gpd.GeoDataFrame({"t_s": np.arange(600) * 7200}, geometry=gpd.points_from_xy(lon, lat), crs=4326)
    found = sg.patterns(ship, single=True, time_field="t_s", time_unit="s")
    assert kinds(found) == "straight"
    assert found.tracks.length_m[0] == pytest.approx(599 * 50_000)
