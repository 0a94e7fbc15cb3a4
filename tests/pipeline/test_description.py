"""``sthelix info`` ends with a command that runs, and says what it assumed."""

import shlex
from datetime import timedelta

import numpy as np
import pytest

import sthelix_geo as sg
from sthelix_geo.commands.cli import main
from tests.support import input_cases
from tests.support.input_files import fire, write_text, write_vector
from tests.support.scenes import track

# The cases that `build` refuses or warns of, and that one more option would settle.
OPEN_QUESTIONS = [
    "undeclared_nodata/refused/255 round the edge",
    "undeclared_nodata/refused/1e20",
    "nothing_passes/all_nodata",
    "netcdf/several_variables/asked",
    "netcdf/levels/asked",
    "netcdf/bands/asked",
    "netcdf/grib/element asked",
    "mixed_frames/numbered_without_times",
    "unplaced/frames/no georeferencing",
    "unplaced/outlines/shp",
    "ambiguous_times/written_as/either",
    "ambiguous_times/written_as/numbers",
    "time_fields/several_dates/asked",
    "time_fields/a_number_without_a_telling_name",
    "formats/several_layers/asked",
    "csv/refused/x and y",
    "ids/perhaps_the_track/stop_name",
    "ids/perhaps_the_track/two clear ones",
    "ids/two_places_at_once",
    "ids/one_track_a_file/asked",
]


@pytest.mark.parametrize("name", OPEN_QUESTIONS)
def test_the_suggested_command_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trial = input_cases.prepare(name, tmp_path / "a folder")
    assert main(["info", str(trial.source)]) == 0
    *report, command = capsys.readouterr().out.splitlines()
    assert any(line.startswith("Check") for line in report)
    _, *arguments = shlex.split(command)
    assert main(arguments) == 0
    if "all_nodata" not in name:
        assert len(sg.read_file("helixes.gpkg")) > 0


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("mixed_frames/cloud_optimised", "id_field", "storm"),
        ("mixed_frames/cloud_optimised", "level", "850"),
        ("few_rows/one_outline", "band", 1),
        ("csv/gzipped", "nodata", 0),
        ("csv/gzipped", "layer", "track"),
    ],
)
def test_an_option_that_build_would_refuse_is_refused(name, option, value, tmp_path):
    source = input_cases.prepare(name, tmp_path).source
    with pytest.raises(sg.OptionError, match=f"`{option}` cannot apply"):
        sg.describe(source, **{option: value})


def test_a_start_is_kept_where_a_step_is_assumed(tmp_path):
    source = input_cases.prepare("mixed_frames/numbered_without_times", tmp_path).source
    found = sg.describe(source, start="2024-06-01")
    assert found.options["step"] == "1h"
    assert str(found.times[0]) == "2024-06-01 00:00:00+00:00"


def test_a_timedelta_is_written_as_the_shell_takes_it(tmp_path):
    source = input_cases.prepare("mixed_frames/numbered_without_times", tmp_path).source
    assert "--step 300s" in sg.describe(source, step=timedelta(minutes=5)).command


def test_a_counting_field_is_suggested_as_the_time(tmp_path):
    source = input_cases.prepare("time_fields/a_number_without_a_telling_name", tmp_path).source
    assert sg.describe(source).options == {"time_field": "TGROUP", "time_unit": "s"}


@pytest.mark.parametrize(
    ("x", "y", "step", "crs", "words"),
    [
        (116.3, 39.9, 1e-4, "EPSG:4326", "look like degrees"),
        (-3, 2, 0.5, "local", "If they are degrees"),
        (5e5, 4e6, 9, "local", "true CRS"),
    ],
)
def test_coordinates_without_a_crs(x, y, step, crs, words):
    found = sg.describe(track(x + step * np.arange(20), np.full(20, y)))
    assert found.options == {"input_crs": crs}
    assert words in found.notes[0]


def test_a_plain_input_needs_no_flag_and_an_earlier_result_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_text(tmp_path / "helixes.gpkg", "mine")
    found = sg.describe(write_vector(tmp_path / "-fire.gpkg", fire(), layer="fire").name)
    assert found.command == "sthelix build ./-fire.gpkg -o helixes2.gpkg"
    assert not found.notes
    assert "4 from 2024-06-01 00:00:00 to 2024-06-01 03:00:00 UTC, usually 60 min apart" in str(found)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("outline-pinebeetle", {"time_field": "TGROUP", "input_crs": "local"}),
        ("gps-geolife", {"input_crs": "EPSG:4326"}),
        ("gps-bus-liverpool", {"id_field": "trip_id"}),
        ("ped-eth", {"input_crs": "local", "time_unit": "s"}),
        ("radar-mrms-grib", {"nodata": -3}),
    ],
)
def test_real_sets(data, name, wanted):
    assert wanted.items() <= sg.describe(data / name).options.items()
