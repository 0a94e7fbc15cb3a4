"""Which files a source names."""

import numpy as np
import pytest

import sthelix_geo as sg
from sthelix_geo.io.sources import expand
from tests.support.input_files import fire, write_text, write_vector


@pytest.mark.parametrize("source", [None, 7, [], "", np.zeros((3, 3)), "x" * 5000, "a\0b", "~nobody-at-all/x.csv"])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(sg.InputError):
        sg.build(source)


@pytest.mark.parametrize("ending", ["gpkg", "shp", "parquet"])
def test_an_earlier_result_in_the_folder_is_not_input(ending, tmp_path):
    if ending == "parquet":
        pytest.importorskip("pyarrow")
    outlines = write_vector(tmp_path / "fire.geojson", fire())
    sg.build(tmp_path, output=tmp_path / f"out.{ending}")
    assert expand(tmp_path) == [outlines]


def test_a_folder_gives_its_commonest_family_of_formats(tmp_path):
    for name in ("b10.tif", "b2.asc", "c.nc", ".hidden.nc", "notes.md"):
        write_text(tmp_path / name, "")
    with pytest.warns(sg.SthelixWarning, match=r"left out: c\.nc\."):
        assert [file.name for file in expand(tmp_path)] == ["b2.asc", "b10.tif"]


def test_a_geodatabase_is_one_input_though_it_is_a_folder(tmp_path):
    geodatabase = tmp_path / "fires.gdb"
    geodatabase.mkdir()
    assert expand(geodatabase) == [geodatabase]
