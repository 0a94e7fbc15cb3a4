"""A command that is added as one module reaches Python, the shell, QGIS and the reference."""

import sys
from dataclasses import replace

import pyogrio
import pytest

import sthelix_geo as sx
from docs.reference import GENERATORS
from sthelix_geo import commands, synthetic
from sthelix_geo.commands.cli import main
from sthelix_geo.commands.plugin_zip import algorithms
from sthelix_geo.schema import Layer
from sthelix_geo.schema.helixes import HELIXES

MODULE = '''
from typing import Any

from sthelix_geo.commands import HELIXES_ARGUMENT, Command, Output, closing_message
from sthelix_geo.options import Options, keywords_from, option
from sthelix_geo.schema import Field, Layer, ResultKind

FIELDS = (Field("id", "id", "The object"), Field("area_m2", "real", "Its area then"))
PEAKS = ResultKind("peaks", "Peaks", (Layer("peaks", "MultiPolygon", "large outline", FIELDS),))


class PeakOptions(Options):
    """Peaks."""

    top: int = option("integer", 1, "How many outlines to keep.", least=1)


@keywords_from(PeakOptions)
def peaks(helixes: Any, **options: Any) -> Any:
    """The largest outlines."""
    largest = helixes.outlines.nlargest(PeakOptions.parse(options).top, "area_m2")
    return largest[["id", "area_m2", "geometry"]]


def _peaks(source: str, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input
    from sthelix_geo.io.results.writing import write_layers

    helixes = read_input(source)
    layer = peaks(helixes, **options)
    write_layers(output, {"peaks": layer}, kind=PEAKS, overwrite=overwrite, inputs=helixes.files)
    return closing_message(f"{len(layer)} outlines.", output, layer="peaks")


COMMANDS = (
    Command(
        name="peaks",
        summary="Keep the largest outlines.",
        example="sthelix peaks fire.gpkg --top 3 -o peaks.gpkg",
        run=_peaks,
        arguments=(HELIXES_ARGUMENT,),
        options=PeakOptions,
        output=Output(result=PEAKS),
        python={"peaks": __name__},
    ),
)
'''


@pytest.fixture
def added_command(tmp_path, monkeypatch):
    """The module above, as if it lay in commands/."""
    (tmp_path / "peaks.py").write_text(MODULE)
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    yield
    sys.modules.pop("sthelix_geo.commands.peaks", None)
    vars(commands).pop("peaks", None)
    vars(sx).pop("peaks", None)


def algorithm(name):
    return next(each for each in algorithms.all_algorithms() if each["name"] == name)


def parameters(entries):
    return [entry["parameter"] for entry in entries]


def test_it_reaches_python(added_command):
    assert "peaks" in sx.__all__
    assert len(sx.peaks(sx.build(synthetic.fire()), top=2)) == 2


def test_it_reaches_the_shell(added_command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sx.build(synthetic.fire(), output="fire.gpkg")
    assert main(["peaks", "fire.gpkg", "--top", "3", "-o", "peaks.gpkg"]) == 0
    assert capsys.readouterr().out == "3 outlines.\nWrote peaks.gpkg\n"
    assert len(pyogrio.read_dataframe("peaks.gpkg", layer="peaks")) == 3


def test_it_reaches_qgis_with_no_details_given(added_command):
    peaks = algorithm("peaks")
    assert (peaks["title"], peaks["group"]) == ("Peaks", "Use helixes")
    assert peaks["example"] == "INPUT=fire.gpkg TOP=3 OUTPUT=peaks.gpkg"
    assert parameters(peaks["arguments"] + peaks["options"]) == ["INPUT", "TOP"]
    assert peaks["layers"] == [{"name": "peaks", "parameter": "PEAKS", "shape": "polygon", "by_default": True}]


def test_it_reaches_the_reference(added_command):
    assert "| `--top` | integer | `1` | any | How many outlines to keep. |" in GENERATORS["docs/options.md"]()
    assert "### `peaks`\n\nMultiPolygon, one row for each large outline." in GENERATORS["docs/layers.md"]()
    assert "peaks(helixes, **options)" in GENERATORS["docs/api.md"]()
    stub = GENERATORS["sthelix_geo/__init__.pyi"]()
    assert "def peaks(\n    helixes: Any,\n    *,\n    top: int | None = ...,\n) -> Any: ..." in stub


def test_a_new_layer_is_an_output_in_qgis(monkeypatch):
    swaths = Layer("swaths", "MultiPolygon", "object", (), optional=True)
    build = commands.all_commands()["build"]
    output = replace(build.output, result=replace(HELIXES, layers=(*HELIXES.layers, swaths)))
    monkeypatch.setattr(algorithms, "all_commands", lambda: {"build": replace(build, output=output)})
    layers = algorithm("helixesfromrasters")["layers"]
    assert parameters(layers) == ["SPINES", "NODES", "PRONGS", "OUTLINES", "EVENTS", "SWATHS"]


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("helixesfromoutlines", {"ID_FIELD", "MAX_SPEED", "SECTORS", "APPEND"}),
        ("helixesfromrasters", {"THRESHOLD", "BAND", "MAX_SPEED", "SECTORS", "APPEND"}),
        ("helixesfrompoints", {"ID_FIELD", "X_FIELD"}),
    ],
)
def test_an_algorithm_offers_only_the_options_that_apply_to_its_input(name, offered):
    sample = {"ID_FIELD", "X_FIELD", "THRESHOLD", "BAND", "MAX_SPEED", "SECTORS", "APPEND", "LAYER"}
    assert sample.intersection(parameters(algorithm(name)["options"])) == offered


def test_no_two_commands_claim_one_name():
    found = list(commands.find_commands())
    command_names = [command.name for command in found]
    python_names = [name for command in found for name in command.python]
    algorithm_names = [each["name"] for each in algorithms.all_algorithms()]
    for names in (command_names, python_names, algorithm_names):
        assert len(set(names)) == len(names)
