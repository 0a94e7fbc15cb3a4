"""How a command is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from sthelix_geo.options import Options
from sthelix_geo.schema import ResultKind

ArgumentKind = Literal["polygons", "points", "frames", "helixes", "scene", "anything"]
"""What a path holds. QGIS offers a picker that suits it."""


class Topic(Enum):
    """The groups of commands, in the order in which a new user meets them. Each value is a heading in QGIS."""

    GETTING_STARTED = "Getting started"
    BUILD = "Build"
    USE = "Use helixes"
    MOVEMENT = "Movement"


@dataclass(frozen=True)
class Argument:
    """A path that a command reads. With ``many``, the command is given a list of them."""

    name: str
    kind: ArgumentKind
    help: str
    many: bool = False
    optional: bool = False


@dataclass(frozen=True)
class Output:
    """What a command writes to the path after ``-o``. ``default`` lets the user leave that path out.

    It is either a ``result``, whose layers become the outputs in QGIS, or one file. For a file, ``formats`` gives
    the name of each format by its ending, the usual one first.
    """

    help: str = "A GeoPackage (.gpkg), Shapefiles (.shp) or GeoParquet (.parquet)."
    result: ResultKind | None = None
    formats: Mapping[str, str] = field(default_factory=dict)
    default: str | None = None
    folder_holds: Mapping[Literal["result", "picture"], str] = field(default_factory=dict)
    """Where the path is a folder, the names of the files in it."""


@dataclass(frozen=True, kw_only=True)
class QgisAlgorithm:
    """A command as an algorithm in QGIS. Whatever is left out follows from the command."""

    name: str = ""
    """Its id after ``sthelix:``. Saved models refer to it, so it must never change."""
    title: str = ""
    summary: str = ""
    example: str = ""
    """Parameters for ``qgis_process``."""
    source: ArgumentKind | None = None
    """Narrows the first argument to one kind of input. Only the options that apply to that kind are offered."""
    required: tuple[str, ...] = ()
    """The options that the dialog insists on."""
    layers_first: tuple[str, ...] = ()
    """The layers that head the outputs. The others follow in the schema's order."""
    layers_on_request: tuple[str, ...] = ()
    """The layers that are loaded only if the user asks for them."""
    layers_left_out: tuple[str, ...] = ()
    output_title: str = ""
    """The label of an output that is one file. By default, the title."""


@dataclass(frozen=True, kw_only=True)
class Command:
    """One job. A ``name`` of two words, such as ``scene learn``, makes it one of a family.

    ``run`` takes the arguments in order; then, if the command has an ``output``, the keywords ``output`` and
    ``overwrite``; then, as keywords, the options that the user gave, still unchecked. It returns the closing message.
    """

    name: str
    summary: str
    example: str
    run: Callable[..., str]
    topic: Topic = Topic.USE
    arguments: tuple[Argument, ...] = ()
    options: type[Options] = Options
    output: Output | None = None
    python: Mapping[str, str] = field(default_factory=dict)
    """The functions and classes that it adds to ``sthelix_geo``, each with the module that has it."""
    qgis: tuple[QgisAlgorithm, ...] = (QgisAlgorithm(),)


HELIXES_ARGUMENT = Argument("helixes", "helixes", "A file of helixes that `sthelix build` wrote.")
