import ast
from pathlib import Path

import numpy as np
import pytest
import shapely

import sthelix_geo
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground, seams

DEGREES = Ground(4326)
FLAT = Ground("local")
DIVIDED = shapely.MultiPolygon([shapely.box(170, 0, 180, 5), shapely.box(-180, 0, -175, 5)])


def test_a_ring_that_jumps_runs_on_past_the_seam_with_its_hole():
    shell = [(170, 0), (-170, 0), (-170, 10), (170, 10)]
    hole = shapely.box(-178, 2, -176, 4).exterior
    (mended,), _ = seams.mend(np.array([shapely.Polygon(shell, [hole])]), DEGREES)
    assert mended.equals(shapely.box(170, 0, 190, 10).difference(shapely.box(182, 2, 184, 4)))


@pytest.mark.parametrize("lat", [80, -80])
def test_a_ring_round_a_pole_encloses_that_pole(lat):
    ring = shapely.Polygon([(lon, lat) for lon in range(-180, 180, 30)])
    (cap,), _ = seams.mend(np.array([ring]), DEGREES)
    assert cap.area == 360 * 10
    assert cap.centroid.y == 85 * np.sign(lat)


def test_a_band_round_the_world_is_left_as_drawn():
    band = shapely.box(-180, -10, 180, 10)
    (mended,), (repaired,) = seams.mend(np.array([band]), DEGREES)
    assert mended.equals(band) and not repaired


def test_area_is_shared_across_the_seam():
    pair = np.array([shapely.box(175, 0, 185, 1)]), np.array([shapely.box(-178, 0, -170, 1)])
    assert seams.shared_area(*pair, DEGREES).tolist() == [3]
    assert seams.shared_area(*pair, FLAT).tolist() == [0]


def test_a_shape_stands_on_every_side_of_the_seam():
    shapes = np.array([shapely.box(0, 0, 1, 1)])
    assert seams.on_every_side(shapes, DEGREES).bounds == (-360, 0, 361, 1)
    assert seams.on_every_side(shapes, FLAT).bounds == (0, 0, 1, 1)


def test_a_box_may_cross_the_seam():
    assert seams.drawn_box(170, 0, -170, 5, DEGREES).bounds == (170, 0, 190, 5)
    assert seams.drawn_box(170, 0, -170, 5, FLAT) is None


@pytest.mark.parametrize("edges", [(0, 5, 1, 0), (1, 0, 1, 5), (np.nan, 0, 1, 5)])
def test_edges_out_of_order_are_no_box(edges):
    assert seams.drawn_box(*edges, DEGREES) is None


def test_a_wide_box_is_not_taken_to_run_the_other_way():
    box = seams.drawn_box(-170, 0, 170, 5, DEGREES)
    (mended,), _ = seams.mend(np.array([box]), DEGREES)
    assert mended.area == 340 * 5


def test_a_shape_moves_beside_another():
    moved = seams.beside(shapely.box(-179, 0, -178, 1), shapely.box(170, 0, 171, 1), DEGREES)
    assert moved.bounds == (181, 0, 182, 1)


@pytest.mark.parametrize(("near_x", "west"), [(175.0, 170), (-178.0, -190)])
def test_parts_are_gathered_on_the_side_asked_for(near_x, west):
    polygons = np.array([DIVIDED])
    (gathered,) = seams.gather_parts(polygons, np.array([near_x]), DEGREES)
    assert gathered.equals(shapely.box(west, 0, west + 15, 5))
    assert polygons[0] is DIVIDED
    assert seams.gather_parts(polygons, np.array([near_x]), FLAT) is polygons


def test_rings_are_gathered_beside_the_largest():
    low, high = seams.gather_rings(Rings.of_polygons(np.array([DIVIDED])), DEGREES).bounds()
    assert (low.tolist(), high.tolist()) == ([[170, 0]], [[185, 5]])


def test_only_ground_reads_the_period():
    package = Path(sthelix_geo.__file__).parent
    readers = []
    for file in package.rglob("*.py"):
        if package / "ground" in file.parents:
            continue
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and node.attr in ("period", "quarter_turn"):
                readers.append(f"{file.relative_to(package)}:{node.lineno}")
    assert not readers
