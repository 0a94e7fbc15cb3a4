"""Objects without a threshold."""

from typing import Any

from sthelix_geo.commands import Argument, Command
from sthelix_geo.options.video import FollowOptions, StrandOptions


def _strands(source: list[str], *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.video_jobs import write_strands

    return write_strands(source, output, overwrite, options)


def _follow(source: list[str], *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.commands.video_jobs import write_followed

    return write_followed(source, output, overwrite, options)


_CLIP = Argument("input", "A video, or frames: pictures or rasters, as files, a folder or a pattern.", many=True)
_OUTPUT = "The GeoPackage or Shapefile to write."

COMMANDS = (
    Command(
        "strands",
        "Find patches of like colour and motion in a video or in colour frames, and build their helixes.",
        "sthelix strands flight.mp4 -o strands.gpkg --count 50 --labels labels.tif",
        _strands,
        (_CLIP,),
        StrandOptions,
        _OUTPUT,
    ),
    Command(
        "follow",
        "Follow an outline, drawn on one frame, through the other frames, and build its helix.",
        "sthelix follow frames/ --outline drawn.gpkg -o followed.gpkg",
        _follow,
        (_CLIP,),
        FollowOptions,
        _OUTPUT,
    ),
)
