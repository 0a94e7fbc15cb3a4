import numpy as np
import pyproj
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo.ground import Ground, Surface
from sthelix_geo.ground.measure import Draped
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


@pytest.mark.parametrize("lat", [-90, -60, 0, 33, 89.5])
def test_planes_are_lambert_azimuthal_equal_area(lat):
    surface, random = Surface(), np.random.default_rng(1)
    lons, lats, _ = GEOD.fwd(
        np.full(50, 10.0), np.full(50, lat), random.uniform(0, 360, 50), random.uniform(0, 4e6, 50)
    )
    plane, whole = surface.planes(np.array([10.0]), np.array([float(lat)])), np.array([0, 50])
    points = surface.to_planes(surface.places(lons, lats), whole, plane)
    expected = pyproj.Proj(f"+proj=laea +lat_0={lat} +lon_0=10 +datum=WGS84")(lons, lats)
    np.testing.assert_allclose(points.T, expected, atol=0.01)
    np.testing.assert_allclose(surface.from_planes(points, whole, plane), [lons, lats], atol=1e-7)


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
