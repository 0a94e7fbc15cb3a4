import pickle

import numpy as np
import pyproj
import pytest

import sthelix_geo as sx
from sthelix_geo.ground import Ground
from tests.support.scenes import GEOD, covers, lobe, on_the_ellipsoid, table

PLACES = {
    "EPSG:4326": (179.8, -20.0),
    "EPSG:3413": (0.0, 75.0),
    "EPSG:3857": (20.0, 70.0),
    "EPSG:2263": (-73.9, 40.7),
    "EPSG:5070": (-120.0, 45.0),
    "EPSG:2065": (15.0, 50.0),  # axes to the south and west
    "EPSG:27572": (2.0, 47.0),  # grads from Paris
}


def analytic_scene(lon, lat):
    """An object that moves 6 km an hour on a heading of 60°, growing two opposite lobes so that its centre is known."""
    shapes = []
    for hour in range(8):
        x, y, _ = GEOD.fwd(lon, lat, 60, 6000 * hour)
        shapes.append(on_the_ellipsoid(x, y, 5000 + 700 * hour * (lobe(22) + lobe(202))))
    return table(shapes, "EPSG:4326")


@pytest.mark.parametrize("crs", PLACES)
def test_one_scene_gives_the_same_helix_in_any_crs(crs):
    scene = analytic_scene(*PLACES[crs])
    helixes, plain = sx.build(scene.to_crs(crs), single=True), sx.build(analytic_scene(0, 0), single=True)
    areas = [abs(GEOD.geometry_area_perimeter(shape)[0]) for shape in scene.geometry]
    np.testing.assert_allclose(helixes.outlines.area_m2, areas, rtol=1e-4)
    arrivals = [GEOD.fwd(*PLACES[crs], 60, 6000 * hour)[2] + 180 for hour in range(1, 8)]
    np.testing.assert_allclose(helixes.outlines.heading[1:], arrivals, atol=0.01)
    np.testing.assert_allclose(helixes.outlines.speed_m_s[1:], 6000 / 3600, rtol=1e-4)
    assert helixes.nodes.qualifier.tolist() == ["start", "end"]
    same = ["t_s", "kind", "az_from", "az_to"]
    assert len(plain.prongs) > 5
    assert helixes.prongs[same].equals(plain.prongs[same])
    np.testing.assert_allclose(helixes.prongs.r_pct, plain.prongs.r_pct, atol=0.02)
    np.testing.assert_allclose(helixes.prongs.dr_m, plain.prongs.dr_m, rtol=1e-3)
    assert covers(helixes.prongs, 22).any() and not covers(helixes.prongs, 112).any()
    assert helixes.crs == crs and all(layer.is_valid.all() for layer in helixes.layers.values())


def test_a_spine_runs_past_180_rather_than_across_the_map():
    helixes = sx.build(analytic_scene(179.8, -20))
    assert len(helixes) == 1
    assert helixes.spines.total_bounds[2] == pytest.approx(180.148, abs=1e-3)
    assert (helixes.prongs.bounds.eval("maxx - minx") < 1).all()
    assert helixes.outlines.lon.iloc[-1] == pytest.approx(-179.852, abs=1e-3)


def test_another_output_crs_moves_the_geometry_and_nothing_else():
    scene = analytic_scene(-1, 52)
    plain, moved = sx.build(scene, single=True), sx.build(scene, single=True, crs=27700, z_scale=1000)
    assert moved.outlines.area_m2.equals(plain.outlines.area_m2)
    expected = pyproj.Transformer.from_crs(4326, 27700, always_xy=True).transform(
        plain.nodes.geometry.x, plain.nodes.geometry.y
    )
    np.testing.assert_allclose([moved.nodes.geometry.x, moved.nodes.geometry.y], expected, atol=1e-3, rtol=0)
    assert moved.nodes.geometry.z.tolist() == [0, 7 * 3600 * 1000]


@pytest.mark.parametrize(
    ("crs", "period"),
    [(4326, 360), (4807, 400), (3857, 2 * np.pi * 6378137), (32612, 0), (3413, 0), ("+proj=robin", 0), ("local", 0)],
)
def test_only_geographic_and_cylindrical_maps_have_a_seam(crs, period):
    ground = Ground(crs)
    assert ground.period == pytest.approx(period)
    assert ground.has_seam == bool(period)
    assert sorted(ground.seam_shifts) == pytest.approx([-period, 0, period] if period else [0])


def test_a_displacement_goes_the_short_way_round():
    start = np.array([[179.0, 1]])
    ends = np.array([[-179.0, 3], [170, 0]])
    assert Ground(4326).displacement(start, ends).tolist() == [[2, 2], [-9, -1]]
    assert Ground("local").displacement(start, ends).tolist() == [[-358, 2], [-9, -1]]


def test_each_line_is_unbroken_from_its_own_start():
    x = np.array([179.0, -179, -178, -179, 179])
    assert Ground(4326).unbroken(x, np.array([0, 3, 5])).tolist() == [179, 181, 182, -179, -181]


def test_nothing_is_past_half_the_world_on_a_map_without_a_seam():
    widths = np.array([180, 181, 1e9])
    assert Ground(4326).past_half_world(widths).tolist() == [False, True, True]
    assert not Ground(32612).past_half_world(widths).any()


def test_angles_are_right_in_grads():
    grads = Ground(4807)
    assert grads.degrees_per_unit == pytest.approx(0.9)
    assert grads.cos_latitude(40, 60) == pytest.approx(np.cos(np.radians(45)))
    assert Ground(3857).cos_latitude(4e6, 6e6) == 1


def test_a_ground_survives_the_trip_to_a_worker():
    assert pickle.loads(pickle.dumps(Ground(3413))) == Ground(3413)
