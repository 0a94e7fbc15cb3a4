"""Which result a file belongs to."""

import pandas as pd
import pytest

from sthelix_geo.io.results.names import files_of_result, find_result, result_named
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.schema import Layer, ResultKind
from tests.support.input_files import fire

KIND = ResultKind(
    "trial", "A trial", (Layer("usual", "Polygon", "cell", ()), Layer("usual_by_hour", None, "cell and hour", ()))
)
SETS = pytest.mark.parametrize("ending", [".shp", ".parquet"])


def write_result(path):
    write_layers(path, {"usual": fire(2), "usual_by_hour": pd.DataFrame({"hour": [1]})}, kind=KIND)
    return path


@pytest.mark.parametrize("ending", [".gpkg", ".shp", ".parquet"])
@pytest.mark.parametrize("stem", ["out", "my_out", "_out", "out.v2"])
def test_every_file_of_a_result_leads_to_it(stem, ending, tmp_path):
    name = write_result(tmp_path / f"{stem}{ending}")
    files = set(tmp_path.iterdir())
    assert {find_result(file) for file in files} == {name}
    for path in (name, *files):
        assert result_named(path) == name
        assert set(files_of_result(path)) == {path, *files}


@SETS
def test_a_users_file_that_looks_like_a_part_is_none(ending, tmp_path):
    name = write_result(tmp_path / f"out{ending}")
    for stem in ("out", "out_mine", "out_usual_by", "other_usual"):
        file = tmp_path / f"{stem}{ending}"
        file.touch()
        assert find_result(file) is None
    assert result_named(name) == name


@pytest.mark.parametrize("name", ["mine.gpkg", "mine.json", "mine.parquet.json", "mine_1.tif", "_", "._a.shp"])
def test_other_files_belong_to_no_result(name, tmp_path):
    file = tmp_path / name
    file.write_text('{"type": "FeatureCollection"}')
    assert find_result(file) is None
    assert files_of_result(file) == (file,)
