"""A scene in its file: time zones, edits, and format 1."""

import json
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.schema.movement import SCENE
from sthelix_geo.synthetic import walks
from tests.support.frozen import FILES


def east(count, seed=0):
    """Walks that begin shortly after noon, UTC."""
    return walks(count, plan=[("straight", 10)], heading=90, seed=seed)


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def stored_meta(path):
    return {key: json.loads(value) for key, value in execute(path, "SELECT key, value FROM sthelix_meta")}


@pytest.mark.parametrize(("timezone", "hour"), [("UTC+2", 14), ("-3", 9), ("Z", 12), ("Asia/Tokyo", 21), (None, 12)])
def test_hours_are_those_of_the_zone_also_after_storing(timezone, hour, tmp_path):
    learned = sg.Scene.learn(east(6), id_field="id", timezone=timezone)
    learned.to_file(tmp_path / "scene.gpkg")
    stored = sg.Scene.read_file(tmp_path / "scene.gpkg")
    grown = stored.add(east(2, seed=1), id_field="id")
    assert stored.timezone == timezone
    for scene in (learned, stored, grown):
        assert set(scene.samples.hour.astype(int)) == set(scene.places.hour.astype(int)) == {hour}
    assert len(stored.score(east(1), id_field="id").tracks) == 1


@pytest.mark.parametrize("timezone", ["Mars/Olympus", "UTC+99", 2])
def test_a_bad_zone_is_refused(timezone):
    with pytest.raises(sg.OptionError, match="`timezone`"):
        sg.Scene.learn(east(6), id_field="id", timezone=timezone)


@pytest.mark.parametrize(("timezone", "hour"), [("dateutil/Asia/Tokyo", 21), ("+23:00", 11), ("+02:00:00", 14)])
def test_a_stored_zone_may_have_any_name_that_pandas_takes(timezone, hour, tmp_path):
    path = tmp_path / "scene.gpkg"
    sg.Scene.learn(east(1)[:0], id_field="id").to_file(path)
    execute(path, "UPDATE sthelix_meta SET value = ? WHERE key = 'timezone'", json.dumps(timezone))
    scene = sg.Scene.read_file(path).add(east(2), id_field="id")
    assert set(scene.samples.hour.astype(int)) == {hour}


def test_a_scene_of_format_1_is_stored_again_whole(tmp_path):
    original = FILES / "v1" / "scene.gpkg"
    copy = tmp_path / "scene.gpkg"
    sg.Scene.read_file(original).to_file(copy)
    for name in SCENE.layer_names:
        before = gpd.read_file(original, layer=name)
        after = gpd.read_file(copy, layer=name)
        assert list(after) == list(before)
        pd.testing.assert_frame_equal(
            pd.DataFrame(after.drop(columns="geometry", errors="ignore")),
            pd.DataFrame(before.drop(columns="geometry", errors="ignore")),
        )
        if "geometry" in before:
            np.testing.assert_allclose(after.get_coordinates(), before.get_coordinates(), rtol=0, atol=1e-6)
    for key in ("scale", "timezone", "note"):
        assert stored_meta(copy)[key] == stored_meta(original)[key]


def test_a_field_that_a_user_added_is_kept(tmp_path):
    path = tmp_path / "scene.gpkg"
    sg.Scene.learn(east(6), id_field="id").to_file(path)
    execute(path, "ALTER TABLE places ADD COLUMN door TEXT DEFAULT 'west'")
    sg.Scene.read_file(path).label("fast", "relevant").to_file(path, overwrite=True)
    assert set(gpd.read_file(path, layer="places").door) == {"west"}
