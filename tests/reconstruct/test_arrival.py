"""The arrival-time raster."""

import sys
import warnings

import numpy as np
import pytest
import rasterio
import shapely

import sthelix_geo
from sthelix_geo import LimitError, OutputError, synthetic
from sthelix_geo.commands.cli import main
from tests.support.uses_trials import disc, seen


def middles(arrival):
    rows, columns = np.indices(arrival.values.shape) + 0.5
    return arrival.transform.c + columns * arrival.transform.a, arrival.transform.f + rows * arrival.transform.e


@pytest.mark.parametrize("compact", [False, True])
def test_a_spreading_disc_arrives_in_step_with_distance(compact):
    helixes = seen([disc(0, 0, radius) for radius in (100, 300, 500)], compact=compact)
    arrival = helixes.arrival_times(cell=10, unit="min")
    distance = np.hypot(*middles(arrival))
    assert np.isnan(arrival.values[distance > 501]).all()
    minutes = np.maximum(distance - 100, 0) * 0.3  # the edge moves 200 m an hour
    inside = distance < 498
    assert arrival.values[inside] == pytest.approx(minutes[inside], abs=1)


def test_a_travelling_disc_sweeps_the_ground_between_observations():
    arrival = seen([disc(0, 0, 100), disc(1000, 0, 100), disc(0, 0, 100)]).arrival_times(cell=10)
    x, y = middles(arrival)
    swath = (np.abs(y) < 90) & (x > 0) & (x < 1000)
    truth = np.maximum(x[swath] - np.sqrt(100**2 - y[swath] ** 2), 0) / 1000
    assert arrival.values[swath] == pytest.approx(truth, abs=0.015)


@pytest.mark.parametrize("crs", [32612, 4326, 3857])
def test_the_raster_agrees_with_the_outlines_in_any_crs(tmp_path, crs):
    helixes = sthelix_geo.build(synthetic.fire(5), crs=crs, output=tmp_path / "fire.gpkg")
    assert main(["arrival", str(tmp_path / "fire.gpkg"), "--cell", "100", "-o", str(tmp_path / "a.tif")]) == 0
    with rasterio.open(tmp_path / "a.tif") as file:
        assert (file.crs.to_epsg(), file.units) == (crs, ("hours since 2024-06-01 12:00:00 UTC",))
        reached = (file.read(1) <= 3).sum()
    assert reached * 100**2 == pytest.approx(helixes.outlines_at("2024-06-01 15:00")["area_m2"][0], rel=0.01)


def test_a_crossing_of_the_seam_is_one_swath():
    split = shapely.box(177, 0, 180, 4) | shapely.box(-180, 0, -179, 4)
    helixes = seen([shapely.box(175, 0, 179, 4), split, shapely.box(-179, 0, -175, 4)], crs=4326)
    assert helixes.arrival_times().extent == pytest.approx((175, 185, 0, 4), abs=0.02)
    assert np.isfinite(helixes.arrival_times().values).mean() > 0.99


def test_too_fine_a_raster_is_refused():
    with pytest.raises(LimitError, match="larger"):
        seen([disc(0, 0, 100)]).arrival_times(cell=1e-3)


def test_the_file_holds_the_raster_and_replaces_nothing_unasked(tmp_path):
    arrival = seen([disc(0, 0, 100), disc(0, 0, 200)]).arrival_times(cell=20)
    path = arrival.to_file(tmp_path / "a.tif")
    with rasterio.open(path) as file:
        np.testing.assert_array_equal(file.read(1), arrival.values)
        assert file.transform == arrival.transform
    for name, words in (("a.tif", "exists"), ("a.png", "must end in")):
        with pytest.raises(OutputError, match=words):
            arrival.to_file(tmp_path / name)


def test_threads_let_no_warning_of_rasterio_through():
    helixes = sthelix_geo.build(synthetic.storm())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with warnings.catch_warnings(action="error"):
            rasters = [helixes.arrival_times(cell=5000, threads=4).values for _ in range(10)]
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_array_equal(rasters[0], rasters[-1])
