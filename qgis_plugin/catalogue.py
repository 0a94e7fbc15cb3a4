"""Which algorithms there are. ``sthelix plugin`` puts the commands' declarations into the ZIP as data."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parent
DECLARED = json.loads((FOLDER / "declared.json").read_text(encoding="utf-8"))


class Argument(NamedTuple):
    """An input. ``kind`` is polygons, points, frames, helixes, scene or anything."""

    name: str
    parameter: str
    kind: str
    help: str
    many: bool
    optional: bool


class Option(NamedTuple):
    """``name`` is the core's keyword, and ``parameter`` is what QGIS calls it."""

    name: str
    parameter: str
    kind: str
    default: Any
    help: str
    unit: str
    choices: list[str]
    minimum: float | None
    maximum: float | None
    many: bool
    advanced: bool
    required: bool


class Layer(NamedTuple):
    """A layer of the result. ``shape`` is point, line, polygon or any."""

    name: str
    parameter: str
    shape: str
    by_default: bool


class Output(NamedTuple):
    """What the command writes: a result of layers, a raster or another file."""

    kind: str
    title: str
    file_filter: str
    folder_holds: dict[str, str]
    """Where the command writes to a folder, the names of the result and the picture in it."""


class Entry(NamedTuple):
    """One algorithm."""

    name: str
    title: str
    group: str
    command: str
    summary: str
    example: str
    arguments: list[Argument]
    options: list[Option]
    layers: list[Layer]
    output: Output | None

    @property
    def writes_raster(self) -> bool:
        return self.output is not None and self.output.kind == "raster"

    @property
    def picture(self) -> str | None:
        """The name of a picture that the command writes beside its result."""
        return self.output.folder_holds.get("picture") if self.output else None

    @property
    def has_fields(self) -> bool:
        """Whether INPUT is a layer whose fields can be offered."""
        return any(argument.kind in ("polygons", "points") for argument in self.arguments)


def _entry(declared: dict[str, Any]) -> Entry:
    output = declared["output"]
    return Entry(**declared)._replace(
        arguments=[Argument(**argument) for argument in declared["arguments"]],
        options=[Option(**option) for option in declared["options"]],
        layers=[Layer(**layer) for layer in declared["layers"]],
        output=Output(**output) if output else None,
    )


CATALOGUE = [_entry(declared) for declared in DECLARED["algorithms"]]
