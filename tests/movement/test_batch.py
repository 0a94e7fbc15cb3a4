"""Whole runs of `patterns`: planted answers, answers by hand, and invariances."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo.schema.movement import PATTERNS
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import (
    READ,
    of_path,
    planted_sequences,
    points,
)

GEOD = pyproj.Geod(ellps="WGS84")


@pytest.mark.parametrize("how", [{}, {"noise_m": 0.04}, {"rate_hz": 25, "sway_m": 0.06}])
def test_planted_sequences_and_step_lengths(how):
    right, with_gait, errors = planted_sequences(100, 41, **how)
    assert right >= 0.95
    assert with_gait >= 0.95
    assert errors.max() < 0.04


def test_segments_cover_every_fix_and_legs_keep_to_the_corridor():
    random = np.random.default_rng(3)
    sizes = random.integers(1, 300, 60)
    sizes[:3] = 1, 2, 3
    seconds = random.uniform(0.05, 0.3, sizes.sum()).cumsum()
    step_lengths = random.choice([0, 0.05, 0.3], 60).repeat(sizes)
    headings = random.normal(0, 0.5, sizes.sum()).cumsum()
    path = np.cumsum(step_lengths * np.exp(1j * headings))
    table = pd.DataFrame({"id": np.repeat(np.arange(60), sizes), "t_s": seconds, "x_m": path.real, "y_m": path.imag})
    found = sg.patterns(points(table), **READ, fixes=True, corridor=0.71)

    by_id = found.segments.groupby("id")
    tracks = found.tracks.set_index("id")
    assert by_id.t_start.first().equals(tracks.t_start)
    assert by_id.t_end.last().equals(tracks.t_end)
    assert (by_id.t_start.shift(-1).fillna(found.segments.t_end) == found.segments.t_end).all()
    assert by_id.length_m.sum().to_numpy() == pytest.approx(tracks.length_m.to_numpy())
    assert found.segments.is_valid.all()
    assert found.tracks.is_valid.all()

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


def test_threads_and_batches_change_nothing(monkeypatch):
    source = walks(12)
    whole = sg.patterns(source, id_field="id", threads=1, fixes=True)
    monkeypatch.setattr("sthelix_geo.movement.reading_tracks._FIXES_AT_ONCE", 700)
    for name, layer in sg.patterns(source, id_field="id", threads=2, fixes=True).layers.items():
        pd.testing.assert_frame_equal(layer, whole.layers[name])


def test_no_fixes_give_empty_layers_with_the_same_fields():
    full = sg.patterns(walks(2)[:500], id_field="id", fixes=True, join_gap=2)
    empty = sg.patterns(walks(2)[:0], id_field="id", fixes=True, join_gap=2)
    for name, layer in empty.layers.items():
        types = layer.dtypes.drop(["id", "next_id", "chain"], errors="ignore").to_dict()
        assert layer.empty
        assert types.items() <= full.layers[name].dtypes.to_dict().items()
        assert list(layer) == list(full.layers[name])
        assert max(map(len, layer)) <= 10
    assert "no fixes" in empty.summary()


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


def test_layers_and_fields_follow_their_declaration():
    found = sg.patterns(walks(2), id_field="id", fixes=True, join_gap=2)
    assert list(found.layers) == PATTERNS.layer_names
    for layer in PATTERNS.layers:
        assert list(found.layers[layer.name]) == [*layer.field_names, "geometry"]


def test_layers_and_fields_that_were_not_asked_for_are_absent():
    found = sg.patterns(walks(2), id_field="id")
    assert list(found.layers) == ["tracks", "segments", "circles"]
    assert "chain" not in found.tracks
