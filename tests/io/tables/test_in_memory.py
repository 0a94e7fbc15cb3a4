"""Tables that only Python can give."""

import pandas as pd
import pytest

import sthelix_geo as sg
from tests.support.input_files import fire, write_vector
from tests.support.scenes import assert_same, track


def test_dataframes_are_read_alike_and_left_as_they_were():
    frame = fire()
    wanted = sg.build(fire())
    for source in (frame.set_index("time"), frame.rename_geometry("shape"), frame.set_axis([7] * 4)):
        before = source.copy()
        assert_same(wanted, sg.build(source))
        pd.testing.assert_frame_equal(source, before)


def test_a_fiona_collection_is_read_while_it_is_open(tmp_path):
    fiona = pytest.importorskip("fiona")
    with fiona.open(write_vector(tmp_path / "fire.gpkg", fire())) as collection:
        assert_same(sg.build(fire()), sg.build(collection))
    with pytest.raises(sg.InputError, match="closed"):
        sg.build(collection)


@pytest.mark.parametrize("dtype", ["category", "string", "Int64", "float64", "uint8"])
def test_ids_of_any_type(dtype):
    keys = pd.Series([1, 1, 2, 2]).astype(dtype)
    fixes = track([0, 1, 2, 3], [0, 0, 0, 0], key=keys)
    helixes = sg.build(fixes, id_field="key", input_crs="local")
    assert helixes.spines.id.astype(str).tolist() == ["1", "2"]
