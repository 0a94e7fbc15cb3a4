"""A format is one entry, which says what it can open and which options it takes."""

import sys
import types
import zipfile
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sthelix_geo as sg
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io import formats
from sthelix_geo.io.formats import Content, InputFormat, format_of
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.rasters.pixels import Frame, Pixels
from sthelix_geo.io.sources import expand
from sthelix_geo.io.tables.featureset import Features
from sthelix_geo.io.tables.table import read_table
from sthelix_geo.options.helixes import ReadOptions
from tests.support.input_cases.outlines import kml
from tests.support.input_cases.tables import CLEAN
from tests.support.input_files import (
    PLACE,
    TIMES,
    UTM,
    cell,
    fire,
    lonlat_array,
    lonlat_tiffs,
    tiffs,
    write_netcdf,
    write_text,
    write_vector,
)
from tests.support.scenes import assert_same

MAGIC = b"FIXES\n"


def read_npy(path, options, grids, alone):
    """A reader of frames: a bare array, which always lies at the same place."""
    values = np.load(path)
    if values.shape not in grids:
        grids[values.shape] = Grid.regular(Ground(UTM), values.shape, tuple(PLACE)[:6])
    return [Frame(path.name, grids[values.shape], partial(Pixels, values))]


def read_fixes(path, options):
    """A reader of tables: CSV under a first line that names the format."""
    return Features(pd.read_csv(path, skiprows=1))


def begins_with_magic(path):
    return path.is_file() and path.read_bytes().startswith(MAGIC)


@pytest.fixture
def add_format(monkeypatch):
    """Puts an entry before the others. Its reader may be one of those above, in the module new_readers."""
    module = types.ModuleType("new_readers")
    module.read_npy = read_npy
    module.read_fixes = read_fixes
    monkeypatch.setitem(sys.modules, module.__name__, module)

    def add(**details):
        monkeypatch.setattr(formats, "FORMATS", [InputFormat(**details), *formats.FORMATS])

    return add


def test_one_entry_adds_a_format_of_frames(add_format, tmp_path):
    for values, time in zip(cell(), TIMES, strict=True):
        np.save(tmp_path / f"rain_{time:%Y%m%d_%H%M}.npy", values)
    with pytest.raises(sg.InputError, match="holds no rasters"):
        sg.build(tmp_path, threshold=30)

    add_format(name="a numpy file", holds=Content.FRAMES, reader="new_readers:read_npy", endings=(".npy",))
    assert sg.describe(tmp_path).kind == "frames"
    from_numpy = sg.build(tmp_path, threshold=30)
    assert_same(sg.build(tiffs(tmp_path / "tiffs"), threshold=30), from_numpy)
    with pytest.raises(sg.OptionError, match="`band` cannot apply to a numpy file"):
        sg.build(tmp_path, threshold=30, band=1)


def test_an_entry_may_decide_by_the_first_bytes(add_format, tmp_path):
    add_format(
        name="a file of fixes", holds=Content.TABLE, reader="new_readers:read_fixes", recognises=begins_with_magic
    )
    own = write_text(tmp_path / "own.csv", MAGIC.decode() + CLEAN)
    plain = write_text(tmp_path / "plain.csv", CLEAN)
    assert format_of(own, Content.TABLE).name == "a file of fixes"
    assert format_of(plain, Content.TABLE).name == "a text table"
    assert_same(sg.build(plain), sg.build(own))


def test_an_entry_may_open_a_folder(add_format, tmp_path):
    add_format(
        name="a store",
        holds=Content.FRAMES,
        reader="new_readers:read_npy",
        is_folder=True,
        recognises=lambda path: (path / "store.json").exists(),
    )
    write_text(tmp_path / "store.json", "{}")
    assert expand(tmp_path) == [tmp_path]


@pytest.mark.parametrize("entry", formats.FORMATS, ids=lambda entry: entry.name)
def test_each_entry_names_a_real_reader_and_real_options(entry):
    module, _, function = entry.reader.partition(":")
    assert callable(getattr(import_module(module), function))
    assert set(entry.options) <= {option.name for option in ReadOptions.declared()}


def zipped_geopackage(folder):
    with zipfile.ZipFile(folder / "fire.zip", "w") as archive:
        archive.write(write_vector(folder / "fire.gpkg", fire()), "fire.gpkg")
    return folder / "fire.zip"


def tiff_without_ending(folder):
    first = min(tiffs(folder).iterdir())
    return first.rename(first.with_suffix(""))


TABLES = {
    "CSV": lambda folder: write_text(folder / "track.csv", CLEAN),
    "KML": lambda folder: write_text(folder / "track.kml", kml([])),
    "Parquet": lambda folder: write_text(folder / "track.parquet", "refused before it is opened"),
    "GeoPackage": lambda folder: write_vector(folder / "fire.gpkg", fire()),
    "GeoJSON": lambda folder: write_vector(folder / "fire.geojson", fire()),
    "zipped GeoPackage": zipped_geopackage,
    "DataFrame": lambda folder: fire(),
}
FRAMES = {
    "GeoTIFF": tiffs,
    "GeoTIFF without an ending": tiff_without_ending,
    "NetCDF": lambda folder: write_netcdf(folder / "rain.nc", lonlat_array()),
    "DataArray": lambda folder: lonlat_array(),
}


@pytest.mark.parametrize(
    ("source", "name", "value"),
    [
        ("CSV", "layer", "track"),
        ("CSV", "engine", "fiona"),
        ("KML", "engine", "fiona"),
        ("KML", "encoding", "cp1252"),
        ("Parquet", "layer", "track"),
        ("GeoPackage", "encoding", "cp1252"),
        ("GeoJSON", "encoding", "cp1252"),
        ("zipped GeoPackage", "encoding", "cp1252"),
        ("DataFrame", "layer", "fire"),
        ("DataFrame", "engine", "fiona"),
        ("GeoTIFF", "level", "850"),
        ("GeoTIFF", "time_field", "time"),
        ("GeoTIFF", "time_unit", "h"),
        ("GeoTIFF", "start", "2024-06-01"),
        ("GeoTIFF without an ending", "level", "850"),
        ("NetCDF", "band", 1),
        ("DataArray", "band", 1),
        ("DataArray", "variable", "snow"),
    ],
)
def test_an_option_that_the_format_does_not_take_is_refused(source, name, value, tmp_path):
    read = read_table if source in TABLES else open_frames
    make = (TABLES | FRAMES)[source]
    with pytest.raises(sg.OptionError, match=f"`{name}` cannot apply to"):
        read(make(tmp_path), ReadOptions.parse({name: value}))


def test_a_default_value_is_not_refused(tmp_path):
    table = read_table(TABLES["CSV"](tmp_path), ReadOptions.parse({"engine": "pyogrio"}))
    assert len(table.fields) == 4


def test_an_option_is_taken_if_one_format_of_the_input_takes_it(tmp_path):
    first_tiff = min(lonlat_tiffs(tmp_path / "tiffs").iterdir())
    later_frames = write_netcdf(tmp_path / "rain.nc", lonlat_array()[1:].drop_vars("time"))
    options = ReadOptions.parse({"band": 1, "start": "2024-06-01", "step": "5min"})
    with pytest.warns(sg.SthelixWarning, match="holds rain"):
        assert len(open_frames([first_tiff, later_frames], options)) == 4


def test_variable_chooses_a_band_by_its_description(tmp_path):
    tiffs(tmp_path, np.stack([0 * cell(), cell()], axis=1), set={"descriptions": ["snow", "rain"]})
    frames = open_frames(tmp_path, ReadOptions.parse({"variable": "rain"}))
    assert frames[0].read().raw.max() == 50
    with pytest.raises(sg.InputError, match="no band described as `variable` hail"):
        open_frames(tmp_path, ReadOptions.parse({"variable": "hail"}))
    with pytest.raises(sg.OptionError, match="`variable` cannot apply to a `band`"):
        open_frames(tmp_path, ReadOptions.parse({"variable": "rain", "band": 1}))


def test_band_chooses_along_an_axis_of_bands():
    bands = xr.concat([0 * lonlat_array(), lonlat_array()], "band")
    frames = open_frames(bands, ReadOptions.parse({"band": 2}))
    assert frames[0].read().raw.max() == 50
    with pytest.raises(sg.InputError, match="no `band` 3: it has 2"):
        open_frames(bands, ReadOptions.parse({"band": 3}))


def test_encoding_is_not_suggested_where_it_would_be_refused(tmp_path):
    text = write_vector(tmp_path / "fire.geojson", fire(name="Zoë")).read_text("utf-8")
    with pytest.raises(sg.InputError, match="not UTF-8") as refusal:
        sg.build(write_text(tmp_path / "fire.geojson", text, "cp1252"))
    assert "`encoding`" not in str(refusal.value)
