"""What is written can be read back, by us and by others."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo import synthetic
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.io.results.stored import layer_path, read_meta
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.schema import Field, Layer
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.helixes import HELIXES
from tests.support.input_files import fire, tiffs
from tests.support.scenes import assert_same, hours, track

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")


FORMATS = pytest.mark.parametrize("suffix", [".gpkg", ".shp"])


def with_attributes():
    columns = {"a_very_long_name_1": "é" * 200, "a_very_long_name_2": " =A1 ", "big": 2**62 + 1, "flag": True}
    columns |= {"tiny": 1.234567e-8, "huge": 1.234567e30, "found": pd.Timestamp("1936-07-01 12:00", tz="UTC")}
    return sg.build(fire(times=hours(4) + pd.Timedelta("1250us"), **columns), time_field="time")


RESULTS = {
    "outlines": lambda folder: sg.build(synthetic.scene(6), id_field="name"),
    "frames": lambda folder: sg.build(tiffs(folder / "radar"), threshold=30, crs="EPSG:4326"),
    "points": lambda folder: sg.build(track([0, 5, 5], [0, 0, 9]), input_crs="local"),
    "attributes": lambda folder: with_attributes(),
    "nothing": lambda folder: sg.build(fire()[:0]),
}


@FORMATS
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_comes_back_as_it_was(name, suffix, tmp_path):
    helixes = RESULTS[name](tmp_path)
    helixes.to_file(tmp_path / f"Zoë's result{suffix}")
    back = sg.read_file(tmp_path / f"Zoë's result{suffix}")
    assert_same(helixes, back, rtol=1e-12 if suffix == ".shp" else 0)
    assert back.crs == helixes.crs and back.meta == helixes.meta
    if name == "attributes":
        np.testing.assert_allclose(back.spines[["tiny", "huge"]], helixes.spines[["tiny", "huge"]], rtol=1e-12)


@FORMATS
@pytest.mark.parametrize("name", RESULTS)
def test_fiona_reads_every_layer(name, suffix, tmp_path):
    fiona, helixes = pytest.importorskip("fiona"), RESULTS[name](tmp_path)
    helixes.to_file(tmp_path / f"out{suffix}")
    for layer, table in helixes.layers.items():
        where = (tmp_path / "out.gpkg", layer) if suffix == ".gpkg" else (tmp_path / f"out_{layer}.shp", None)
        with fiona.open(where[0], layer=where[1]) as collection:
            features = list(collection)
            assert collection.crs_wkt and len(collection.schema["properties"]) == table.shape[1] - 1
        assert [feature.properties["id"] for feature in features] == table.id.tolist()
        shapes = [shapely.geometry.shape(feature.geometry) for feature in features]
        assert shapely.equals(shapes, table.geometry.to_numpy()).all()
        assert shapely.has_z(shapes).tolist() == table.has_z.tolist()
        if "heading" in table:
            assert [feature.properties["heading"] is None for feature in features] == table.heading.isna().tolist()


def test_a_geopackage_keeps_to_the_standard_after_being_replaced(old, new, tmp_path):
    old.to_file(path := tmp_path / "out.gpkg")
    new.to_file(path, overwrite=True)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA application_id").fetchone() == (int.from_bytes(b"GPKG", "big"),)
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        listed = "SELECT table_name FROM gpkg_contents UNION SELECT table_name FROM gpkg_extensions"
        assert not database.execute(f"{listed} EXCEPT SELECT name FROM sqlite_master").fetchall()
        assert database.execute("SELECT min(time) FROM nodes").fetchone() == ("2024-06-01T00:00:00.000Z",)
        assert database.execute("SELECT count(*) FROM rtree_outlines_geom").fetchone() == (4,)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".parquet"])
@pytest.mark.parametrize("rows", [0, 2])
def test_a_new_layer_needs_only_its_declaration(old, rows, suffix, tmp_path):
    declared = Layer("swept_ground", "MultiPolygon", "object", (Field("id", "id", "The object"),))
    kind = replace(HELIXES, layers=(*HELIXES.layers, declared))
    layer = make_layer(declared, {"id": np.arange(rows)}, old.outlines.geometry.to_numpy()[:rows], old.crs)
    path = tmp_path / f"out{suffix}"
    write_layers(path, old.layers | {declared.name: layer}, kind=kind, meta=old.meta)

    assert read_meta(path)["layers"][declared.name]["geometry"] == "MultiPolygon"
    layers, _ = read_layers(layer_path(path, declared.name), kind)
    assert layers[declared.name]["id"].tolist() == list(range(rows))
    assert shapely.equals(layers[declared.name].geometry.to_numpy(), layer.geometry.to_numpy()).all()


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        (["POINT Z (0 0 1)"], "Point Z"),
        (["POINT (0 0)", "MULTIPOINT (1 1, 2 2)"], "MultiPoint"),
        (["POINT (0 0)", "LINESTRING (1 1, 2 2)"], "Unknown"),
    ],
)
def test_an_undeclared_layer_takes_the_type_of_its_rows(old, shapes, expected, tmp_path):
    mine = gpd.GeoDataFrame({"note": shapes}, geometry=shapely.from_wkt(shapes), crs=old.crs)
    write_layers(tmp_path / "out.gpkg", old.layers | {"mine": mine}, kind=HELIXES, meta=old.meta)
    assert read_meta(tmp_path / "out.gpkg")["layers"]["mine"]["geometry"] == expected
