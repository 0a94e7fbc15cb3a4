"""What a release has stored opens, whole, and its feeds carry on."""

import base64
import io
import shutil
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo.io.results import versions
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.schema import Field, Layer
from sthelix_geo.schema.helixes import HELIXES, SPINES
from tests.support import frozen
from tests.support.scenes import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
V1 = frozen.FILES / "v1"
GEOPACKAGES = ["raster-feed", "outline-feed", "named-feed", "points", "compact", "strands"]
FEEDS = {
    "raster-feed": (frozen.radar, frozen.RASTER_OPTIONS),
    "outline-feed": (frozen.fires, frozen.OUTLINE_OPTIONS),
    "named-feed": (frozen.fires, frozen.NAMED_OPTIONS),
}


def assert_holds(opened, stored):
    """Every value that GDAL finds in a layer is in the opened one. A GeoPackage keeps times to the millisecond."""
    assert len(opened) == len(stored)
    for name in stored:
        if name == "geometry":
            assert shapely.equals_identical(opened.geometry.to_numpy(), stored.geometry.to_numpy()).all()
        elif stored[name].dtype.kind == "M":
            assert opened[name].dt.floor("ms").tolist() == stored[name].tolist()
        else:
            known = stored[name].notna()
            assert opened[name].notna().tolist() == known.tolist()
            assert opened[name][known].tolist() == stored[name][known].tolist()


def layer_names(path):
    return set(gpd.list_layers(path)["name"]) - {"sthelix_meta", "layer_styles"}


def test_every_released_version_is_frozen():
    kept = {folder.name for folder in frozen.FILES.iterdir()}
    assert kept == {f"v{version + 1}" for version in range(versions.format_version())}


@pytest.mark.parametrize("name", GEOPACKAGES)
def test_helixes_open_whole(name):
    path = V1 / f"{name}.gpkg"
    helixes = sx.read_file(path)
    assert len(helixes) and layer_names(path) <= helixes.layers.keys()
    for layer in layer_names(path):
        assert_holds(helixes.layers[layer], pyogrio.read_dataframe(path, layer=layer))
    assert helixes.is_compact == (name == "compact")
    assert helixes.summary().startswith(f"{len(helixes)} object")


@pytest.mark.parametrize("name", ["shapefile/fires.shp", "geoparquet/fires.parquet"])
def test_a_set_of_files_opens_as_the_geopackage_that_it_was_written_beside(name):
    assert_same(sx.read_file(V1 / "named-feed.gpkg"), sx.read_file(V1 / name), rtol=1e-9)


def test_a_scene_opens_whole():
    path = V1 / "scene.gpkg"
    scene = sx.Scene.read_file(path)
    for layer in layer_names(path):
        assert_holds(getattr(scene, layer), pyogrio.read_dataframe(path, layer=layer))


@pytest.mark.parametrize("name", FEEDS)
def test_a_feed_takes_an_append(name, tmp_path):
    make_input, options = FEEDS[name]
    path = shutil.copy(V1 / f"{name}.gpkg", tmp_path)
    before = len(sx.read_file(path).outlines)
    sx.build(make_input(), output=path, append=True)
    after = sx.read_file(path)
    assert len(after.outlines) > before
    assert_same(sx.build(make_input(), **options), after, rtol=1e-6)


@pytest.mark.parametrize("name", FEEDS)
def test_a_record_is_written_under_the_keys_of_the_newest_frozen_version(name):
    def keys(record):
        arrays = np.load(io.BytesIO(base64.b64decode(record["arrays"])))
        return set(record), {key: values.dtype for key, values in arrays.items()}

    make_input, options = FEEDS[name]
    newest = sx.read_file(frozen.FILES / f"v{versions.format_version()}" / f"{name}.gpkg")
    assert keys(sx.build(make_input(), **options).record) == keys(newest.record)


def test_a_newer_layer_opens_empty_and_a_newer_field_null():
    swaths = Layer("swaths", "MultiPolygon", "object", (Field("id", "id", ""), Field("area_m2", "real", "")))
    spines = replace(SPINES, fields=(*SPINES.fields, Field("family", "integer", "")))
    layers, _ = read_layers(V1 / "named-feed.gpkg", replace(HELIXES, layers=(spines, swaths)))
    assert list(layers["swaths"]) == ["id", "area_m2", "geometry"] and layers["swaths"].empty
    assert layers["swaths"].crs == layers["spines"].crs and layers["swaths"].id.dtype == layers["spines"].id.dtype
    assert layers["spines"].family.isna().tolist() == [True, True]


def test_migrations_run_in_order_from_the_version_of_the_file(monkeypatch, tmp_path):
    def to_version_2(stored):
        spines = stored.layers["spines"]
        return replace(stored, layers=stored.layers | {"spines": spines.assign(n_obs=spines.n_obs + 1)})

    def to_version_3(stored):
        spines = stored.layers["spines"]
        return replace(stored, layers=stored.layers | {"spines": spines.assign(n_obs=spines.n_obs * 10)})

    assert sx.read_file(V1 / "named-feed.gpkg").spines.n_obs.tolist() == [2, 6]
    monkeypatch.setattr(versions, "MIGRATIONS", [to_version_2])
    sx.read_file(V1 / "named-feed.gpkg").to_file(tmp_path / "v2.gpkg")
    monkeypatch.setattr(versions, "MIGRATIONS", [to_version_2, to_version_3])
    for path in (V1 / "named-feed.gpkg", tmp_path / "v2.gpkg"):
        pd.testing.assert_series_equal(sx.read_file(path).spines.n_obs, pd.Series([30, 70], name="n_obs"))
