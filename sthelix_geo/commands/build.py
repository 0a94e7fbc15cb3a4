"""``sthelix build``."""

from typing import Any

from sthelix_geo.commands import Argument, Command, Output, QgisAlgorithm, Topic, closing_message
from sthelix_geo.options import option
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.options.scopes import AREAS
from sthelix_geo.schema.helixes import HELIXES

ANY_SOURCE = Argument("input", "anything", "Outlines, points or raster frames: files, folders or patterns.", many=True)


class BuildToFileOptions(BuildOptions):
    """The file."""

    append: bool = option(
        "flag",
        False,
        "Add the input to the GeoPackage, with the options that it was built with.",
        advanced=True,
        applies_to=AREAS,
    )
    compact: bool = option(
        "flag",
        False,
        "Keep only each object's first outline; the rest can be rebuilt. It cannot `append`.",
        advanced=True,
    )


def _build(source: Any, *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.pipeline.building import build_file

    summary = build_file(source, output, overwrite=overwrite, **options)
    return closing_message(summary, output)


_FROM_OUTLINES = QgisAlgorithm(
    name="helixesfromoutlines",
    title="Helixes from outlines",
    summary="Build helixes from dated polygons, such as fire perimeters: a spine for where each object went, and "
    "prongs for where and when it expanded or collapsed.",
    example="INPUT=perimeters.gpkg TIME_FIELD=date OUTPUT=fire.gpkg",
    source="polygons",
    layers_left_out=("strands",),
)
_FROM_RASTERS = QgisAlgorithm(
    name="helixesfromrasters",
    title="Helixes from rasters",
    summary="Find objects in raster frames by a threshold, track them, and build their helixes. Times come from "
    "the files or their names, or else from `start` and `step`.",
    source="frames",
    required=("threshold",),
    layers_left_out=("strands",),
)
_FROM_POINTS = QgisAlgorithm(
    name="helixesfrompoints",
    title="Helixes from points",
    summary="Cut tracks of dated points down to the nodes where they sped up, slowed or turned. Points have no "
    "outline, so prongs, outlines and events are empty.",
    example="INPUT=fixes.gpkg ID_FIELD=storm OUTPUT=tracks.gpkg",
    source="points",
    layers_on_request=("prongs", "outlines", "events"),
    layers_left_out=("strands",),
)

COMMANDS = (
    Command(
        name="build",
        summary="Build helixes from outlines, raster frames or points.",
        example="sthelix build radar/ --threshold 10 -o storms.gpkg",
        run=_build,
        topic=Topic.BUILD,
        arguments=(ANY_SOURCE,),
        options=BuildToFileOptions,
        output=Output(
            "A GeoPackage (.gpkg), or the name for a set of Shapefiles (.shp) or GeoParquet files (.parquet).",
            result=HELIXES,
        ),
        python={
            "build": "sthelix_geo.pipeline.building",
            "build_file": "sthelix_geo.pipeline.building",
            "read_file": "sthelix_geo.helixset",
            "HelixSet": "sthelix_geo.helixset",
        },
        qgis=(_FROM_OUTLINES, _FROM_RASTERS, _FROM_POINTS),
    ),
)
