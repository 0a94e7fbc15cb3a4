"""The layer of outlines at any time, its refusals and its command."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import sthelix_geo
from sthelix_geo import InputError, LimitError, OptionError, SthelixWarning, synthetic
from sthelix_geo.commands.cli import main
from sthelix_geo.schema.reconstruct import OUTLINES_AT
from tests.support.uses_trials import START, disc, seen, shapes


def test_observed_times_give_the_observed_outlines():
    helixes = sthelix_geo.build(synthetic.scene(5), id_field="name")
    found = helixes.outlines_at(every="2h")
    assert set(found["basis"]) == {"observed"}
    assert shapely.equals_exact(shapes(found), shapes(helixes.outlines)).all()
    shared = ["id", "time", "t_s", "t_next", "area_m2"]
    pd.testing.assert_frame_equal(found[shared], helixes.outlines[shared])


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
    source = tmp_path / name.replace("out", "in")
    out = tmp_path / name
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


@pytest.mark.parametrize("times", [{"every": "1h"}, {"ahead": "1h"}])
def test_a_zone_is_refused_where_there_is_no_time_to_read_in_it(times):
    with pytest.raises(OptionError, match="`timezone` cannot apply"):
        seen([disc(0, 0, 9)] * 2).outlines_at(timezone="Europe/Helsinki", **times)


def test_a_zone_is_accepted_beside_a_time_that_states_its_own():
    found = seen([disc(0, 0, 9)] * 2).outlines_at(START, timezone="Europe/Helsinki")
    assert found["t_s"].tolist() == [0]


def test_the_layer_has_its_declared_fields():
    found = seen([disc(0, 0, 9)] * 2).outlines_at(every="30min", ahead="30min")
    assert list(found) == [*OUTLINES_AT.field_names, "geometry"]
