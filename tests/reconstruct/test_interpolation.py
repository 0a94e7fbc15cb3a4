"""How an outline moves between two observations."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

import sthelix_geo
from sthelix_geo import synthetic
from sthelix_geo.ground import Ground
from tests.support.uses_trials import disc, hours, interpolating, iou, real, seen, shapes


@pytest.mark.parametrize(("shift", "radii"), [(0, (100, 500)), (0, (500, 100)), (4000, (100, 100)), (4000, (100, 300))])
def test_a_disc_moves_and_grows_evenly(shift, radii):
    found = seen([disc(0, 0, radii[0]), disc(shift, 0, radii[1])]).outlines_at(hours(0.25, 0.5))
    truth = [disc(shift * share, 0, np.interp(share, [0, 1], radii)) for share in (0.25, 0.5)]
    assert set(found["basis"]) == {"interpolated"}
    assert iou(shapes(found), truth).min() > 0.99


def test_a_rigid_shape_keeps_its_holes_and_parts():
    shape = (disc(0, 0, 100) - disc(20, 0, 40)) | shapely.box(200, 0, 203, 90)
    found = seen([shape, shapely.affinity.translate(shape, 900, 300)]).outlines_at(hours(1 / 3))
    assert iou(shapes(found)[0], shapely.affinity.translate(shape, 300, 100)) > 0.9999


def test_the_path_is_straight_beside_a_corner_and_round_on_a_circle():
    corner = seen([disc(x, y, 50) for x, y in [(0, 0), (1e3, 0), (2e3, 0), (2e3, 1e3), (2e3, 2e3)]])
    centres = shapely.get_coordinates(corner.outlines_at(hours(1.5, 2.5)).centroid)
    assert centres.ravel() == pytest.approx([1500, 0, 2000, 500], abs=0.1)
    circle = seen([disc(1e3 * np.cos(angle), 1e3 * np.sin(angle), 50) for angle in np.radians([0, 30, 60, 90])])
    [between] = shapes(circle.outlines_at(hours(1.5)))
    assert between.centroid.distance(shapely.Point(0, 0)) == pytest.approx(1000, abs=3)


@pytest.mark.parametrize(
    ("centre", "crs"),
    [((180, 20), 4326), ((180, 60), 3857), ((0, 75), 3413), ((-74, 41), 2263), ((0, 90), 3413), ((0, 90), 4326)],
)
def test_any_crs_gives_the_same_outlines(centre, crs):
    plane = f"+proj=laea +lon_0={centre[0]} +lat_0={centre[1]} +datum=WGS84"
    scene = synthetic.storm(5).translate(-450_000, -3_815_000).set_crs(plane, allow_override=True)
    scene = gpd.GeoDataFrame({"time": hours(*range(5))}, geometry=scene)
    times = hours(0.4, 1.5, 2.7, 4.5)
    plain = sthelix_geo.build(scene, single=True, crs=plane).outlines_at(times)
    other = sthelix_geo.build(scene, single=True, crs=crs).outlines_at(times)
    assert other.is_valid.all()
    assert other["area_m2"].to_numpy() == pytest.approx(plain["area_m2"].to_numpy(), rel=0.01)
    back = Ground(plane).convert(shapes(other), Ground(crs))
    assert iou(back, shapes(plain)).min() > 0.98


def test_a_band_round_the_world_widens_evenly():
    helixes = seen([shapely.box(-180, -10, 180, 10), shapely.box(-180, -30, 180, 30)], crs=4326)
    assert iou(shapes(helixes.outlines_at(hours(0.5)))[0], shapely.box(-180, -20, 180, 20)) > 0.98


def test_interpolation_halves_the_error_on_katrina(data):
    errors = interpolating(real(data, "Katrina"))
    assert errors.ours <= errors.nearest / 2
