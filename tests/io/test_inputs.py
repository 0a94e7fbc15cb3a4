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
REFUSED_STATUS = 2

# Words in the names of the cases that read vector files; and of those among them that do not go through GDAL.
_VECTOR_WORDS = (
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
_OWN_READER_WORDS = ("kml", "csv")


def is_read_by_an_engine(name):
    return any(word in name for word in _VECTOR_WORDS) and not any(word in name for word in _OWN_READER_WORDS)


def in_python(trial, **more_options):
    options = trial.options | more_options
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if trial.command == "patterns":
                sg.patterns(trial.source, **options).to_file(trial.output)
            else:
                sg.build(trial.source, output=trial.output, **options)
        except sg.SthelixError as error:
            return Outcome(str(error), [])
    from_libraries = [str(warning.message) for warning in caught if warning.category in (RuntimeWarning, UserWarning)]
    assert not from_libraries
    return Outcome(None, [str(warning.message) for warning in caught])


def arguments_of(trial):
    sources = [trial.source] if isinstance(trial.source, str | Path) else trial.source
    arguments = [trial.command, *map(str, sources)]
    for name, value in trial.options.items():
        arguments.append(flag(name) if value is True else f"{flag(name)}={value}")
    return [*arguments, "-o", str(trial.output)]


def test_every_kind_of_input_has_cases():
    assert {input_cases.kind_of(name) for name in NAMES} == set(input_cases.KINDS)


@pytest.mark.parametrize("name", NAMES)
def test_python(name, tmp_path):
    trial = prepare(name, tmp_path)
    judge(trial, in_python(trial))


@pytest.mark.parametrize("name", list(filter(is_read_by_an_engine, NAMES)))
def test_the_fiona_engine(name, tmp_path):
    pytest.importorskip("fiona")
    trial = prepare(name, tmp_path)
    judge(trial, in_python(trial, engine="fiona"))


@pytest.mark.parametrize("name", NAMES)
def test_the_command_line(name, tmp_path, capsys):
    trial = prepare(name, tmp_path)
    status = main(arguments_of(trial))
    lines = capsys.readouterr().err.splitlines() or [""]
    is_refused = lines[-1].startswith("Error: ")
    assert status == (REFUSED_STATUS if is_refused else 0)
    outcome = Outcome(lines[-1], lines[:-1]) if is_refused else Outcome(None, lines)
    judge(trial, outcome, flag)
