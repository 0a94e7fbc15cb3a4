"""Segments, gait and fixes: planted answers, answers by hand, and invariances."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.ground.surface import Surface, turn
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import READ, load, planted_sequences, points

GEOD = pyproj.Geod(ellps="WGS84")
AHEAD = ("straight", 8)


def of_plan(*plan, options=None, **how):
    return sg.patterns(walks(1, plan=plan, **how), id_field="id", **(options or {}))


def of_path(t, x, y, **options):
    return sg.patterns(points(pd.DataFrame({"id": 1, "t_s": t, "x_m": x, "y_m": y})), **READ, **options)


def kinds(found):
    return " ".join(found.segments.kind)


@pytest.mark.parametrize("how", [{}, {"noise_m": 0.04}, {"rate_hz": 25, "sway_m": 0.06}])
def test_planted_sequences_and_step_lengths(how):
    right, with_gait, errors = planted_sequences(100, 41, **how)
    assert right >= 0.95
    assert with_gait >= 0.95
    assert errors.max() < 0.04


def test_sway_has_the_planted_frequency_and_height():
    walk = walks(1, plan=[("straight", 30)], speed_m_s=1.4, sway_m=0.05, noise_m=0.005)
    track = sg.patterns(walk, id_field="id").tracks.iloc[0]
    assert track.sway_hz == pytest.approx(1.4 / (2 * walk.step_m[0]), abs=0.01)
    assert track.sway_m == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize("how", [{"rate_hz": 2.5}, {"sway_m": 0}, {"sway_m": 0, "noise_m": 0}])
def test_no_gait_without_sway_or_sampling(how):
    assert planted_sequences(50, 2, **how)[1] <= 0.02


def test_wandering_is_no_gait():
    random = np.random.default_rng(0)
    time = np.tile(np.arange(200) / 10, 100)
    table = {"id": np.repeat(np.arange(100), 200), "t_s": time, "x_m": 1.3 * time}
    table["y_m"] = random.normal(0, 0.015, (100, 200)).cumsum(axis=1).ravel()
    assert sg.patterns(points(pd.DataFrame(table)), **READ).tracks.step_m.notna().mean() <= 0.05


@pytest.mark.parametrize(("side", "degrees"), [("left", -90), ("right", 55), ("right", 170)])
def test_a_turn_has_its_angle(side, degrees):
    found = of_plan(AHEAD, (side, abs(degrees), 1), AHEAD)
    assert kinds(found) == f"straight {side} straight"
    assert found.segments.angle_deg[1] == pytest.approx(degrees, abs=5)


def test_the_angle_and_length_criteria():
    assert kinds(of_plan(AHEAD, ("left", 35, 1), AHEAD)) == "straight"
    assert kinds(of_plan(AHEAD, ("left", 35, 1), AHEAD, options={"turn_angle": 25})) == "straight left straight"
    gentle = (AHEAD, ("left", 80, 60), AHEAD)
    assert kinds(of_plan(*gentle)) == "straight"
    assert "left" in kinds(of_plan(*gentle, options={"turn_length": 80}))


def test_a_sidestep_and_a_wild_fix_are_no_turns():
    time = np.arange(200) / 10
    assert kinds(of_path(time, time, np.clip(time - 10, 0, 0.6))) == "straight"
    assert kinds(of_path(time, time, np.where(time == 10, 0.7, 0))) == "straight"


def test_going_back_inside_the_corridor_is_a_turn():
    time = np.arange(200) / 10
    found = of_path(time, 1.3 * np.minimum(time, 20 - time), 0 * time)
    assert found.segments.angle_deg.abs().round().tolist() == [0, 180, 0]


@pytest.mark.parametrize("seconds", [0.5, 1, 1.5, 2, 3, 60])
def test_a_pause_is_not_a_turn(seconds):
    found = sg.patterns(walks(20, plan=[AHEAD, ("stop", seconds), AHEAD], noise_m=0.05), id_field="id")
    assert set(found.segments.kind) <= {"straight", "stop"}
    if seconds >= 3:
        assert found.segments.duration_s[found.segments.kind == "stop"].to_numpy() == pytest.approx(
            [seconds] * 20, abs=1
        )


def test_stops_back_to_back_and_at_both_ends():
    found = of_plan(("stop", 5), AHEAD, ("stop", 5), ("straight", 1.5), ("stop", 5), crs="local", heading=0, noise_m=0)
    assert kinds(found) == "stop straight stop straight stop"
    assert np.diff(found.segments.stop_lat.dropna()) == pytest.approx([8, 1.5], abs=0.05)


def test_no_stop_across_a_gap():
    time = np.r_[0, 3600 + np.arange(100) / 10]
    assert kinds(of_path(time, np.r_[0, np.arange(100) * 0.13], 0 * time)) == "straight"
    assert kinds(of_path(time, np.r_[0, np.arange(100) * 0.13], 0 * time, max_gap="2h")) == "stop straight"


@pytest.mark.parametrize("radius", [1, 3, 12, 40])
def test_circles(radius):
    found = of_plan(AHEAD, ("circle", -360, radius), AHEAD)
    assert kinds(found) == "straight circle straight"
    assert found.circles[["shape", "lap"]].to_numpy().tolist() == [["closed", False]]
    assert found.circles.angle_deg[0] == pytest.approx(-360, abs=12)
    assert kinds(of_plan(AHEAD, ("circle", 1080, radius), AHEAD)) == "straight circle circle circle straight"


def test_circles_are_classed_by_their_ends():
    assert of_plan(AHEAD, ("circle", 460, 2), AHEAD).circles["shape"].tolist() == ["loop"]
    assert of_plan(AHEAD, ("right", 180, 4), ("right", 190, 2), AHEAD).circles["shape"].tolist() == ["spiral"]


def test_an_inner_circle_comes_before_the_lap_round_it():
    corner = (("right", 90, 0.5), AHEAD)
    found = of_plan(AHEAD, *corner, *corner, ("circle", 360, 1.5), ("straight", 5), *corner, *corner)
    assert found.circles.lap.tolist() == [False, True]
    assert found.circles.t_start[1] < found.circles.t_start[0]


def test_segments_cover_every_fix_and_legs_keep_to_the_corridor():
    random = np.random.default_rng(3)
    sizes = random.integers(1, 300, 60)
    sizes[:3] = 1, 2, 3
    table = pd.DataFrame(
        {"id": np.repeat(np.arange(60), sizes), "t_s": random.uniform(0.05, 0.3, sizes.sum()).cumsum()}
    )
    way = np.cumsum(
        random.choice([0, 0.05, 0.3], 60).repeat(sizes) * np.exp(1j * random.normal(0, 0.5, len(table)).cumsum())
    )
    found = sg.patterns(points(table.assign(x_m=way.real, y_m=way.imag)), **READ, fixes=True, corridor=0.71)
    by_id, tracks = found.segments.groupby("id"), found.tracks.set_index("id")
    assert by_id.t_start.first().equals(tracks.t_start) and by_id.t_end.last().equals(tracks.t_end)
    assert (by_id.t_start.shift(-1).fillna(found.segments.t_end) == found.segments.t_end).all()
    assert by_id.length_m.sum().to_numpy() == pytest.approx(tracks.length_m.to_numpy())
    assert found.segments.is_valid.all() and found.tracks.is_valid.all()
    moving = found.fixes[found.fixes.kind != "stop"]
    assert moving.offset_m.abs().max() <= 0.355 + 1e-9
    assert shapely.distance(moving.geometry.to_numpy(), tracks.geometry[moving.id].to_numpy()).max() <= 0.4


def test_fixes_have_true_headings_ground_speeds_and_offsets():
    lon, lat, _ = GEOD.fwd(*np.broadcast_arrays(0.0, 75.0, 30.0, np.arange(50) * 1000.0))
    table = gpd.GeoDataFrame({"t_s": np.arange(50) * 100}, geometry=gpd.points_from_xy(lon, lat), crs=4326)
    found = sg.patterns(table.to_crs(3413), single=True, time_field="t_s", time_unit="s", fixes=True)
    assert found.fixes.speed_m_s.to_numpy() == pytest.approx(10)
    assert found.fixes.heading[:-1].to_numpy() == pytest.approx(GEOD.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[0])
    assert found.tracks.length_m[0] == pytest.approx(49_000)
    beside = of_path([0, 1, 2, 3], [0, 1, 2, 3], [0, -0.1, 0, 0], fixes=True).fixes
    assert beside.offset_m.tolist() == pytest.approx([0, 0.1, 0, 0])
    assert of_path([0, 1, 2], [0, 0, 0], [0, 0, 0], fixes=True).fixes.heading.isna().all()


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


def test_the_corridor_follows_coarse_data_and_says_so():
    plan = [("straight", 400), ("left", 90, 20), ("straight", 400), ("stop", 200), ("straight", 400)]
    found = of_plan(*plan, rate_hz=1, noise_m=3, speed_m_s=1.5)
    assert kinds(found) == "straight left straight stop straight"
    assert 30 < found.scale["corridor"] < 50
    assert "follows the data" in found.summary()
    assert "follows the data" not in of_plan(AHEAD).summary()


def test_threads_and_batches_change_nothing(monkeypatch):
    source = walks(12)
    whole = sg.patterns(source, id_field="id", threads=1, fixes=True)
    monkeypatch.setattr("sthelix_geo.movement.reading_tracks._FIXES_AT_ONCE", 700)
    for name, layer in sg.patterns(source, id_field="id", threads=2, fixes=True).layers.items():
        pd.testing.assert_frame_equal(layer, whole.layers[name])


def test_no_fixes_give_empty_layers_with_the_same_fields():
    full, empty = (sg.patterns(walks(2)[:rows], id_field="id", fixes=True, join_gap=2) for rows in (500, 0))
    for name, layer in empty.layers.items():
        assert layer.empty
        assert (
            layer.dtypes.drop(["id", "next_id", "chain"], errors="ignore").to_dict().items()
            <= full.layers[name].dtypes.to_dict().items()
        )
        assert list(layer) == list(full.layers[name])
        assert max(map(len, layer)) <= 10
    assert "no fixes" in empty.summary()


def test_the_centres_of_helixes(tmp_path):
    way = [(1000 * i, 0) for i in range(10)] + [(9000, 1000 * i) for i in range(1, 10)]
    discs = [shapely.Point(500_000 + x, 5_000_000 + y).buffer(800) for x, y in way]
    outlines = gpd.GeoDataFrame({"time": pd.date_range("2024", periods=19, freq="10min")}, geometry=discs, crs=32632)
    helixes = sg.build(outlines, single=True)
    helixes.to_file(tmp_path / "helixes.gpkg")
    assert kinds(sg.patterns(helixes)) == kinds(sg.patterns(tmp_path / "helixes.gpkg")) == "straight left straight"
    assert (
        kinds(sg.patterns(sg.build(outlines.assign(geometry=outlines.centroid), single=True), corridor=500))
        == "straight left straight"
    )


def test_real_gait(data):
    corridor = sg.patterns(points(load(data, "ped-juelich-corridor")), **READ).tracks
    assert corridor.step_m.notna().mean() > 0.85
    assert 0.85 < corridor.sway_hz.median() < 1.05 and 0.6 < corridor.step_m.median() < 0.85
    assert corridor.n_turns.sum() <= 2
    assert sg.patterns(points(load(data, "ped-eth")), **READ).tracks.step_m.isna().all()


@pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("ped-edinburgh/tracks.csv", READ | {"x_field": "x_m", "y_field": "y_m"}),
        ("gps-geolife/geolife_small.csv", {"id_field": "trajectory_id", "input_crs": 4326}),
        ("gps-bus-liverpool/route14_outbound.csv", {"id_field": "trip_id"}),
        ("gps-gpx/cerknicko-jezero.gpx", {}),
        ("gps-gpx/korita-zbevnica.gpx", {}),
        ("storm-tracks/ioke.csv", {"id_field": "storm_id"}),
    ],
)
def test_real_sets_run(data, file, options):
    found = sg.patterns(data / file, **options, fixes=True, join_gap="1min")
    assert found.segments.duration_s.sum() == pytest.approx(found.tracks.duration_s.sum())
    assert found.segments.is_valid.all() and found.tracks.n_turns.sum() > 0
    assert np.isfinite(sg.predict(data / file, **options).get_coordinates()).all(axis=None)
