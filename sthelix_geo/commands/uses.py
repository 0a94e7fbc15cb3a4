"""``sthelix outlines``, ``arrival``, ``compare``, ``cluster`` and ``plot``."""

from typing import Any

from sthelix_geo.commands import Argument, Command
from sthelix_geo.options.uses import ArrivalOptions, ClusterOptions, CompareOptions, OutlineOptions, PlotOptions


def _outlines(helixes: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.reconstruct_jobs import write_outlines

    return write_outlines(helixes, output, overwrite, options)


def _arrival(helixes: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.reconstruct_jobs import write_arrival

    return write_arrival(helixes, output, overwrite, options)


def _compare(helixes: Any, others: Any = None, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.similarity_jobs import write_matches

    return write_matches(helixes, others, output, overwrite, options)


def _cluster(helixes: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.similarity_jobs import write_groups

    return write_groups(helixes, output, overwrite, options)


def _plot(helixes: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.helixset import read_input

    return f"Wrote {read_input(helixes).save_picture(output, overwrite=overwrite, **options)}"


_HELIXES = Argument("helixes", "A file of helixes that `sthelix build` wrote.")
_LAYERS = "A GeoPackage (.gpkg), Shapefiles (.shp) or GeoParquet (.parquet)."

COMMANDS = (
    Command(
        "outlines",
        "Give outlines at any time: observed, interpolated, rebuilt or forecast.",
        "sthelix outlines fire.gpkg --every 1h --ahead 3h -o hourly.gpkg",
        _outlines,
        (_HELIXES,),
        OutlineOptions,
        _LAYERS,
    ),
    Command(
        "arrival",
        "Map when an edge first reached each cell.",
        "sthelix arrival fire.gpkg --cell 30 -o arrival.tif",
        _arrival,
        (_HELIXES,),
        ArrivalOptions,
        "A GeoTIFF (.tif).",
    ),
    Command(
        "compare",
        "Find the helixes that behaved most like each one.",
        "sthelix compare today.gpkg archive.gpkg -o matches.gpkg",
        _compare,
        (_HELIXES, Argument("others", "The helixes to search among. By default, the same file.", optional=True)),
        CompareOptions,
        _LAYERS,
    ),
    Command(
        "cluster",
        "Group helixes by behaviour, and name each group's most typical one.",
        "sthelix cluster storms.gpkg --groups 4 -o groups.gpkg",
        _cluster,
        (_HELIXES,),
        ClusterOptions,
        _LAYERS,
    ),
    Command(
        "plot",
        "Draw helixes as a picture, an animation or an offline report.",
        "sthelix plot storms.gpkg -o report.html",
        _plot,
        (_HELIXES,),
        PlotOptions,
        "A picture (.png, .svg or .pdf), an animation (.gif) or a report (.html).",
    ),
)
