"""Sources that only Python can give, and rasters at an address."""

import http.server
import multiprocessing
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sthelix_geo as sg
from tests.support.input_files import cell, fire, lonlat_array, tiffs, write_netcdf, write_vector
from tests.support.scenes import assert_same, track


def serve(folder, ports):
    class Ranges(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.partition("?")[0].lstrip("/")
            if not file.is_file():
                return self.send_error(404)
            data, asked = file.read_bytes(), re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
            first, end = (int(asked[1]), min(int(asked[2]) + 1, len(data))) if asked else (0, len(data))
            self.send_response(206 if asked else 200)
            self.send_header("Accept-Ranges", "bytes")
            self.send_header("Content-Range", f"bytes {first}-{end - 1}/{len(data)}")
            self.send_header("Content-Length", str(end - first))
            self.end_headers()
            self.wfile.write(data[first:end] if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Ranges)
    ports.put(server.server_port)
    server.serve_forever()


@pytest.fixture
def address(tmp_path, monkeypatch):
    """A process of its own, since GDAL may hold Python's lock while it waits for the answer."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("the server forks")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context = multiprocessing.get_context("fork")
    server = context.Process(target=serve, args=(tmp_path, ports := context.SimpleQueue()))
    server.start()
    yield f"http://127.0.0.1:{ports.get()}"
    server.kill()
    server.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_files_at_an_address(address, tmp_path):
    files = sorted(tiffs(tmp_path, driver="COG").iterdir())
    for query in ("", "?signature=2020-01-01.x"):
        assert_same(
            sg.build(files, threshold=30), sg.build([f"{address}/{f.name}{query}" for f in files], threshold=30)
        )
    assert sg.describe(f"{address}/{files[0].name}").value_range == (0, 50)
    assert_same(sg.build(write_vector(tmp_path / "fire.geojson", fire())), sg.build(f"{address}/fire.geojson"))
    with pytest.raises(sg.InputError, match=r"gone\.tif"):
        sg.build(f"{address}/gone.tif", threshold=30)
    with pytest.raises(sg.InputError, match="Download"):
        sg.build(f"{address}/rain.nc", threshold=30)


@pytest.mark.parametrize("how", [{}, {"decode_cf": False}, {"mask_and_scale": False}, {"decode_coords": "all"}])
def test_xarray_gives_what_the_file_gives(how, tmp_path):
    data = lonlat_array(np.where(np.indices(cell().shape)[2] > 40, np.nan, cell() * 0.6))
    packing = {"dtype": "i2", "scale_factor": 0.1, "add_offset": 7.0, "_FillValue": 32000}
    path = write_netcdf(tmp_path / "rain.nc", data, encoding={"rain": packing})
    with xr.open_dataset(path, **how) as opened:
        for source in (opened, opened.rain):
            assert_same(sg.build(path, threshold=30), sg.build(source, threshold=30), rtol=1e-9)


def test_a_boolean_array_on_a_model_calendar():
    days = xr.date_range("2024-02-27", periods=4, calendar="360_day", use_cftime=True)
    with pytest.warns(sg.SthelixWarning, match="360_day"):
        helixes = sg.build((lonlat_array() > 30).assign_coords(time=days), threshold=1)
    assert helixes.outlines.t_s.tolist() == [0, 86400, 172800, 259200]


def test_tables_in_memory_are_read_alike_and_left_as_they_were(tmp_path):
    frame, wanted = fire(), sg.build(fire())
    for source in (frame.set_index("time"), frame.rename_geometry("shape"), frame.set_axis([7] * 4)):
        before = source.copy()
        assert_same(wanted, sg.build(source))
        pd.testing.assert_frame_equal(source, before)
    with pytest.importorskip("fiona").open(write_vector(tmp_path / "fire.gpkg", frame)) as collection:
        assert_same(wanted, sg.build(collection))
    with pytest.raises(sg.InputError, match="closed"):
        sg.build(collection)


@pytest.mark.parametrize("dtype", ["category", "string", "Int64", "float64", "uint8"])
def test_ids_of_any_type(dtype):
    fixes = track([0, 1, 2, 3], [0, 0, 0, 0], key=pd.Series([1, 1, 2, 2]).astype(dtype))
    assert sg.build(fixes, id_field="key", input_crs="local").spines.id.astype(str).tolist() == ["1", "2"]


@pytest.mark.parametrize("source", [None, 7, [], "", np.zeros((3, 3)), "x" * 5000, "a\0b", "~nobody-at-all/x.csv"])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(sg.InputError):
        sg.build(source)
