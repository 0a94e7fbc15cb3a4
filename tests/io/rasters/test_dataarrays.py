"""Frames from xarray."""

import numpy as np
import pytest
import xarray as xr

import sthelix_geo as sg
from tests.support.input_files import cell, lonlat_array, write_netcdf
from tests.support.scenes import assert_same


@pytest.mark.parametrize("how", [{}, {"decode_cf": False}, {"mask_and_scale": False}, {"decode_coords": "all"}])
def test_xarray_gives_what_the_file_gives(how, tmp_path):
    values = cell() * 0.6
    values[..., 41:] = np.nan
    packing = {"dtype": "i2", "scale_factor": 0.1, "add_offset": 7.0, "_FillValue": 32000}
    path = write_netcdf(tmp_path / "rain.nc", lonlat_array(values), encoding={"rain": packing})
    from_file = sg.build(path, threshold=30)
    with xr.open_dataset(path, **how) as dataset:
        for source in (dataset, dataset.rain):
            assert_same(from_file, sg.build(source, threshold=30), rtol=1e-9)


def test_a_boolean_array_on_a_model_calendar():
    days = xr.date_range("2024-02-27", periods=4, calendar="360_day", use_cftime=True)
    is_rain = (lonlat_array() > 30).assign_coords(time=days)
    with pytest.warns(sg.SthelixWarning, match="360_day"):
        helixes = sg.build(is_rain, threshold=1)
    assert helixes.outlines.t_s.tolist() == [0, 86400, 172800, 259200]


def test_time_field_may_name_one_time_on_an_axis_that_the_data_lack(tmp_path):
    frames = lonlat_array()
    dataset = xr.Dataset({"rain": frames[0].drop_vars("time"), "observed": ("record", frames.time.values[:1])})
    dataset.to_netcdf(tmp_path / "rain.nc")
    assert_same(sg.build(frames[:1], threshold=30), sg.build(tmp_path, threshold=30, time_field="observed"))
