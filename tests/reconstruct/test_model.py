"""Compact archives, forecasts and arrival times."""

import numpy as np
import pytest
import rasterio
import shapely

import sthelix_geo
from sthelix_geo import LimitError, SthelixError, SthelixWarning, synthetic
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.commands.cli import main
from sthelix_geo.helix.sectors import sector_radii
from tests.support.uses_trials import disc, forecasting, hours, iou, real, rebuilding, seen, shapes


def test_a_compact_file_rebuilds_as_the_whole_one_and_refuses_append(tmp_path):
    source, small = tmp_path / "scene.gpkg", tmp_path / "small.gpkg"
    synthetic.scene().to_file(source)
    assert main(["build", str(source), "--id-field", "name", "--compact", "-o", str(small)]) == 0
    stored, whole = sthelix_geo.read_file(small), sthelix_geo.build(source, id_field="name")
    assert stored.outlines["t_s"].tolist() == [0, 0]
    found = stored.outlines_at(every="30min")
    assert found["basis"].tolist() == 2 * (["observed"] + 16 * ["rebuilt"])
    assert iou(shapes(found), shapes(whole.outlines_at(every="30min", compact=True))).min() > 1 - 1e-9
    assert iou(shapes(found), shapes(whole.outlines)).min() > 0.8
    for how in ({"output": small}, {"output": tmp_path / "new.gpkg", "compact": True}):
        with pytest.raises(SthelixError, match="append"):
            sthelix_geo.build(source, append=True, **how)


def test_a_rigid_shape_is_rebuilt_whole():
    shape = (disc(0, 0, 100) - disc(50, 0, 80)) | disc(300, 0, 20)
    truth = [shapely.affinity.translate(shape, 500 * step, 0) for step in range(5)]
    assert iou(shapes(seen(truth).outlines_at(every="1h", compact=True)), truth).min() > 0.9999


@pytest.mark.parametrize("way", [0, 1000])
@pytest.mark.parametrize("last", [30, 200])
def test_a_sudden_change_is_rebuilt_at_its_time_and_not_before(way, last):
    truth = [disc(way * step, 0, radius) for step, radius in enumerate([100, 100, 100, last, last])]
    assert iou(shapes(seen(truth).outlines_at(every="1h", compact=True)), truth).min() > 0.99


def test_rebuilt_radii_keep_the_guarantee_and_never_shrink():
    fire = synthetic.fire().translate(-422_000, -3_832_000).to_numpy()
    helixes = seen(fire)
    found = shapes(helixes.outlines_at(every="30min", compact=True))
    origin = helixes.prongs[["origin_lon", "origin_lat"]].to_numpy()[0]
    true, rebuilt = (
        sector_radii(Rings.of_polygons(shapely.transform(g, lambda xy: xy - origin)), 36) for g in (fire, found[::2])
    )
    floor = np.sqrt((true**2).mean(axis=1, keepdims=True)) / 4
    assert (np.abs(rebuilt - true) / np.maximum(rebuilt, floor)).max() < 0.13  # 10%, and the easing between sectors
    assert shapely.area(shapely.difference(found[:-1], found[1:])).max() < 1e-6 * found[0].area


@pytest.mark.parametrize(("name", "least"), [("Katrina", 0.9), ("Crooks fire", 0.78), ("Black fire", 0.78)])
def test_real_outlines_are_rebuilt_from_far_fewer_numbers(data, name, least):
    overlap, saving = rebuilding(real(data, name))
    assert overlap >= least
    assert saving >= 25


@pytest.mark.parametrize(("way", "growth"), [(0, 0), (400, 0), (0, 20), (400, 20), (0, -8)])
def test_steady_motion_and_growth_are_carried_on(way, growth):
    truth = [disc(way * step, -way * step, 100 + growth * step) for step in range(8)]
    found = seen(truth[:6]).outlines_at(hours(6, 7))
    assert set(found["basis"]) == {"forecast"}
    assert iou(shapes(found), truth[6:]).min() > 0.99
    assert found["err_m"].max() < 0.5
    assert iou(shapes(seen(truth[:6], change=1).outlines_at(hours(6), compact=True)), truth[6])[0] > 0.97


def test_a_burst_or_a_correction_is_no_trend():
    burst = seen([disc(0, 0, radius) for radius in (100, 100, 100, 100, 300)]).outlines_at(ahead="1h")
    assert iou(shapes(burst)[0], disc(0, 0, 300)) > 0.999
    redrawn = seen([disc(x, 0, 100) for x in (0, 100, 200, 295, 300)], times=hours(0, 1, 2, 3 - 1e-4, 3))
    assert iou(shapes(redrawn.outlines_at(ahead="1h"))[0], disc(400, 0, 100)) > 0.99


def test_the_error_radius_holds_most_misses_and_grows_with_the_lead():
    random, held = np.random.default_rng(3), []
    for _ in range(100):
        centres = np.cumsum(random.normal([100, 0], 10, (16, 2)), axis=0)
        found = seen([disc(*centre, 100) for centre in centres[:-1]]).outlines_at(hours(15, 20))
        held.append(shapes(found)[0].centroid.distance(shapely.Point(centres[-1])) <= found["err_m"][0])
        assert 5 < found["err_m"][0] <= found["err_m"][1]
    assert 0.65 <= np.mean(held) <= 0.95


def test_one_observation_stays_put_with_an_unknown_error():
    with pytest.warns(SthelixWarning, match="Trust it little"):
        found = seen([disc(0, 0, 9)]).outlines_at(ahead="1h")
    assert shapes(found)[0].equals(disc(0, 0, 9))
    assert found["err_m"].isna().all()


def test_what_shrinks_away_stays_valid():
    found = seen([disc(0, 0, radius) for radius in (400, 300, 200, 100)]).outlines_at(ahead="3h")
    assert found.is_valid.all()
    assert 0 < found["area_m2"][0] < 100


@pytest.mark.parametrize("name", ["Katrina", "Crooks fire", "Black fire"])
def test_real_forecasts_match_the_better_baseline(data, name):
    ours, still, drifting, _ = forecasting(real(data, name))
    assert ours >= max(still, drifting) - 1e-9 + 0.003 * (name == "Katrina")


def middles(arrival):
    rows, columns = np.indices(arrival.values.shape) + 0.5
    return arrival.transform.c + columns * arrival.transform.a, arrival.transform.f + rows * arrival.transform.e


@pytest.mark.parametrize("compact", [False, True])
def test_a_spreading_disc_arrives_in_step_with_distance(compact):
    arrival = seen([disc(0, 0, radius) for radius in (100, 300, 500)], compact=compact).arrival_times(
        cell=10, unit="min"
    )
    distance = np.hypot(*middles(arrival))
    assert np.isnan(arrival.values[distance > 501]).all()
    assert arrival.values[distance < 498] == pytest.approx(np.maximum(distance - 100, 0)[distance < 498] * 0.3, abs=1)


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
