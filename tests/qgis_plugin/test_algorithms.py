"""The built ZIP, installed into a clean profile of a real QGIS desktop. Nothing of QGIS is mocked.

This is one file so that one desktop and one Set up serve all of it.
"""

import json
import os
import shutil
import socketserver
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import shapely

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.plugin_zip import write_plugin
from sthelix_geo.synthetic.clips import drifting_blob, moving_patches
from tests.support.clip_files import UTM, drawn, write_rasters, write_video
from tests.support.qgis_desktop import Desktop

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
HELIX = ("spines", "nodes", "prongs", "outlines", "events")
TEMPORARY = {"load": "TEMPORARY_OUTPUT"}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    prefix = os.environ.get("STHELIX_QGIS")
    if not prefix or not Path(prefix, "bin", "qgis").exists():
        stop = pytest.fail if os.environ.get("CI") or prefix else pytest.skip
        stop("QGIS is needed: export STHELIX_QGIS=$(bash .ci/qgis)")
    folder = tmp_path_factory.mktemp("qgis")
    write_plugin(folder / "sthelix.zip")
    screen = "1280x800" if prefix == "/usr" else None  # Debian's 3.22 does not start without one
    # Far from UTC, so that a time taken as local would show.
    with Desktop(prefix, folder, screen=screen, TZ="America/Denver") as opened:
        opened.algorithms = opened.call("install", folder / "sthelix.zip")
        opened.version = opened.call("about")["version"]
        opened.before_set_up = opened.call("run", "demo", {})
        opened.set_up = opened.run("setup")
        yield opened
    if not os.environ.get("CI"):  # pytest would keep this gigabyte for three runs
        shutil.rmtree(opened.profile / "sthelix")


@pytest.fixture
def qgis(desktop):
    yield desktop
    desktop.call("clear")


@pytest.fixture
def variables(desktop):
    """Change the desktop's environment for one test."""
    earlier = {}

    def change(**given):
        for name, value in desktop.call("set_variables", **given).items():
            earlier.setdefault(name, value)

    yield change
    desktop.call("set_variables", **earlier)


@pytest.fixture
def scene(tmp_path):
    synthetic.scene().to_file(tmp_path / "scene.gpkg")
    return tmp_path / "scene.gpkg"


def assert_same(found, expected, within="1ms"):
    """Another build of PROJ may differ in the last digits, and a file keeps times to the millisecond."""
    assert len(found) == len(expected)
    assert set(found) == set(expected)
    for name in expected:
        ours = found[name].reset_index(drop=True)
        theirs = expected[name].reset_index(drop=True)
        if name == "geometry":
            assert found.crs.equals(expected.crs, ignore_axis_order=True) or found.crs.is_engineering
            our_points = shapely.get_coordinates(ours, include_z=True)
            their_points = shapely.get_coordinates(theirs, include_z=True)
            np.testing.assert_allclose(our_points, their_points, rtol=1e-9, atol=1e-7)
        elif theirs.dtype.kind == "M":
            apart = (pd.to_datetime(ours, utc=True) - theirs).abs()
            assert ours.isna().equals(theirs.isna()) and not (apart >= pd.Timedelta(within)).any(), name
        elif theirs.dtype.kind in "biuf":
            np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=1e-6, atol=1e-6, err_msg=name)
        else:
            assert ours.fillna("").tolist() == theirs.fillna("").tolist(), name


def check(qgis, folder, algorithm, expected, **parameters):
    """Each output is the Python call's layer, and arrives with a style that draws all of it."""
    files = {name: folder / f"{algorithm}_{name}.gpkg" for name in expected}
    outcome = qgis.run(algorithm, **parameters, **{name.upper(): {"load": file} for name, file in files.items()})
    assert len(outcome["loaded"]) == len(expected)
    for name, layer in expected.items():
        # QGIS 3.22 drops the milliseconds of whatever it copies.
        assert_same(pyogrio.read_dataframe(files[name], layer=0), layer, "1ms" if qgis.version >= 34400 else "1s")
    if "matches" in expected:  # a plain table, which is not drawn
        return outcome
    for name, identifier in outcome["loaded"].items():
        seen = qgis.call("drawn", identifier)
        assert (seen["renderer"], seen["count"], seen["in_3d"]) == ("RuleRenderer", seen["of"], seen["has_z"]), name
    return outcome


def built(qgis, folder, algorithm="helixesfromoutlines", **parameters):
    qgis.run(algorithm, OUTPUT=folder / "built.gpkg", OVERWRITE=True, **parameters)
    return sx.read_file(folder / "built.gpkg")


def refusal(qgis, algorithm, **parameters):
    outcome = qgis.call("run", algorithm, parameters)
    assert not outcome["ok"]
    assert "Traceback" not in outcome["log"]
    return outcome["log"]


def test_every_command_has_an_algorithm_and_every_option_a_widget(qgis):
    commands = all_commands()
    del commands["plugin"]  # which builds the provider itself
    assert set(qgis.algorithms.values()) - {None} == set(commands)
    offered = {command: set() for command in commands}
    for name, command in qgis.algorithms.items():
        form = qgis.call("form", name)
        assert f"Example: qgis_process run sthelix:{name}" in form["help"] and "`" not in form["help"]
        assert all(parameter["has_widget"] for parameter in form["parameters"].values())
        example = form["help"].partition(" -- ")[2].partition("<")[0]
        assert {word.partition("=")[0] for word in example.split()} <= set(form["parameters"])
        offered.get(command, set()).update(form["parameters"])
    for name, command in commands.items():
        for option in {item.name.upper() for item in command.options.declared()} - {"LAYER", "ENGINE"}:
            assert option in offered[name], (name, option)


def test_the_dialog_has_pickers_and_units(qgis):
    form = qgis.call("form", "helixesfromoutlines")["parameters"]
    kinds = {
        "INPUT": "source",
        "TIME_FIELD": "field",
        "CRS": "crs",
        "AOI": "source",
        "NODES": "sink",
        "N_NODES": "number",
    }
    assert {name: form[name]["type"] for name in kinds} == kinds
    assert form["MAX_SPEED"]["label"] == "Maximum speed (m/s)"
    assert form["SPINE"]["advanced"] and not form["TIME_FIELD"]["advanced"] and "THRESHOLD" not in form


def test_set_up_from_a_clean_profile(qgis):
    assert not qgis.before_set_up["ok"], "this QGIS has the packages already: test with that of .ci/qgis"
    assert "geopandas" in qgis.before_set_up["log"] and "sthelix:setup" in qgis.before_set_up["log"]
    folder = Path(qgis.set_up["results"]["FOLDER"])
    assert list((qgis.profile / "sthelix").iterdir()) == [folder] and (folder / "geopandas").is_dir()
    assert len(set(qgis.set_up["progress"])) > 5
    assert "Already set up" in qgis.run("setup")["log"]


def test_set_up_uses_the_proxy_and_a_failure_changes_nothing(qgis, variables):
    heard = []

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            heard.extend(iter(lambda: self.rfile.readline().strip(), b""))
            self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.server_address[1]
        index = f"http://127.0.0.1:{port}/simple"
        variables(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=index, PIP_EXTRA_INDEX_URL=None, PIP_FIND_LINKS=None)
        proxy = {
            "Enabled": True,
            "Type": "HttpProxy",
            "Host": "127.0.0.1",
            "Port": port,
            "User": "a",
            "Password": "b@c",
        }
        qgis.call("set_settings", {f"proxy/proxy{key}": value for key, value in proxy.items()})
        log = refusal(qgis, "setup", REINSTALL=True)
        qgis.call("set_settings", {"proxy/proxyEnabled": False})
        server.shutdown()
    assert heard[0].startswith(f"GET {index}".encode()) and b"Proxy-Authorization: Basic YTpiQGM=" in heard
    assert "nothing was changed" in log and "b%40c" not in log
    assert list((qgis.profile / "sthelix").iterdir()) == [Path(qgis.set_up["results"]["FOLDER"])]


def test_geopandas_alone_suffices_for_outlines(qgis, variables, scene, tmp_path):
    """QGIS's own Python is given geopandas and what that needs, and the packages of Set up are hidden."""
    private = Path(qgis.set_up["results"]["FOLDER"])
    own = tmp_path / "own"
    hidden = private.rename(private.with_name("hidden"))
    try:
        own.mkdir()
        for name in (
            "geopandas",
            "pandas",
            "numpy",
            "pyogrio",
            "pyproj",
            "shapely",
            "packaging",
            "certifi",
            "dateutil",
        ):
            for part in hidden.glob(f"{name}*"):
                (own / part.name).symlink_to(part)
        # These are wheels, which have their own data.
        variables(PYTHONPATH=str(own), PROJ_DATA=None, GDAL_DATA=None, GDAL_DRIVER_PATH=None)
        assert_same(built(qgis, tmp_path, INPUT=scene).prongs, sx.build(scene).prongs)
        synthetic.radar(tmp_path / "radar", 2)
        log = refusal(qgis, "helixesfromrasters", FOLDER=tmp_path / "radar", THRESHOLD=10)
        assert "rasterio" in log and "sthelix:setup" in log
    finally:
        hidden.rename(private)


def test_a_chosen_python_comes_first(qgis, variables, scene, tmp_path):
    variables(STHELIX_PYTHON=str(tmp_path / "nothing"))
    assert "nothing is no program" in refusal(qgis, "demo")
    qgis.call("set_settings", {"Processing/Configuration/STHELIX_PYTHON": sys.executable})
    try:
        assert len(built(qgis, tmp_path, INPUT=scene, ID_FIELD="name")) == 2
    finally:
        qgis.call("set_settings", {"Processing/Configuration/STHELIX_PYTHON": ""})


def test_demo(qgis, tmp_path):
    expected = sx.build(synthetic.scene(), id_field="name")
    check(qgis, tmp_path, "demo", expected.layers, OUTPUT=tmp_path / "demo.gpkg")
    assert_same(sx.read_file(tmp_path / "demo.gpkg").prongs, expected.prongs)


def test_outlines_of_a_real_fire_and_hurricane(qgis, data, tmp_path):
    fire = data / "outline-fire-crooks" / "crooks_perimeters.geojson"
    expected = sx.build(fire, time_field="poly_DateCurrent").layers
    outcome = check(qgis, tmp_path, "helixesfromoutlines", expected, INPUT=fire, TIME_FIELD="poly_DateCurrent")
    assert "repaired 1 invalid polygon" in outcome["log"] and outcome["progress"]
    storm = data / "outline-katrina" / "katrina.shp"
    expected = sx.build(storm, spine="som", nodes=6, sectors=4, against="previous", crs="EPSG:3857")
    options = {"SPINE": "som", "N_NODES": 6, "SECTORS": 4, "AGAINST": "previous", "CRS": {"crs": "EPSG:3857"}}
    found = built(qgis, tmp_path, INPUT=qgis.call("add_layer", storm, memory=True), **options)
    for name in HELIX:
        assert_same(found.layers[name], expected.layers[name])


def test_real_rasters_as_a_folder_and_as_layers(qgis, data, tmp_path):
    files = sorted((data / "radar-mrms").glob("*.tif"))[:5]
    (tmp_path / "radar").mkdir()
    for file in files:
        shutil.copyfile(file, tmp_path / "radar" / file.name)
    expected = sx.build(files, threshold=10)
    check(qgis, tmp_path, "helixesfromrasters", expected.layers, FOLDER=tmp_path / "radar", THRESHOLD=10)
    layers = [qgis.call("add_layer", tmp_path / "radar" / file.name, "gdal") for file in reversed(files)]
    assert_same(built(qgis, tmp_path, "helixesfromrasters", INPUT=layers, THRESHOLD=10).prongs, expected.prongs)


def test_one_variable_of_a_real_netcdf_layer(qgis, data, tmp_path):
    file = shutil.copyfile(data / "grid-oisst-tasman" / "oisst_tasman_2015-2016.nc", tmp_path / "sea.nc")
    layer = qgis.call("add_layer", f'NETCDF:"{file}":sst_anom', "gdal")
    found = built(qgis, tmp_path, "helixesfromrasters", INPUT=[layer], THRESHOLD=2.5)
    assert_same(found.outlines, sx.build(file, threshold=2.5, variable="sst_anom").outlines)


def test_a_layer_of_many_bands_with_its_own_crs_and_no_data(qgis, tmp_path):
    bands = np.zeros((3, 30, 40), "uint8")
    for i in range(3):
        bands[i, 5:15, 5 + 2 * i : 15 + 3 * i] = 50
        bands[i, 22:] = 255
    with rasterio.open(tmp_path / "stack.tif", "w", "GTiff", 40, 30, 3, dtype="uint8", **UTM) as file:
        file.write(bands)
    layer = qgis.call("add_layer", tmp_path / "stack.tif", "gdal", crs="EPSG:32612", nodata=255)
    times = {"START": {"time": "2024-06-01T12:00:00"}, "STEP": "10min"}
    found = built(qgis, tmp_path, "helixesfromrasters", INPUT=[layer], THRESHOLD=10, **times)
    options = {"start": "2024-06-01 12:00", "step": "10min", "input_crs": "EPSG:32612", "nodata": 255}
    assert_same(found.outlines, sx.build(tmp_path / "stack.tif", threshold=10, **options).outlines)
    assert len(found) == 1


def test_real_points_from_a_text_layer(qgis, data, tmp_path):
    file = sorted((data / "storm-tracks").glob("*.csv"))[0]
    uri = f"{file.as_uri()}?type=csv&xField=lon&yField=lat&crs=EPSG:4326"
    expected = sx.build(file, id_field="storm_id")
    layer = qgis.call("add_layer", uri, "delimitedtext")
    check(qgis, tmp_path, "helixesfrompoints", expected.layers, INPUT=layer, ID_FIELD="storm_id")
    copy = qgis.call("add_layer", uri, "delimitedtext", memory=True)
    assert_same(built(qgis, tmp_path, "helixesfrompoints", INPUT=copy, ID_FIELD="storm_id").nodes, expected.nodes)


@pytest.mark.parametrize("how", ["select", "subset", "delete"])
def test_selections_filters_and_unsaved_edits(qgis, scene, tmp_path, how):
    layer = qgis.call("add_layer", scene, **{how: "name = 'storm'" if how == "delete" else "name = 'fire'"})
    found = built(qgis, tmp_path, INPUT={"selected": layer} if how == "select" else layer, ID_FIELD="name")
    for name, expected in sx.build(synthetic.fire(), id_field="name").layers.items():
        assert_same(found.layers[name], expected)


def test_a_given_encoding_applies_to_a_shapefile_that_states_none(qgis, tmp_path):
    synthetic.fire().assign(name="Señora").to_file(tmp_path / "fire.shp", encoding="cp1252")
    (tmp_path / "fire.cpg").unlink()
    found = built(qgis, tmp_path, INPUT=tmp_path / "fire.shp", ID_FIELD="name", ENCODING="cp1252")
    assert found.spines["id"].tolist() == ["Señora"]


def test_an_untouched_dialog_passes_no_option_that_is_refused(qgis, tmp_path):
    """Every widget gives its default, and the layers imply options of reading."""
    synthetic.walks(3).to_file(tmp_path / "walks.gpkg")
    given = {"INPUT": qgis.call("add_layer", tmp_path / "walks.gpkg"), "ID_FIELD": "id"}
    assert set(qgis.call("run_in_dialog", "helixesfrompoints", given)) == {"Spines", "Nodes"}


def test_appending_a_selection_to_a_layer_of_a_larger_file(qgis, tmp_path):
    fire = synthetic.fire()
    source = tmp_path / "many.gpkg"
    fire[:9].to_file(source, layer="early")
    fire[9:].to_file(source, layer="late")
    built(qgis, tmp_path, INPUT=f"{source}|layername=early", SECTORS=12, Z_SCALE=1)
    qgis.run(
        "helixesfromoutlines", INPUT=f"{source}|layername=late", APPEND=True, SECTORS=36, OUTPUT=tmp_path / "built.gpkg"
    )
    assert_same(sx.read_file(tmp_path / "built.gpkg").prongs, sx.build(fire, sectors=12, z_scale=1).prongs)


def test_refusals_are_plain_and_lose_nothing(qgis, scene, tmp_path):
    before = scene.read_bytes()
    out = tmp_path / "out.gpkg"
    assert "“Time step” (STEP) cannot be 'soon'" in refusal(qgis, "helixesfromoutlines", INPUT=scene, STEP="soon")
    assert "is an input" in refusal(qgis, "helixesfromoutlines", INPUT=scene, SPINES=scene)
    assert "already taken" in refusal(qgis, "helixesfromoutlines", INPUT=scene, SPINES=out, NODES=out)
    assert "Give one of the three" in refusal(qgis, "helixesfromrasters", THRESHOLD=1)
    with_ids = refusal(qgis, "helixesfromoutlines", INPUT=scene, ID_FIELD="name", MAX_SPEED=5)
    assert "“Maximum speed” (MAX_SPEED) cannot apply to outlines with ids" in with_ids
    out.write_text("mine")
    assert "(OVERWRITE)" in refusal(qgis, "helixesfromoutlines", INPUT=scene, OUTPUT=out)
    assert (scene.read_bytes(), out.read_text()) == (before, "mine")


def test_ten_background_runs_load_nothing_into_qgis(qgis, scene):
    layer = qgis.call("add_layer", scene, memory=True)
    for _ in range(10):
        outcome = qgis.run("helixesfromoutlines", INPUT=layer, ID_FIELD="name", SPINES=TEMPORARY, PRONGS=TEMPORARY)
        assert qgis.call("drawn", outcome["loaded"]["Spines"])["count"] == 2
    assert not {"sthelix_geo", "geopandas", "pyproj"} & set(qgis.call("about")["modules"])


def test_reading_parameters_cannot_race_with_drawing(qgis, variables, scene):
    """With layers looked up in the background, QGIS 3.44 crashes here within some tens of runs."""
    variables(STHELIX_PYTHON=shutil.which("false"))
    qgis.call("keep_busy", True)
    for _ in range(100):
        assert "stopped with status 1" in refusal(qgis, "helixesfromoutlines", INPUT=scene, AOI=scene, CRS="EPSG:3857")
    qgis.call("keep_busy", False)


@pytest.mark.parametrize("stage", ["Listing frames", "Writing Prongs"])
def test_cancel_ends_the_child_and_leaves_nothing(qgis, tmp_path, stage):
    out = tmp_path / "out"
    out.mkdir()
    synthetic.radar(tmp_path / "radar", 3, cells=3, size=64)
    outputs = {"SPINES": TEMPORARY, "NODES": {"load": out / "nodes.gpkg"}, "PRONGS": {"load": out / "prongs.shp"}}
    parameters = {"FOLDER": tmp_path / "radar", "THRESHOLD": 10, "RESOLUTION": 0, **outputs}
    outcome = qgis.call("run", "helixesfromrasters", parameters, cancel_at=stage)
    assert bool(outcome["children_before"]) == (stage == "Listing frames")
    assert not (outcome["ok"] or outcome["children"] or outcome["loaded"] or list(out.iterdir()))


def test_cancel_in_the_middle_of_writing_keeps_the_earlier_file(qgis, scene, tmp_path):
    file = tmp_path / "out" / "all.gpkg"
    sx.build(synthetic.fire(), output=file)
    before = file.read_bytes()
    parameters = {"INPUT": scene, "OUTPUT": file, "OVERWRITE": True}
    with closing(sqlite3.connect(file)) as holder:
        holder.execute("BEGIN EXCLUSIVE")  # so that the child stands still with its draft begun
        outcome = qgis.call(
            "run", "helixesfromoutlines", parameters, cancel_if_exists=file.with_name(".all.gpkg.partial")
        )
    assert outcome["children_before"] and not outcome["children"]
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == before


def test_console_dialog_and_batch(qgis, scene, tmp_path):
    given = {"INPUT": str(scene), "ID_FIELD": "name"}
    layers = qgis.call(
        "run_from_console", "helixesfromoutlines", given | {"SPINES": "memory:", "NODES": "TEMPORARY_OUTPUT"}
    )
    expected = sx.build(scene, id_field="name")
    assert layers == {"SPINES": ["memory", 2, "RuleRenderer"], "NODES": ["ogr", len(expected.nodes), "RuleRenderer"]}
    loaded = qgis.call("run_in_dialog", "helixesfromoutlines", given | {"INPUT": qgis.call("add_layer", scene)})
    assert set(loaded) == {name.capitalize() for name in HELIX}
    assert qgis.call("drawn", loaded["Prongs"])["count"] == len(expected.prongs)
    assert set(qgis.call("run_in_dialog", "compare", {"INPUT": loaded["Spines"]})) == {"Matches"}
    synthetic.radar(tmp_path / "radar", 3, cells=3, size=64)
    assert len(qgis.call("run_in_dialog", "helixesfromrasters", {"FOLDER": tmp_path / "radar", "THRESHOLD": 10})) == 5
    rows = [given | {"SECTORS": count, "OUTPUT": str(tmp_path / f"{count}.gpkg")} for count in (4, 8)]
    qgis.call("run_batch", "helixesfromoutlines", rows)
    for count in (4, 8):
        assert_same(
            sx.read_file(tmp_path / f"{count}.gpkg").prongs, sx.build(scene, id_field="name", sectors=count).prongs
        )


def test_a_model_chains_native_algorithms_and_ours(qgis, scene, tmp_path):
    steps = [
        ("native:extractbyexpression", {"INPUT": scene, "EXPRESSION": "name = 'fire'"}),
        ("sthelix:helixesfromoutlines", {"INPUT": [0, "OUTPUT"]}),
        ("sthelix:outlinesattime", {"INPUT": [1, "SPINES"], "EVERY": "1h"}),
        ("sthelix:plot", {"INPUT": [1, "OUTPUT"]}),
        ("native:package", {"LAYERS": [2, "OUTLINES"]}),
    ]
    results = qgis.call("run_model", steps)
    assert_same(
        pyogrio.read_dataframe(results["4"]["OUTPUT"], layer=0), sx.build(synthetic.fire()).outlines_at(every="1h")
    )
    assert Path(results["3"]["OUTPUT"]).stat().st_size > 10_000


def test_qgis_process(qgis, scene, tmp_path):
    program = qgis.prefix / "bin" / ("qgis_process.bin" if qgis.prefix == Path("/usr") else "qgis_process")
    how = {"env": qgis.environment, "check": True, "capture_output": True, "text": True, "cwd": tmp_path}
    subprocess.run([program, "plugins", "enable", "sthelix"], **how | {"check": False})  # it may be on already
    words = [
        "INPUT=scene.gpkg",
        "ID_FIELD=name",
        "WEDGE=band",
        "SINGLE=false",
        "PRONGS=prongs.gpkg",
        "NODES=nodes.shp",
        "OUTPUT=all.gpkg",
    ]
    printed = subprocess.run([program, "--json", "run", "sthelix:helixesfromoutlines", "--", *words], **how).stdout
    assert "2 objects" in json.loads(printed)["results"]["SUMMARY"]
    expected = sx.build(scene, id_field="name", wedge="band").prongs
    assert_same(pyogrio.read_dataframe(tmp_path / "prongs.gpkg", layer=0), expected)
    for name in ("prongs.gpkg", "nodes.shp"):
        seen = qgis.call("drawn", qgis.call("add_layer", tmp_path / name))
        assert (seen["renderer"], seen["count"], seen["temporal"]) == ("RuleRenderer", seen["of"], True)
    assert_same(sx.read_file(tmp_path / "all.gpkg").prongs, expected)


def test_describe(qgis, data):
    file = data / "outline-katrina" / "katrina.shp"
    assert (
        str(sx.describe(file)).splitlines()[:3]
        == qgis.run("describeinput", FILE=file)["results"]["SUMMARY"].splitlines()[:3]
    )


def test_using_the_helixes_of_real_storms(qgis, data, tmp_path):
    helixes = sx.build(sorted((data / "radar-mrms").glob("*.tif"))[:5], threshold=10, output=tmp_path / "rain.gpkg")
    file = tmp_path / "rain.gpkg"
    some = helixes.spines["id"][:3].tolist()
    at = ["2019-06-10T00:03", "2019-06-10T00:04"]
    check(qgis, tmp_path, "outlinesattime", {"outlines": helixes.outlines_at(at)}, INPUT=file, AT=", ".join(at))
    spines = qgis.call("add_layer", f"{file}|layername=spines", select=f"id <= {some[-1]}")
    matches = sx.compare(helixes.select(some), helixes, top=2, keep=["size", "place"])
    options = {"OTHERS": file, "TOP": 2, "KEEP": ["size", "place"]}
    check(qgis, tmp_path, "compare", {"matches": matches}, INPUT={"selected": spines}, **options)
    groups = helixes.spines[["geometry"]].join(sx.cluster(helixes, groups=3))
    check(qgis, tmp_path, "cluster", {"groups": groups}, INPUT=spines, N_GROUPS=3)


def test_arrival_and_plot_from_a_temporary_layer(qgis, data, tmp_path):
    fire = data / "outline-fire-black" / "black_perimeters.geojson"
    helixes = sx.build(fire, time_field="poly_DateCurrent")
    outcome = qgis.run("helixesfromoutlines", INPUT=fire, TIME_FIELD="poly_DateCurrent", SPINES=TEMPORARY)
    spines = outcome["loaded"]["Spines"]
    outcome = qgis.run("arrivaltime", INPUT=spines, CELL=300, OUTPUT={"load": tmp_path / "arrival.tif"})
    with rasterio.open(tmp_path / "arrival.tif") as file:
        np.testing.assert_allclose(file.read(1), helixes.arrival_times(cell=300).values, 1e-5)
    assert [qgis.call("renderer", layer) for layer in outcome["loaded"].values()] == ["singlebandpseudocolor"]
    qgis.run("plot", INPUT=spines, TITLE="Black Fire", VIEW="rose", OUTPUT=tmp_path / "rose.svg")
    assert "Black Fire" in (tmp_path / "rose.svg").read_text()


def test_strands_and_follow(qgis, tmp_path):
    video = write_video(tmp_path / "clip.mp4", moving_patches(frames=5, shape=(90, 120))[0])
    expected = sx.strands(video, count=6, detail=48).layers
    check(qgis, tmp_path, "strands", expected, FILE=video, COUNT=6, DETAIL=48)
    outcome = qgis.run("strands", FILE=video, COUNT=6, DETAIL=48, LABELS={"load": tmp_path / "labels.tif"})
    assert [qgis.call("renderer", layer) for layer in outcome["loaded"].values()] == ["paletted"]
    pictures, masks = drifting_blob(frames=4)
    frames = write_rasters(tmp_path / "frames", pictures.astype("float32"))
    gpd.GeoSeries([drawn(masks[0], UTM["transform"])], crs=UTM["crs"]).to_file(tmp_path / "drawn.gpkg")
    expected = sx.follow(frames, outline=tmp_path / "drawn.gpkg").layers
    check(
        qgis,
        tmp_path,
        "follow",
        expected,
        FOLDER=frames,
        OUTLINE=qgis.call("add_layer", tmp_path / "drawn.gpkg", memory=True),
    )


def test_movement_of_real_pedestrians(qgis, data, tmp_path):
    table = pd.read_csv(data / "ped-eth" / "tracks.csv")
    usual = tmp_path / "usual.csv"
    today = tmp_path / "today.csv"
    table[table["id"] <= 60].to_csv(usual, index=False)
    table[table["id"].between(61, 100)].to_csv(today, index=False)
    options = {"id_field": "id", "time_unit": "s", "input_crs": "local"}
    given = {"ID_FIELD": "id", "TIME_UNIT": "s", "LOCAL": True}
    found = sx.patterns(usual, join_gap="2s", fixes=True, **options)
    check(qgis, tmp_path, "patterns", found.layers, INPUT=usual, JOIN_GAP="2s", **given)
    ahead = sx.predict(today, train=usual, ahead="2s", **options)
    check(qgis, tmp_path, "predict", {"predictions": ahead}, INPUT=today, TRAIN=usual, AHEAD="2s", **given)

    scene = sx.Scene.learn(usual, **options)
    file = tmp_path / "scene.gpkg"
    layers = {name: getattr(scene, name) for name in ("usual", "usual_by_hour", "places", "samples")}
    check(qgis, tmp_path, "scenelearn", layers, INPUT=usual, OUTPUT=file, **given)
    qgis.run("scenelabel", INPUT=file, KIND="place", VERDICT="irrelevant", NEAR="5,5", RADIUS=4)
    scores = scene.label(kind="place", verdict="irrelevant", near="5,5", radius=4).score(today, level=0.2, **options)
    assert len(scores.alerts) and len(sx.Scene.read_file(file).labels) == 1
    check(qgis, tmp_path, "scenescore", scores.layers, SCENE=file, INPUT=today, LEVEL=0.2, **given)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_a_dropped_fire_reads_as_its_progression_and_animates(qgis, tmp_path, suffix):
    fire = sx.build(synthetic.fire(), output=tmp_path / f"fire{suffix}")
    uri = {".gpkg": f"{tmp_path}/fire.gpkg|layername=%s", ".shp": f"{tmp_path}/fire_%s.shp"}[suffix]
    prongs = qgis.call("add_layer", uri % "prongs")
    outlines = qgis.call("add_layer", uri % "outlines")
    origin = fire.nodes.geometry[0]
    run = [(origin.x + km * 1000 * np.sin(0.8), origin.y + km * 1000 * np.cos(0.8)) for km in (4, 10, 15, 20)]
    colours = np.array(qgis.call("drawn", prongs, points=run)["colours"])
    assert (np.diff(colours.sum(axis=1)) > 0).all() and (colours[:, 0] > colours[:, 2]).all()
    between = ["2024-06-01T14:10:00Z", "2024-06-01T14:20:00Z"]
    assert qgis.call("drawn", prongs, between)["count"] == (fire.prongs["t_s"] <= 7200).sum()
    assert qgis.call("drawn", outlines, between)["count"] == 2  # the first, and that of 14:00
    assert qgis.call("drawn", prongs)["in_3d"]
    storm = sx.build(synthetic.storm(), output=tmp_path / f"storm{suffix}", change=1)
    travelling = qgis.call("add_layer", uri.replace("/fire", "/storm") % "prongs")
    assert qgis.call("drawn", travelling, between)["count"] == (storm.prongs["t_s"] == 7200).sum() > 0

    qgis.call("clear")
    qgis.call("save_own_style", uri % "prongs")
    fire.to_file(tmp_path / f"fire{suffix}", overwrite=True)
    renderers = [qgis.call("renderer", qgis.call("add_layer", uri % name)) for name in ("prongs", "nodes")]
    assert renderers == ["singleSymbol", "RuleRenderer"]
