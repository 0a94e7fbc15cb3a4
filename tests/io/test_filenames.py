"""Files at an address, served from a folder of the test's own."""

import http.server
import multiprocessing
import re
from http import HTTPStatus

import pytest

import sthelix_geo as sg
from tests.support.input_files import fire, tiffs, write_vector
from tests.support.scenes import assert_same


def serve(folder, ports):
    """Serve a folder, with the requests for ranges that GDAL makes. The port is put into the queue ``ports``."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.partition("?")[0].lstrip("/")
            if not file.is_file():
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            data = file.read_bytes()
            asked = re.match(r"bytes=(?P<first>\d+)-(?P<last>\d+)", self.headers["Range"] or "")
            first = int(asked["first"]) if asked else 0
            end = min(int(asked["last"]) + 1, len(data)) if asked else len(data)
            self.send_response(HTTPStatus.PARTIAL_CONTENT if asked else HTTPStatus.OK)
            self.send_header("Accept-Ranges", "bytes")
            self.send_header("Content-Range", f"bytes {first}-{end - 1}/{len(data)}")
            self.send_header("Content-Length", str(end - first))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(data[first:end])

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


@pytest.fixture
def address(tmp_path, monkeypatch):
    """The server has a process of its own, since GDAL may hold Python's lock while it waits for the answer."""
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("the server forks")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context = multiprocessing.get_context("fork")
    ports = context.SimpleQueue()
    server = context.Process(target=serve, args=(tmp_path, ports))
    server.start()
    yield f"http://127.0.0.1:{ports.get()}"
    server.kill()
    server.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_files_at_an_address(address, tmp_path):
    files = sorted(tiffs(tmp_path, driver="COG").iterdir())
    from_disk = sg.build(files, threshold=30)
    for query in ("", "?signature=2020-01-01.x"):
        addresses = [f"{address}/{file.name}{query}" for file in files]
        assert_same(from_disk, sg.build(addresses, threshold=30))
    assert sg.describe(f"{address}/{files[0].name}").value_range == (0, 50)

    outlines = write_vector(tmp_path / "fire.geojson", fire())
    assert_same(sg.build(outlines), sg.build(f"{address}/fire.geojson"))

    with pytest.raises(sg.InputError, match=r"gone\.tif"):
        sg.build(f"{address}/gone.tif", threshold=30)
    with pytest.raises(sg.InputError, match="Download"):
        sg.build(f"{address}/rain.nc", threshold=30)
