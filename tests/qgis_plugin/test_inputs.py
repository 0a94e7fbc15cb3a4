"""The catalogue of awkward inputs, through one real QGIS desktop.

Each job starts a Python of its own, so a few cases of each kind run, and all with STHELIX_ALL_INPUTS=1.
"""

import os
import sys
from pathlib import Path

import pytest

from sthelix_geo.commands.plugin_zip import write_plugin
from tests.support import input_cases
from tests.support.input_cases import Outcome, judge, prepare
from tests.support.qgis_desktop import Desktop

SAMPLE = (
    "seams/global_grid/0 on 0..360",
    "grids/netcdf/km",
    "curvilinear/lonlat_arrays/EPSG:32660",
    "packed/geotiff/scale and offset",
    "undeclared_nodata/refused/255 round the edge",
    "nothing_passes/threshold_out_of_range/above",
    "netcdf/levels/given",
    "mixed_frames/numbered_with_sidecars/folder",
    "gaps/two_days_missing",
    "unplaced/outlines/shp",
    "invalid_polygons/drawn/bow tie",
    "nulls/outlines_with/null geometry",
    "repeats/outlines_in_pieces",
    "rigid/disc/leaves the raster",
    "few_rows/outlines_under_a_second_apart",
    "times/in_csv/offsets",
    "ambiguous_times/written_as/either",
    "time_fields/several_dates/asked",
    "csv/saved_with/everything",
    "formats/zipped_shapefile/flat",
    "ids/awkward_text/gpkg",
    "movement/straight_walk/a pause",
    "outputs/holds_other_layers/open elsewhere",
)
_OPENED_BY_QGIS = (
    "csv/refused/empty",
    "formats/kml_outlines/dated folders",
    "formats/kml_outlines/time spans",
    "formats/kml_points/gx:Track",
    "formats/kml_points/two tracks",
    "formats/zipped_shapefile/from macOS",
    "formats/zipped_shapefile/in a folder",
)
"""QGIS cannot open these, or shows them without their times. They must then be refused rather than misread."""
_POINTS = "input_cases_tables"


@pytest.fixture(scope="module")
def qgis(tmp_path_factory):
    prefix = os.environ.get("STHELIX_QGIS")
    if not prefix:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("QGIS is needed: export STHELIX_QGIS=$(bash .ci/qgis)")
    folder = tmp_path_factory.mktemp("qgis")
    write_plugin(folder / "sthelix.zip")
    screen = "1280x800" if prefix == "/usr" else None
    with Desktop(prefix, folder, screen=screen, TZ="America/Denver", STHELIX_PYTHON=sys.executable) as desktop:
        desktop.call("install", folder / "sthelix.zip")
        yield desktop


def test_the_sample_has_every_kind():
    assert tuple(name.partition("/")[0] for name in SAMPLE) == input_cases.KINDS


@pytest.mark.parametrize("name", input_cases.names() if os.environ.get("STHELIX_ALL_INPUTS") else SAMPLE)
def test_qgis(name, qgis, tmp_path):
    trial = prepare(name, tmp_path)
    parameters = {key.upper(): value for key, value in trial.options.items()} | {"OUTPUT": trial.output}
    frames, several = "threshold" in trial.options, not isinstance(trial.source, Path) or trial.source.is_dir()
    if isinstance(trial.source, str) or (several and not frames) or trial.output.suffix != ".gpkg":
        pytest.skip("QGIS takes no pattern and one vector layer, and writes the whole result as a GeoPackage")
    if trial.asks == "layer" or name in ("formats/kml_folders/asked", "formats/kml_folders/each"):
        pytest.skip("QGIS asks for the layer when it opens the file")
    if frames:
        algorithm = "helixesfromrasters"
        parameters["INPUT" if isinstance(trial.source, list) else "FOLDER" if several else "FILE"] = trial.source
    else:
        points = input_cases.module_of(name) == _POINTS
        algorithm = (
            "patterns" if trial.command == "patterns" else "helixesfrompoints" if points else "helixesfromoutlines"
        )
        layer = parameters.pop("LAYER", "track_points" if name == "formats/gpx/track" else None)
        parameters["INPUT"] = f"{trial.source}|layername={layer}" if layer else trial.source
    outcome = qgis.call("run", algorithm, parameters)
    qgis.call("clear")
    assert "Traceback" not in outcome["log"]
    if name in _OPENED_BY_QGIS and not outcome["ok"]:
        pytest.xfail("QGIS reads the file itself")
    told = Outcome(None, [outcome["log"]]) if outcome["ok"] else Outcome(outcome["log"], [])
    judge(trial, told, lambda option: f"({option.upper()})")
