"""``sthelix info`` and ``sthelix build``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sthelix_geo.commands import Argument, Command
from sthelix_geo.options import option
from sthelix_geo.options.helixes import BuildOptions, ReadOptions

_SOURCE = Argument("input", "Outlines, points or raster frames: files, folders or patterns.", many=True)


@dataclass(frozen=True, kw_only=True)
class BuildToFileOptions(BuildOptions):
    """The file."""

    append: bool = option(
        "flag", False, "Add the input to the GeoPackage, with the options that it was built with.", advanced=True
    )
    compact: bool = option(
        "flag",
        False,
        "Keep only each object's first outline; the rest can be rebuilt. It cannot `append`.",
        advanced=True,
    )


def _build(source: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.stored import layer_path
    from sthelix_geo.pipeline.building import build_file

    summary = build_file(source, output, overwrite=overwrite, **options)
    return f"{summary}\nWrote {layer_path(Path(output), '*')}"


def _info(source: Any, **options: Any) -> str:
    from sthelix_geo.pipeline.description import describe

    return str(describe(source, **options))


COMMANDS = (
    Command(
        "info",
        "Show an input's times, CRS, fields or values, and a command that builds it.",
        "sthelix info radar/",
        _info,
        (_SOURCE,),
        ReadOptions,
    ),
    Command(
        "build",
        "Build helixes from outlines, raster frames or points.",
        "sthelix build radar/ --threshold 10 -o storms.gpkg",
        _build,
        (_SOURCE,),
        BuildToFileOptions,
        output="A GeoPackage (.gpkg), or the name for a set of Shapefiles (.shp) or GeoParquet files (.parquet).",
    ),
)
