"""Outlines between observations, and the choice of times."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import sthelix_geo
from sthelix_geo import InputError, LimitError, OptionError, SthelixWarning, synthetic
from sthelix_geo.commands.cli import main
from tests.support.uses_trials import START, disc, hours, interpolating, iou, real, seen, shapes


def test_observed_times_give_the_observed_outlines():
    helixes = sthelix_geo.build(synthetic.scene(5), id_field="name")
    found = helixes.outlines_at(every="2h")
    assert set(found["basis"]) == {"observed"}
    assert shapely.equals_exact(shapes(found), shapes(helixes.outlines)).all()
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(layer[["id", "time", "t_s", "t_next", "area_m2"]]) for layer in (found, helixes.outlines))
    )


@pytest.mark.parametrize(("way", "radii"), [(0, (100, 500)), (0, (500, 100)), (4000, (100, 100)), (4000, (100, 300))])
def test_a_disc_moves_and_grows_evenly(way, radii):
    found = seen([disc(0, 0, radii[0]), disc(way, 0, radii[1])]).outlines_at(hours(0.25, 0.5))
    truth = [disc(way * share, 0, np.interp(share, [0, 1], radii)) for share in (0.25, 0.5)]
    assert set(found["basis"]) == {"interpolated"}
    assert iou(shapes(found), truth).min() > 0.99


def test_a_straight_front_and_a_narrow_run_are_halfway_at_half_time():
    first = shapely.box(0, 0, 1000, 1000)
    for run in (shapely.box(0, 0, 1000, 3000), shapely.box(480, 0, 520, 3000)):
        halfway = shapes(seen([first, first | run]).outlines_at(hours(0.5)))[0]
        assert iou(halfway - first, (run & shapely.box(0, 1000, 1000, 2000))) > 0.95


def test_a_hole_closes_evenly():
    found = seen([disc(0, 0, 500) - disc(0, 0, 300), disc(0, 0, 500)]).outlines_at(hours(0.5))
    assert iou(disc(0, 0, 499) - shapes(found)[0], disc(0, 0, 150)) > 0.9


def test_a_rigid_shape_keeps_its_holes_and_parts():
    shape = (disc(0, 0, 100) - disc(20, 0, 40)) | shapely.box(200, 0, 203, 90)
    found = seen([shape, shapely.affinity.translate(shape, 900, 300)]).outlines_at(hours(1 / 3))
    assert iou(shapes(found)[0], shapely.affinity.translate(shape, 300, 100)) > 0.9999


def test_the_path_is_straight_beside_a_corner_and_round_on_a_circle():
    corner = seen([disc(x, y, 50) for x, y in [(0, 0), (1e3, 0), (2e3, 0), (2e3, 1e3), (2e3, 2e3)]])
    assert shapely.get_coordinates(corner.outlines_at(hours(1.5, 2.5)).centroid).ravel() == pytest.approx(
        [1500, 0, 2000, 500], abs=0.1
    )
    circle = seen([disc(1e3 * np.cos(angle), 1e3 * np.sin(angle), 50) for angle in np.radians([0, 30, 60, 90])])
    assert shapes(circle.outlines_at(hours(1.5)))[0].centroid.distance(shapely.Point(0, 0)) == pytest.approx(
        1000, abs=3
    )


def blobs(random, count):
    return shapely.union_all([disc(*random.uniform(0, 1000, 2), random.uniform(10, 250)) for _ in range(count)])


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_what_only_spreads_never_shrinks(seed):
    random = np.random.default_rng(seed)
    first = blobs(random, 5) - disc(500, 500, 60)
    last = first | blobs(random, 6)
    found = shapes(seen([first, last]).outlines_at(every="6min"))
    assert shapely.is_valid(found).all()
    assert shapely.area(shapely.difference(found[:-1], found[1:])).max() < 1e-6 * first.area


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_any_two_outlines_morph_validly_and_without_a_jump(seed):
    random = np.random.default_rng(seed)
    ends = [blobs(random, 6) - disc(*random.uniform(0, 1000, 2), 150) for _ in range(2)]
    found = shapes(seen(ends).outlines_at(hours(1e-4, 0.3, 0.5, 0.7, 1 - 1e-4)))
    assert len(found) == 5
    assert shapely.is_valid(found).all()
    assert iou(found[[0, -1]], ends).min() > 0.93  # slivers narrower than a cell of the morph may close at once


@pytest.mark.parametrize(
    ("centre", "crs"),
    [((180, 20), 4326), ((180, 60), 3857), ((0, 75), 3413), ((-74, 41), 2263), ((0, 90), 3413), ((0, 90), 4326)],
)
def test_any_crs_gives_the_same_outlines(centre, crs):
    plane = f"+proj=laea +lon_0={centre[0]} +lat_0={centre[1]} +datum=WGS84"
    scene = synthetic.storm(5).translate(-450_000, -3_815_000).set_crs(plane, allow_override=True)
    scene = gpd.GeoDataFrame({"time": hours(*range(5))}, geometry=scene)
    plain, other = (
        sthelix_geo.build(scene, single=True, crs=out).outlines_at(hours(0.4, 1.5, 2.7, 4.5)) for out in (plane, crs)
    )
    assert other.is_valid.all()
    assert other["area_m2"].to_numpy() == pytest.approx(plain["area_m2"].to_numpy(), rel=0.01)
    back = sthelix_geo.ground.Ground(plane).convert(shapes(other), sthelix_geo.ground.Ground(crs))
    assert iou(back, shapes(plain)).min() > 0.98


def test_a_band_round_the_world_widens_evenly():
    helixes = seen([shapely.box(-180, -10, 180, 10), shapely.box(-180, -30, 180, 30)], crs=4326)
    assert iou(shapes(helixes.outlines_at(hours(0.5)))[0], shapely.box(-180, -20, 180, 20)) > 0.98


def test_each_object_appears_only_in_its_life_and_what_ended_is_not_forecast():
    names, times = ["early"] * 2 + ["late"] * 3, hours(0, 1, 5, 6, 7)
    table = gpd.GeoDataFrame({"name": names, "time": times}, geometry=[disc(0, 0, 9)] * 5)
    found = sthelix_geo.build(table, id_field="name", input_crs="local").outlines_at(hours(0.5, 3, 6, 8))
    assert found[["id", "basis"]].to_numpy().tolist() == [
        ["early", "interpolated"],
        ["late", "observed"],
        ["late", "forecast"],
    ]


def test_times_follow_zones_steps_and_the_calendar():
    helixes = seen([disc(0, 0, 9)] * 3)
    assert helixes.outlines_at("2024-01-01 03:00", timezone="Europe/Helsinki")["t_s"].tolist() == [3600]
    assert helixes.outlines_at(np.datetime64("2024-01-01T01:00"))["t_s"].tolist() == [3600]
    assert helixes.outlines_at(every="45min", ahead="1h")["t_s"].tolist() == [0, 2700, 5400, 8100, 10800]
    assert helixes.outlines_at(ahead="1h")["t_s"].tolist() == [10800]
    monthly = seen([disc(0, 0, 9)] * 2, step=24 * 60).outlines_at(every="1month")
    assert monthly["time"].dt.strftime("%m-%d").tolist() == ["01-01", "02-01", "03-01"]


def test_no_object_gives_a_typed_empty_layer():
    helixes = seen([disc(0, 0, 9)] * 2)
    with pytest.warns(SthelixWarning, match="before the first observation"):
        early = helixes.outlines_at(START - pd.Timedelta("1h"))
    for found in (early, helixes.select([]).outlines_at(every="1h")):
        assert found.empty
        assert found.dtypes.equals(helixes.outlines_at(START).dtypes)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({}, OptionError, "No time"),
        ({"at": "soon"}, OptionError, "year first"),
        ({"at": START, "every": "1h"}, OptionError, "Give one"),
        ({"at": START, "ids": 7}, OptionError, "The ids are 1"),
        ({"every": "0.001ms"}, LimitError, "Lengthen"),
        ({"every": "1ms"}, LimitError, "fewer times"),
        ({"at": "2042-01-01"}, LimitError, "Ask for less"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        seen([disc(0, 0, 9)] * 2).outlines_at(**options)


def test_tracks_of_points_have_no_outlines():
    with pytest.raises(InputError, match="built from points"):
        seen(shapely.points([(0, 0), (9, 9)])).outlines_at(START)


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_the_command_writes_a_layer_and_spares_its_input(tmp_path, name):
    source, out = tmp_path / name.replace("out", "in"), tmp_path / name
    first = sthelix_geo.build(synthetic.fire(5)).to_file(source)[0]
    times = ["--at", "2024-06-01T15:00", "--at", "2024-06-01T21:00"]
    assert main(["outlines", str(source), *times, "-o", str(out)]) == 0
    written = gpd.read_file(out if name.endswith("gpkg") else tmp_path / "out_outlines.shp", layer=0)
    assert written["basis"].tolist() == ["interpolated", "forecast"]
    assert main(["outlines", str(first), *times, "-o", str(source), "--overwrite"]) == 2
    assert len(sthelix_geo.read_file(source).outlines) == 5


def test_a_geoparquet_input_is_spared_too(tmp_path):
    pytest.importorskip("pyarrow")
    source = tmp_path / "in.parquet"
    for name in (source, sthelix_geo.build(synthetic.fire(5)).to_file(source)[0]):
        assert main(["outlines", str(name), "--every", "1h", "-o", str(source), "--overwrite"]) == 2
    assert len(sthelix_geo.read_file(source).outlines) == 5


def test_interpolation_halves_the_error_on_katrina(data):
    ours, nearest = interpolating(real(data, "Katrina"))
    assert ours <= nearest / 2
