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
_KML_FOLDER_CASES = ("formats/kml_folders/asked", "formats/kml_folders/each")


@pytest.fixture(scope="module")
def qgis(tmp_path_factory):
    prefix = os.environ.get("STHELIX_QGIS")
    if not prefix:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("QGIS is needed: export STHELIX_QGIS=$(bash .ci/qgis)")
    folder = tmp_path_factory.mktemp("qgis")
    write_plugin(folder / "sthelix.zip")
    screen = "1280x800" if prefix == "/usr" else None
    with Desktop(prefix, folder, screen=screen, TZ="America/Denver", STHELIX_PYTHON=sys.executable) as desktop:
        desktop.call("install", folder / "sthelix.zip")
        yield desktop


def holds_frames(trial):
    return "threshold" in trial.options


def skip_unless_qgis_can_state(name, trial):
    is_pattern = isinstance(trial.source, str)
    is_one_file = isinstance(trial.source, Path) and not trial.source.is_dir()
    if is_pattern or not (is_one_file or holds_frames(trial)) or trial.output.suffix != ".gpkg":
        pytest.skip("QGIS takes no pattern and one vector layer, and writes the whole result as a GeoPackage")
    if trial.asks == "layer" or name in _KML_FOLDER_CASES:
        pytest.skip("QGIS asks for the layer when it opens the file")


def algorithm_for(name, trial):
    if holds_frames(trial):
        return "helixesfromrasters"
    if trial.command == "patterns":
        return "patterns"
    return "helixesfrompoints" if input_cases.module_of(name) == "tables" else "helixesfromoutlines"


def parameters_for(name, trial):
    parameters = {option.upper(): value for option, value in trial.options.items()}
    parameters["OUTPUT"] = trial.output
    if not holds_frames(trial):
        layer = parameters.pop("LAYER", "track_points" if name == "formats/gpx/track" else None)
        parameters["INPUT"] = f"{trial.source}|layername={layer}" if layer else trial.source
    elif isinstance(trial.source, list):
        parameters["INPUT"] = trial.source
    elif trial.source.is_dir():
        parameters["FOLDER"] = trial.source
    else:
        parameters["FILE"] = trial.source
    return parameters


def test_the_sample_has_every_kind():
    assert tuple(map(input_cases.kind_of, SAMPLE)) == input_cases.KINDS


@pytest.mark.parametrize("name", input_cases.names() if os.environ.get("STHELIX_ALL_INPUTS") else SAMPLE)
def test_qgis(name, qgis, tmp_path):
    trial = prepare(name, tmp_path)
    skip_unless_qgis_can_state(name, trial)
    outcome = qgis.call("run", algorithm_for(name, trial), parameters_for(name, trial))
    qgis.call("clear")
    assert "Traceback" not in outcome["log"]
    if name in _OPENED_BY_QGIS and not outcome["ok"]:
        pytest.xfail("QGIS reads the file itself")
    told = Outcome(None, [outcome["log"]]) if outcome["ok"] else Outcome(outcome["log"], [])
    judge(trial, told, lambda option: f"({option.upper()})")
