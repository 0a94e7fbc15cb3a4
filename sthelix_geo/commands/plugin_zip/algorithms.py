"""The commands as QGIS algorithms, in plain data. The plugin's ``catalogue.py`` reads it."""

import shlex
from dataclasses import replace
from math import isfinite
from typing import Any

from sthelix_geo.commands import Argument, Command, Output, QgisAlgorithm, all_commands
from sthelix_geo.commands.cli.parser import make_parser
from sthelix_geo.options import Option, scopes
from sthelix_geo.schema import Layer

_NEVER_OFFERED = ("layer", "engine")  # a picker already says which layer it is, and QGIS does the reading
_SCOPE_OF_SOURCE = {"polygons": scopes.OUTLINES, "frames": scopes.FRAMES, "points": scopes.POINTS}
_READ_FROM_FILES = ("frames", "anything")
_SHAPES = {"Point": "point", "LineString": "line", "Polygon": "polygon"}


def all_algorithms() -> list[dict[str, Any]]:
    """Every algorithm of every command."""
    parser = make_parser()
    algorithms = []
    for command in all_commands().values():
        _, *words = shlex.split(command.example)
        example = vars(parser.parse_args(words))
        algorithms += [_algorithm(command, algorithm, example) for algorithm in command.qgis]
    return algorithms


def _algorithm(command: Command, algorithm: QgisAlgorithm, example: dict[str, Any]) -> dict[str, Any]:
    """``example`` has the values of the command's own example."""
    title = algorithm.title or command.name.capitalize()
    arguments = _arguments(command, algorithm)
    layers = _layers(command, algorithm)
    layer_names = [layer.name for layer in layers]
    options = [_option(item, algorithm, layer_names) for item in _offered_options(command, algorithm)]
    return {
        "name": algorithm.name or command.name.replace(" ", ""),
        "title": title,
        "group": command.topic.value,
        "command": command.name,
        "summary": algorithm.summary or command.summary,
        "example": algorithm.example or _example(example, arguments, options),
        "arguments": arguments,
        "options": options,
        "layers": [_layer(layer, algorithm) for layer in layers],
        "output": command.output and _output(command.output, algorithm.output_title or title),
    }


def _arguments(command: Command, algorithm: QgisAlgorithm) -> list[dict[str, Any]]:
    """The source is called INPUT, as in QGIS's own algorithms. It is the points if there are any, or else the first."""
    arguments = list(command.arguments)
    if algorithm.source:
        arguments[0] = replace(arguments[0], kind=algorithm.source)
    points = [argument for argument in arguments if argument.kind == "points"]
    source = next(iter(points or arguments), None)
    return [_argument(argument, is_source=argument is source) for argument in arguments]


def _argument(argument: Argument, *, is_source: bool) -> dict[str, Any]:
    return {
        "name": argument.name,
        "parameter": "INPUT" if is_source else argument.name.upper(),
        "kind": argument.kind,
        "help": argument.help,
        "many": argument.many,
        "optional": argument.optional,
    }


def _offered_options(command: Command, algorithm: QgisAlgorithm) -> list[Option]:
    """The options that apply to the algorithm's input. What is needed comes first, and ``append`` beside the output."""
    kinds = set(_SCOPE_OF_SOURCE.get(algorithm.source or "", scopes.ANY_INPUT))
    declared = command.options.declared()
    offered = [item for item in declared if item.name not in _NEVER_OFFERED and kinds.intersection(item.applies_to)]
    leading = (*algorithm.required, "time_field")
    return sorted(offered, key=lambda item: (item.name not in leading, item.name == "append"))


def _option(item: Option, algorithm: QgisAlgorithm, layer_names: list[str]) -> dict[str, Any]:
    return {
        "name": item.name,
        "parameter": _parameter_name(item, layer_names),
        "kind": item.kind,
        "default": None if item.default == () else item.default,
        "help": item.help,
        "unit": item.unit,
        "choices": item.choices,
        "minimum": _minimum(item),
        "maximum": item.most if isfinite(item.most) else None,
        "many": item.many,
        "advanced": item.advanced,
        "required": item.name in algorithm.required,
    }


def _parameter_name(item: Option, layer_names: list[str]) -> str:
    """An option's name in capitals, with a prefix where a layer of the result has that name."""
    name = item.name.upper()
    if item.name not in layer_names:
        return name
    return f"N_{name}" if item.kind == "integer" else f"WITH_{name}"


def _minimum(item: Option) -> float | None:
    if isfinite(item.least):
        return item.least
    return 0 if item.positive else None


def _layers(command: Command, algorithm: QgisAlgorithm) -> list[Layer]:
    if command.output is None or command.output.result is None:
        return []
    remaining = {layer.name: layer for layer in command.output.result.layers}
    for name in algorithm.layers_left_out:
        del remaining[name]
    first = [remaining.pop(name) for name in algorithm.layers_first]
    return first + list(remaining.values())


def _layer(layer: Layer, algorithm: QgisAlgorithm) -> dict[str, Any]:
    geometry = layer.geometry or ""
    plain_geometry = geometry.removeprefix("Multi").removesuffix(" Z")
    return {
        "name": layer.name,
        "parameter": layer.name.upper(),
        "shape": _SHAPES.get(plain_geometry, "any"),
        "by_default": layer.name not in algorithm.layers_on_request,
    }


def _output(output: Output, title: str) -> dict[str, Any]:
    if output.result:
        kind = "result"
    elif list(output.formats) == [".tif"]:
        kind = "raster"
    else:
        kind = "file"
    filters = [f"{name} (*{ending})" for ending, name in output.formats.items()]
    return {
        "kind": kind,
        "title": title,
        "file_filter": ";;".join(filters),
        "folder_holds": dict(output.folder_holds),
    }


def _example(given: dict[str, Any], arguments: list[dict[str, Any]], options: list[dict[str, Any]]) -> str:
    """The values of an example on the command line, as parameters for ``qgis_process``."""
    values = {}
    for argument in arguments:
        if argument["name"] in given:
            value = given[argument["name"]]
            path = value[0] if argument["many"] else value
            values[_parameter_for_path(path, argument)] = path.rstrip("/")
    for item in options:
        if item["name"] in given:
            value = given[item["name"]]
            values[item["parameter"]] = ",".join(value) if item["many"] else str(value)
    if "output" in given:
        values["OUTPUT"] = given["output"]
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in values.items())


def _parameter_for_path(path: str, argument: dict[str, Any]) -> str:
    if argument["kind"] not in _READ_FROM_FILES:
        return argument["parameter"]
    return "FOLDER" if path.endswith("/") else "FILE"
