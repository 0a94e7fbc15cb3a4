"""The catalogue of awkward inputs, through Python and through the command line."""

import warnings
from pathlib import Path

import pytest

import sthelix_geo as sg
from sthelix_geo.commands.cli import main
from sthelix_geo.commands.cli.parser import flag
from tests.support import input_cases
from tests.support.input_cases import Outcome, judge, prepare

NAMES = input_cases.names()
_READ_BY_GDAL = (
    "outlines",
    "drawn",
    "stored_as",
    "open_ring",
    "geojson",
    "typed_field",
    "formats/",
    "ids/long",
    "awkward_text",
)


def in_python(trial, **more):
    options = trial.options | more
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if trial.command == "patterns":
                sg.patterns(trial.source, **options).to_file(trial.output)
            else:
                sg.build(trial.source, output=trial.output, **options)
        except sg.SthelixError as error:
            return Outcome(str(error), [])
    assert not [str(w.message) for w in caught if w.category in (RuntimeWarning, UserWarning)]
    return Outcome(None, [str(warning.message) for warning in caught])


def test_every_kind_of_input_has_cases():
    assert {name.partition("/")[0] for name in NAMES} == set(input_cases.KINDS)


@pytest.mark.parametrize("name", NAMES)
def test_python(name, tmp_path):
    trial = prepare(name, tmp_path)
    judge(trial, in_python(trial))


@pytest.mark.parametrize(
    "name",
    [name for name in NAMES if any(word in name for word in _READ_BY_GDAL) and "kml" not in name and "csv" not in name],
)
def test_the_fiona_engine(name, tmp_path):
    pytest.importorskip("fiona")
    trial = prepare(name, tmp_path)
    judge(trial, in_python(trial, engine="fiona"))


@pytest.mark.parametrize("name", NAMES)
def test_the_command_line(name, tmp_path, capsys):
    trial = prepare(name, tmp_path)
    sources = [trial.source] if isinstance(trial.source, str | Path) else trial.source
    flags = [flag(key) if value is True else f"{flag(key)}={value}" for key, value in trial.options.items()]
    status = main([trial.command, *map(str, sources), *flags, "-o", str(trial.output)])
    *notes, last = ["", *capsys.readouterr().err.splitlines()]
    assert status == (2 if last.startswith("Error: ") else 0)
    judge(trial, Outcome(last, notes) if status else Outcome(None, [*notes, last]), flag)
