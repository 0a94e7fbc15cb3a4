"""Which algorithms there are. Their options come from the commands' declarations, which the ZIP holds as data."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
DECLARED = json.loads((FOLDER / "declared.json").read_text(encoding="utf-8"))

# A picker already says which layer it is, and QGIS does the reading.
_NEVER = ("layer", "engine")
_TABLES, _FRAMES = ("Outlines and points",), ("Raster frames", "Finding objects in frames")
_HELIX = "spines:line nodes:point prongs:polygon outlines:polygon events:point"


@dataclass(frozen=True)
class Entry:
    """One algorithm.

    ``inputs`` has a kind for each of the command's arguments. ``layers`` are the outputs, each with its geometry, and
    with a ``?`` if it is not made unless asked for. ``without`` names options, or groups of them, that have no meaning
    here. ``file`` is the filter of an output that is no GeoPackage.
    """

    name: str
    title: str
    group: str
    command: str
    inputs: str
    example: str
    layers: str = ""
    without: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    file: str = ""
    summary: str = ""

    @property
    def declared(self) -> dict[str, Any]:
        return DECLARED["commands"][self.command]

    @property
    def options(self) -> list[dict[str, Any]]:
        unwanted = {*_NEVER, *self.without}
        return [item for item in self.declared["options"] if not unwanted & {item["name"], item["group"]}]

    @property
    def arguments(self) -> list[tuple[str, str, dict[str, Any]]]:
        """Each argument's parameter name, kind and declaration. The source is always called INPUT."""
        kinds, declared = self.inputs.split(), self.declared["arguments"]
        source = len(kinds) - 1 if "points" in kinds else 0
        return [
            ("INPUT" if i == source else declared[i]["name"].upper(), kind, declared[i]) for i, kind in enumerate(kinds)
        ]

    @property
    def outputs(self) -> list[tuple[str, str, bool]]:
        """Each layer's name and geometry, and whether it is made by default."""
        return [(*word.rstrip("?").split(":"), not word.endswith("?")) for word in self.layers.split()]


# fmt: off
CATALOGUE = (
    Entry(
        "demo", "Demo", "Getting started", "demo", "",
        "SPINES=spines.gpkg PRONGS=prongs.gpkg", _HELIX,
        summary="Generate a travelling storm and a spreading fire, and build their helixes. It needs no input.",
    ),
    Entry(
        "describeinput", "Describe an input", "Getting started", "info", "anything",
        "FOLDER=radar",
    ),
    Entry(
        "helixesfromoutlines", "Helixes from outlines", "Build", "build", "polygons",
        "INPUT=perimeters.gpkg TIME_FIELD=date OUTPUT=fire.gpkg", _HELIX,
        without=(*_FRAMES, "x_field", "y_field"),
        summary="Build helixes from dated polygons, such as fire perimeters: a spine for where each object went, and "
        "prongs for where and when it expanded or collapsed.",
    ),
    Entry(
        "helixesfromrasters", "Helixes from rasters", "Build", "build", "frames",
        "FOLDER=radar THRESHOLD=10 OUTPUT=storms.gpkg", _HELIX,
        without=_TABLES, required=("threshold",),
        summary="Find objects in raster frames by a threshold, track them, and build their helixes. Times come from "
        "the files or their names, or else from `start` and `step`.",
    ),
    Entry(
        "helixesfrompoints", "Helixes from points", "Build", "build", "points",
        "INPUT=fixes.gpkg ID_FIELD=storm OUTPUT=tracks.gpkg",
        "spines:line nodes:point prongs:polygon? outlines:polygon? events:point?",
        without=(*_FRAMES, "Prongs", "max_speed", "max_gap", "append"),
        summary="Cut tracks of dated points down to the nodes where they sped up, slowed or turned. Points have no "
        "outline, so prongs, outlines and events are empty.",
    ),
    Entry(
        "strands", "Strands from video", "Build", "strands", "frames",
        "FILE=flight.mp4 COUNT=50 OUTPUT=strands.gpkg",
        "strands:line spines:line? nodes:point? prongs:polygon? outlines:polygon events:point?",
    ),
    Entry(
        "follow", "Follow an outline", "Build", "follow", "frames",
        "FOLDER=frames OUTLINE=drawn.gpkg OUTPUT=followed.gpkg", _HELIX,
        required=("outline",),
    ),
    Entry(
        "outlinesattime", "Outlines at any time", "Use helixes", "outlines", "helixes",
        "INPUT=fire.gpkg EVERY=1h AHEAD=3h OUTLINES=hourly.gpkg", "outlines:polygon",
    ),
    Entry(
        "arrivaltime", "Arrival time", "Use helixes", "arrival", "helixes",
        "INPUT=fire.gpkg CELL=30 OUTPUT=arrival.tif", file="GeoTIFF (*.tif)",
    ),
    Entry(
        "compare", "Compare helixes", "Use helixes", "compare", "helixes helixes",
        "INPUT=today.gpkg OTHERS=archive.gpkg MATCHES=matches.gpkg", "matches:table",
    ),
    Entry(
        "cluster", "Cluster helixes", "Use helixes", "cluster", "helixes",
        "INPUT=storms.gpkg GROUPS=4 OUTPUT=groups.gpkg", "groups:line",
    ),
    Entry(
        "plot", "Plot helixes", "Use helixes", "plot", "helixes",
        "INPUT=storms.gpkg OUTPUT=report.html",
        file="HTML report (*.html);;PNG (*.png);;SVG (*.svg);;PDF (*.pdf);;GIF animation (*.gif)",
    ),
    Entry(
        "patterns", "Movement patterns", "Movement", "patterns", "points",
        "INPUT=walks.gpkg ID_FIELD=id OUTPUT=patterns.gpkg",
        "segments:line tracks:line circles:line joins:line fixes:point?",
    ),
    Entry(
        "predict", "Predict positions", "Movement", "predict", "points",
        "INPUT=walks.gpkg ID_FIELD=id AHEAD=5s PREDICTIONS=ahead.gpkg", "predictions:point",
    ),
    Entry(
        "scenelearn", "Learn a scene", "Movement", "scene learn", "points",
        "INPUT=walks.gpkg ID_FIELD=id OUTPUT=scene.gpkg",
        "places:point usual:polygon usual_by_hour:polygon? samples:point?",
    ),
    Entry(
        "scenescore", "Score tracks in a scene", "Movement", "scene score", "scene points",
        "SCENE=scene.gpkg INPUT=today.gpkg ID_FIELD=id ALERTS=alerts.gpkg", "alerts:line tracks:line",
    ),
    Entry(
        "scenelabel", "Label alerts in a scene", "Movement", "scene label", "scene",
        "INPUT=scene.gpkg KIND=fast VERDICT=irrelevant", required=("kind", "verdict"),
    ),
)
# fmt: on
